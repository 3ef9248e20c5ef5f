#include "tests/support/test_store.h"

#include <inttypes.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>

#include "server/store/sqlite/database.h"
#include "server/store/sqlite/query.h"
#include "tests/support/require.h"

struct test_store {
    struct database *database;
    struct store *store;
    bool is_stalled, are_commits_failing, loses_next_answer;
    bool has_made_failure; /* of the last commit */
    test_row_counter *count_rows;
    void *context;

    struct database real; /* its own calls, for some of which the ones below stand in */
    struct test_store *next;
};

/* All of them, so that a database can lead to its switches. */
static struct test_store *tests;

static struct test_store *test_of(const struct database *database) {
    struct test_store *test = tests;
    while (test->database != database)
        test = test->next;
    return test;
}

static bool commit_or_fail(struct database *database, struct store_job *first, uint32_t count) {
    struct test_store *test = test_of(database);
    test->has_made_failure = test->are_commits_failing;
    if (test->are_commits_failing || !test->real.commit(database, first, count))
        return false;
    test->has_made_failure = test->loses_next_answer;
    test->loses_next_answer = false;
    return !test->has_made_failure;
}

static enum store_status use_save_or_fail(struct database *database,
                                          const uint8_t id[SAVE_ID_BYTES], int64_t now_unix_ms) {
    struct test_store *test = test_of(database);
    test->has_made_failure = test->are_commits_failing;
    return test->are_commits_failing ? STORE_UNAVAILABLE
                                     : test->real.use_save(database, id, now_unix_ms);
}

static const char *problem_or_excuse(struct database *database) {
    struct test_store *test = test_of(database);
    return test->has_made_failure ? "the test said so" : test->real.problem(database);
}

struct test_store *test_store_adopt(struct database *database, test_row_counter *count_rows,
                                    void *context) {
    struct test_store *test = calloc(1, sizeof *test);
    require(test, "out of memory");
    *test = (struct test_store){.database = database,
                                .count_rows = count_rows,
                                .context = context,
                                .real = *database,
                                .next = tests};
    database->commit = commit_or_fail;
    database->use_save = use_save_or_fail;
    database->problem = problem_or_excuse;
    tests = test;
    return test;
}

static int count_in_sqlite(void *handle, const char *sql) {
    sqlite3_stmt *row;
    require(sqlite3_prepare_v2(handle, sql, -1, &row, NULL) == SQLITE_OK &&
                sqlite3_step(row) == SQLITE_ROW,
            sql);
    int rows = sqlite3_column_int(row, 0);
    sqlite3_finalize(row);
    return rows;
}

struct test_store *test_store_create(void) {
    uint8_t key[SERVER_KEY_BYTES] = {0};
    char problem[STORE_PROBLEM_SIZE];
    struct database *database = sqlite_database_open(":memory:", key, problem);
    require(database, problem);
    return test_store_adopt(database, count_in_sqlite, sqlite_of(database)->handle);
}

void test_store_destroy(struct test_store *test) {
    test_store_stop(test);
    struct test_store **place = &tests;
    while (*place != test)
        place = &(*place)->next;
    *place = test->next;
    test->database->close(test->database);
    free(test);
}

struct store *test_store_get(struct test_store *test) {
    if (!test->store) {
        test->store = store_create_inline(test->database);
        require(test->store, "out of memory");
        store_stall(test->store, test->is_stalled);
    }
    return test->store;
}

struct database *test_store_database(struct test_store *test) {
    return test->database;
}

void test_store_stop(struct test_store *test) {
    store_destroy(test->store);
    test->store = NULL;
}

void test_store_stall(struct test_store *test, bool is_stalled) {
    test->is_stalled = is_stalled;
    if (test->store)
        store_stall(test->store, is_stalled);
}

void test_store_fail_commits(struct test_store *test, bool are_failing) {
    test->are_commits_failing = are_failing;
}

void test_store_lose_next_answer(struct test_store *test) {
    test->loses_next_answer = true;
}

int test_store_count_item(struct test_store *test, struct item_id id) {
    char sql[128];
    snprintf(sql, sizeof sql,
             "SELECT count(*) FROM items WHERE room_instance = %" PRId64 " AND egg = %" PRIu32,
             (int64_t)id.room_instance, id.egg);
    return test->count_rows(test->context, sql);
}

int test_store_count_items(struct test_store *test) {
    return test->count_rows(test->context, "SELECT count(*) FROM items");
}

int test_store_count_players(struct test_store *test) {
    return test->count_rows(test->context, "SELECT count(*) FROM players");
}
