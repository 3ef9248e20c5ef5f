/* Test stores that share a fresh PostgreSQL schema, each as a server with its own connection.
 *
 * A program that uses this runs itself again under with-postgres.sh, unless it is there already. So
 * it has one cluster for all its tests, and is skipped if PostgreSQL is not installed. Build it
 * under `if HAVE_POSTGRES`, and link $(TEST_POSTGRES_LIBS) first. */
#ifndef TESTS_SUPPORT_TEST_POSTGRES_H
#define TESTS_SUPPORT_TEST_POSTGRES_H

#include "server/store/postgres/database.h"
#include "tests/support/test_store.h"

/* Leases go by the real clock, so they are too long to lapse unless a test says so. */
enum { TEST_LEASE_SECONDS = 600 };

struct test_postgres;

/* An empty schema. The first store makes the tables. */
struct test_postgres *test_postgres_create(void);

/* Destroy its stores first. */
void test_postgres_destroy(struct test_postgres *postgres);

/* One more run of a server, for test_store_destroy. All of test_store.h works on it. */
struct test_store *test_postgres_add_store(struct test_postgres *postgres);

/* What those are opened with. It may be changed for the ones to come. */
struct postgres_options *test_postgres_options(struct test_postgres *postgres);

/* Runs SQL, as the superuser on a connection of the test's own, and expects it to work. Returns the
 * first value of the last statement as a number, with true as 1, or 0 if there is none. */
__attribute__((format(printf, 2, 3))) int64_t test_postgres_sql(struct test_postgres *postgres,
                                                                const char *format, ...);

/* As if the database had long been up, and this server silent for a second more than its lease. */
void test_postgres_lapse(struct test_postgres *postgres, uint64_t server_id);

/* The second takes the rows and the ids back to where they were at the first, as a restore does. */
void test_postgres_copy(struct test_postgres *postgres);
void test_postgres_go_back(struct test_postgres *postgres);

/* Does one of with-postgres.sh's --control actions to the whole cluster. */
void test_postgres_control(const char *action);

#endif
