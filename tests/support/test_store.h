/* The real store with no thread, on SQLite in memory, and switches to make it fail. The database
 * outlives each store, so a test can restart or crash a server. Link $(TEST_STORE_LIBS) first.
 * test_postgres.h makes several of these on one PostgreSQL schema. */
#ifndef TESTS_SUPPORT_TEST_STORE_H
#define TESTS_SUPPORT_TEST_STORE_H

#include "server/store/store.h"

struct test_store;

/* An empty database, with a store running on it. */
struct test_store *test_store_create(void);

/* The same on any database, which becomes the test store's. `count_rows` runs a query there. */
typedef int test_row_counter(void *context, const char *sql);
struct test_store *test_store_adopt(struct database *database, test_row_counter *count_rows,
                                    void *context);

/* Stops the store too. */
void test_store_destroy(struct test_store *test);

/* The running store; a new one after test_store_stop. It works inside store_poll, where a job is
 * answered in the first poll after it is submitted, unless it is a write that can wait. */
struct store *test_store_get(struct test_store *test);

struct database *test_store_database(struct test_store *test);

/* Destroys the running store, if any. As in a crash, what it has not committed is lost. */
void test_store_stop(struct test_store *test);

/* A disk that does not answer: nothing is done or answered, reads included. */
void test_store_stall(struct test_store *test, bool is_stalled);

/* A full disk: commits fail and are retried, at most STORE_RETRY_MAX_MS apart. Reads work. */
void test_store_fail_commits(struct test_store *test, bool are_failing);

/* The next commit happens, but the store is told that it failed. */
void test_store_lose_next_answer(struct test_store *test);

/* How many committed rows have this id, sold or not. */
int test_store_count_item(struct test_store *test, struct item_id id);
int test_store_count_items(struct test_store *test);
int test_store_count_players(struct test_store *test);

#endif
