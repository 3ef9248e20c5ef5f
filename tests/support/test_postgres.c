#include "tests/support/test_postgres.h"

#include <check.h>
#include <inttypes.h>
#include <libpq-fe.h>
#include <limits.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "server/util/monotonic.h"

#ifndef SOURCE_DIRECTORY
#define SOURCE_DIRECTORY "."
#endif
#define WITH_POSTGRES SOURCE_DIRECTORY "/tests/support/with-postgres.sh"

struct test_postgres {
    char connection[512];
    struct postgres_options options;
    PGconn *own;
};

__attribute__((constructor)) static void run_beside_a_cluster(void) {
    if (getenv("NESTD_TEST_POSTGRES"))
        return;
    char program[PATH_MAX] = "";
    if (readlink("/proc/self/exe", program, sizeof program - 1) > 0)
        execl(WITH_POSTGRES, WITH_POSTGRES, program, NULL);
    perror(WITH_POSTGRES);
    _exit(EXIT_FAILURE);
}

void test_postgres_control(const char *action) {
    char *arguments[] = {WITH_POSTGRES, "--control", (char *)action, NULL};
    pid_t script;
    int status;
    ck_assert_int_eq(posix_spawn(&script, WITH_POSTGRES, NULL, NULL, arguments, environ), 0);
    ck_assert_int_eq(waitpid(script, &status, 0), script);
    ck_assert_int_eq(status, 0);
}

static void ignore_notice(void *argument, const char *message) {
    (void)argument, (void)message;
}

/* A test may have restarted the database since the last time. */
static PGresult *execute(struct test_postgres *postgres, const char *sql) {
    PGresult *result = PQexec(postgres->own, sql);
    bool is_lost = PQresultStatus(result) == PGRES_FATAL_ERROR &&
                   !PQresultErrorField(result, PG_DIAG_SQLSTATE);
    if (!is_lost && PQstatus(postgres->own) == CONNECTION_OK)
        return result;
    PQclear(result);
    PQreset(postgres->own);
    return PQexec(postgres->own, sql);
}

int64_t test_postgres_sql(struct test_postgres *postgres, const char *format, ...) {
    char *sql;
    va_list arguments;
    va_start(arguments, format);
    ck_assert_int_ge(vasprintf(&sql, format, arguments), 0);
    va_end(arguments);

    PGresult *result = execute(postgres, sql);
    ExecStatusType status = PQresultStatus(result);
    ck_assert_msg(status == PGRES_TUPLES_OK || status == PGRES_COMMAND_OK, "%s: %s", sql,
                  PQerrorMessage(postgres->own));
    const char *value = PQntuples(result) && PQnfields(result) ? PQgetvalue(result, 0, 0) : "";
    int64_t number = value[0] == 't' ? 1 : strtoll(value, NULL, 10);
    PQclear(result);
    free(sql);
    return number;
}

struct test_postgres *test_postgres_create(void) {
    struct test_postgres *postgres = calloc(1, sizeof *postgres);
    ck_assert_ptr_nonnull(postgres);
    char schema[64], as_superuser[sizeof postgres->connection + 32];
    snprintf(schema, sizeof schema, "test_%d_%" PRIu64, getpid(), monotonic_ns());
    snprintf(postgres->connection, sizeof postgres->connection, "%s options=-csearch_path=%s",
             getenv("NESTD_TEST_POSTGRES"), schema);
    snprintf(as_superuser, sizeof as_superuser, "%s user=postgres", postgres->connection);
    postgres->options = (struct postgres_options){postgres->connection, TEST_LEASE_SECONDS, 60};
    postgres->own = PQconnectdb(as_superuser);
    PQsetNoticeProcessor(postgres->own, ignore_notice, NULL);
    test_postgres_sql(postgres, "CREATE SCHEMA %s AUTHORIZATION nestd", schema);
    return postgres;
}

void test_postgres_destroy(struct test_postgres *postgres) {
    PQfinish(postgres->own);
    free(postgres);
}

struct postgres_options *test_postgres_options(struct test_postgres *postgres) {
    return &postgres->options;
}

static int count_rows(void *postgres, const char *sql) {
    return (int)test_postgres_sql(postgres, "%s", sql);
}

struct test_store *test_postgres_add_store(struct test_postgres *postgres) {
    uint8_t key[SERVER_KEY_BYTES] = {0};
    char problem[STORE_PROBLEM_SIZE];
    struct database *database = postgres_database_open(&postgres->options, key, problem);
    ck_assert_msg(database, "%s", problem);
    return test_store_adopt(database, count_rows, postgres);
}

void test_postgres_lapse(struct test_postgres *postgres, uint64_t server_id) {
    test_postgres_sql(postgres,
                      "UPDATE uptime SET since = now() - interval '1 day';"
                      "UPDATE servers SET beat_at = now() - lease - interval '1 second'"
                      " WHERE id = %" PRIu64,
                      server_id);
}

#define FOR_EACH_TABLE(statement)                                                                  \
    "DO $$ DECLARE t text; columns text; BEGIN FOR t, columns IN"                                  \
    " SELECT table_name, string_agg(column_name, ',') FROM information_schema.columns"             \
    " WHERE table_schema = current_schema AND is_generated = 'NEVER' AND table_name IN"            \
    "  (SELECT tablename FROM pg_tables WHERE schemaname = current_schema) GROUP BY 1"             \
    " LOOP EXECUTE format('" statement "', t, columns); END LOOP; END $$;"

void test_postgres_copy(struct test_postgres *postgres) {
    test_postgres_sql(postgres, "%s",
                      FOR_EACH_TABLE("CREATE TEMP TABLE old_%1$s AS SELECT %2$s FROM %1$s"));
}

void test_postgres_go_back(struct test_postgres *postgres) {
    test_postgres_sql(postgres, "%s",
                      "SET LOCAL session_replication_role = replica;" FOR_EACH_TABLE(
                          "DELETE FROM %1$s; INSERT INTO %1$s (%2$s) TABLE old_%1$s; DROP TABLE "
                          "old_%1$s") "SELECT setval('players_id_seq', coalesce(max(id), 0) + 1, "
                                      "false) FROM players;"
                                      "SELECT setval('servers_id_seq', max(id)) FROM servers");
}
