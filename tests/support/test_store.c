#include "tests/support/test_store.h"

#include <check.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>

#include "server/store/sqlite_database.h"
#include "server/store/sqlite_query.h"

struct test_store {
    struct database *database;
    struct store *store;
    bool is_stalled, are_commits_failing, loses_next_answer;

    /* The database's own, which the ones below stand in for. */
    bool (*commit)(struct database *database, struct store_job *first, uint32_t count);
    enum store_status (*use_save)(struct database *database, const uint8_t id[SAVE_ID_BYTES],
                                  int64_t now_unix_ms);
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
    snprintf(sqlite_of(database)->problem, STORE_PROBLEM_SIZE, "the test said so");
    if (test->are_commits_failing || !test->commit(database, first, count))
        return false;
    bool is_lost = test->loses_next_answer;
    test->loses_next_answer = false;
    return !is_lost;
}

static enum store_status use_save_or_fail(struct database *database,
                                          const uint8_t id[SAVE_ID_BYTES], int64_t now_unix_ms) {
    struct test_store *test = test_of(database);
    return test->are_commits_failing ? STORE_UNAVAILABLE
                                     : test->use_save(database, id, now_unix_ms);
}

struct test_store *test_store_create(void) {
    struct test_store *test = calloc(1, sizeof *test);
    ck_assert_ptr_nonnull(test);
    uint8_t key[SERVER_KEY_BYTES] = {0};
    char problem[STORE_PROBLEM_SIZE];
    test->database = sqlite_database_open(":memory:", key, problem);
    ck_assert_msg(test->database, "%s", problem);
    test->commit = test->database->commit;
    test->database->commit = commit_or_fail;
    test->use_save = test->database->use_save;
    test->database->use_save = use_save_or_fail;
    test->next = tests;
    tests = test;
    return test;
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
        ck_assert_ptr_nonnull(test->store);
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

static int count(struct test_store *test, const char *sql, struct item_id id) {
    sqlite3_stmt *row;
    ck_assert_int_eq(
        sqlite3_prepare_v2(sqlite_database_handle(test->database), sql, -1, &row, NULL), SQLITE_OK);
    sqlite3_bind_int64(row, 1, (int64_t)id.room_instance);
    sqlite3_bind_int64(row, 2, id.egg);
    ck_assert_int_eq(sqlite3_step(row), SQLITE_ROW);
    int rows = sqlite3_column_int(row, 0);
    sqlite3_finalize(row);
    return rows;
}

int test_store_count_item(struct test_store *test, struct item_id id) {
    return count(test, "SELECT count(*) FROM items WHERE room_instance = ?1 AND egg = ?2", id);
}

int test_store_count_items(struct test_store *test) {
    return count(test, "SELECT count(*) FROM items", (struct item_id){0});
}

int test_store_count_players(struct test_store *test) {
    return count(test, "SELECT count(*) FROM players", (struct item_id){0});
}
