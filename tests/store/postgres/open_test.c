/* Opening a database: migrations, the session's settings, and bad connection strings. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "server/store/postgres/backend.h"
#include "server/store/postgres/schema.h"
#include "tests/store/postgres/servers.h"

struct opening {
    pthread_t thread;
    struct postgres_options options;
    uint8_t key[SERVER_KEY_BYTES];
    char problem[STORE_PROBLEM_SIZE];
    uint64_t server_id;
};

static void *open_and_close(void *argument) {
    struct opening *opening = argument;
    struct database *database =
        postgres_database_open(&opening->options, opening->key, opening->problem);
    if (database) {
        opening->server_id = database->server_id;
        database->close(database);
    }
    return NULL;
}

/* The password in these tests is made of "hunt" and "er2", and of what comes between. */
static void expect_refusal_of(const char *connection, const char *words) {
    struct opening opening = {.options = {connection, 60, 60}};
    open_and_close(&opening);
    const char *problem = opening.problem;
    ck_assert_msg(!opening.server_id, "%s was opened", connection);
    ck_assert_msg(strncmp(problem, "store.postgres: ", 16) == 0 && strstr(problem, words) &&
                      !strchr(problem, '\n') && !strstr(problem, "hunt") && !strstr(problem, "er2"),
                  "%s: %s", connection, problem);
}

/* The test's own string, with more at the end. */
static const char *with(const char *more) {
    static char connection[1024];
    snprintf(connection, sizeof connection, "%s %s", test_postgres_options(postgres)->connection,
             more);
    return connection;
}

/* ---- The schema */

TEST(servers_that_start_at_once_agree_on_the_schema_and_the_key) {
    postgres = test_postgres_create();
    static struct opening openings[6];
    for (size_t i = 0; i < COUNT_OF(openings); i++) {
        openings[i].options = *test_postgres_options(postgres);
        memset(openings[i].key, (int)i + 1, SERVER_KEY_BYTES);
        pthread_create(&openings[i].thread, NULL, open_and_close, &openings[i]);
    }
    unsigned ids = 0;
    for (size_t i = 0; i < COUNT_OF(openings); i++) {
        pthread_join(openings[i].thread, NULL);
        ck_assert_msg(openings[i].server_id, "%s", openings[i].problem);
        ck_assert_mem_eq(openings[i].key, openings[0].key, SERVER_KEY_BYTES);
        ids |= 1U << openings[i].server_id;
    }
    ck_assert(ids == 0x7e && openings[0].key[SERVER_KEY_BYTES - 1] != 0);
}

TEST(a_server_frozen_in_mid_migration_holds_nobody_up) {
    postgres = test_postgres_create();
    SQL("BEGIN; SELECT pg_advisory_xact_lock(x'6e657374'::integer, hashtext(current_schema))");
    pid_t frozen = fork();
    if (frozen == 0) {
        open_and_close(&(struct opening){.options = *test_postgres_options(postgres)});
        _exit(0);
    }
    WAIT_UNTIL(SQL("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"));
    kill(frozen, SIGSTOP);
    waitpid(frozen, NULL, WUNTRACED);
    SQL("COMMIT");
    take(add_server(), 1);
    kill(frozen, SIGKILL);
    waitpid(frozen, NULL, 0);
}

TEST(a_schema_that_is_not_ours_to_use_is_refused_and_left_alone) {
    postgres = test_postgres_create();
    SQL("CREATE TABLE players (shirt integer)");
    expect_refusal_of(with(""), "give nestd a schema of its own");
    ck_assert_int_eq(SQL("SELECT count(*) FROM pg_tables WHERE schemaname = current_schema"), 1);

    SQL("DROP TABLE players");
    add_server();
    SQL("UPDATE nestd_schema SET version = version + 1");
    expect_refusal_of(with(""), "from a newer nestd");
    expect_refusal_of(with("options=-csearch_path=nowhere"), "create the schema");

    SQL("CREATE SCHEMA IF NOT EXISTS others; GRANT USAGE ON SCHEMA others TO nestd");
    expect_refusal_of(with("options=-csearch_path=others"), "make this role the owner");
    expect_refusal_of(with("options=-cdefault_transaction_read_only=on"), "read-only");
}

#define COLUMN(type, name) ", " #name

static void write_as_a_newer_server(const char *condition) {
    SQL("SELECT count(*) FROM commit_jobs(1, '1 min', (SELECT json_agg(job) FROM ("
        "  SELECT 'write' AS kind, id AS number, id AS player, fence, sequence + 1 AS sequence,"
        "    7 * id AS spare, 0.5 AS spare_fraction, name%s FROM players WHERE %s) AS job))",
        PROGRESS_FIELDS(COLUMN), condition);
}

TEST(a_running_server_plays_on_when_a_newer_one_adds_profile_fields) {
    start_servers();
    struct store_job writes[5];
    uint64_t fence = take(north, 1);
    commit(north, write_under(fence, gain(&(struct profile){.id = 1}, 1)));
    SQL("%s; CALL add_profile_field('spare', 'bigint');"
        "CALL add_profile_field('spare_fraction', 'float8')",
        (const char *)postgres_add_profile_field);
    for (int player = 2; player <= 5; player++)
        ck_assert_uint_eq(take(north, player), fence);
    ck_assert_int_eq(SQL("SELECT sum(spare) FROM players"), 0);

    /* One write takes one path, and four take the other. */
    write_as_a_newer_server("id = 1");
    write_as_a_newer_server("id > 1");
    for (int i = 0; i < 5; i++) {
        struct profile profile = stored(north, i + 1);
        profile.progress.coins = 99;
        writes[i] = write_under(fence, profile_begin_write(&profile));
    }
    ck_assert(try_group(north, writes, 1) && try_group(north, writes + 1, 4));
    ck_assert_int_eq(SQL("SELECT count(*) FROM players, load_player(credential) AS loaded"
                         " WHERE (loaded.coins, loaded.spare, loaded.spare_fraction)"
                         "     = (99, 7 * players.id, 0.5)"),
                     5);
    ck_assert_uint_eq(stored(north, 1).item_count, 1);
}

TEST(a_database_that_is_not_utf8_is_refused) {
    postgres = test_postgres_create();
    SQL("CREATE DATABASE latin ENCODING LATIN1 TEMPLATE template0 STRATEGY file_copy");
    expect_refusal_of(with("dbname=latin"), "encoding is LATIN1");
    SQL("DROP DATABASE latin WITH (FORCE)");
}

static void expect_setting(struct database *server, const char *name, const char *value) {
    PGresult *result =
        postgres_ask(postgres_of(server), "SELECT current_setting($1)", VALUES(name));
    ck_assert_str_eq(PQgetvalue(result, 0, 0), value);
    PQclear(result);
}

TEST(commits_wait_for_the_disk_whatever_the_role_says) {
    postgres = test_postgres_create();
    SQL("ALTER ROLE nestd SET synchronous_commit = off;"
        "ALTER ROLE nestd SET default_transaction_isolation = serializable");
    north = add_server();
    SQL("ALTER ROLE nestd SET synchronous_commit = remote_apply");
    south = add_server();
    SQL("ALTER ROLE nestd RESET ALL");
    heartbeat(north);
    place(north, "den", true);
    expect_setting(north, "synchronous_commit", "on");
    expect_setting(north, "transaction_isolation", "read committed");
    expect_setting(south, "synchronous_commit", "remote_apply");
}

/* ---- Connection strings */

/* None of these gets as far as connecting. */
TEST(a_malformed_string_is_refused_without_a_word_of_it) {
    const char *strings[] = {
        "hunter2",
        "password=hunt er2",
        "password=hunt er2=x",
        "password='hunt\" er2",
        "passwd=hunter2",
        "user= password=hunter2",
        "user=nestd;Password=hunter2",
        "dbname=postgresql://nestd:hunter2@localhost",
        "mysql://nestd:hunter2@localhost/nestd",
        "postgresql://nestd:hunter2",
        "postgresql://nestd:hunt%er2@localhost",
        "postgresql://nestd:hunt%00er2@localhost",
        "postgresql://nestd:hunt/er2@localhost/nestd",
        "postgresql://nestd:5/hunter2@localhost/nestd",
        "postgresql://nestd:hunt@er2@localhost/nestd",
        "postgresql://nestd:hunt@@er2/x@localhost",
        "postgresql://nestd:hunter2@[::1/nestd",
        "postgresql://localhost/nestd&password=hunter2",
        "postgresql://localhost/nestd?password=hunt&er2",
        "postgresql://localhost/nestd?password=hunt=er2",
    };
    for (size_t i = 0; i < COUNT_OF(strings); i++)
        expect_refusal_of(strings[i], "the connection string is malformed");
}

TEST(a_refused_connection_says_why_without_the_password) {
    postgres = test_postgres_create();
    SQL("CREATE ROLE guarded LOGIN PASSWORD 'se:cret' IN ROLE nestd");
    expect_refusal_of(with("user=guarded password=hunter2"), "password authentication failed");
    expect_refusal_of(with("user=guarded passfile=/dev/null/none"), "no password supplied");
    expect_refusal_of(with("password=hunter2 dbname=hunter2"), "does not exist");
    expect_refusal_of(with("password=hunter2 port=1"), "that PostgreSQL is running");
    expect_refusal_of(with("password=hunter2 sslmode=maybe"), "sslmode");

    char passfile[256], connection[512];
    snprintf(passfile, sizeof passfile, "%s/passfile", getenv("NESTD_TEST_CLUSTER"));
    umask(077);
    FILE *file = fopen(passfile, "w");
    fputs("*:*:*:guarded:se\\:cret\n", file);
    fclose(file);
    snprintf(connection, sizeof connection, "user=guarded passfile=%s", passfile);
    struct opening by_file = {.options = {with(connection), 60, 60}};
    open_and_close(&by_file);
    ck_assert_msg(by_file.server_id, "%s", by_file.problem);

    snprintf(connection, sizeof connection, "postgresql://guarded:se%%3Acret@/postgres?host=%s&%s",
             getenv("NESTD_TEST_CLUSTER"), "options=-csearch_path%3Dguarded");
    SQL("CREATE SCHEMA guarded AUTHORIZATION guarded");
    struct opening by_uri = {.options = {connection, 60, 60}};
    open_and_close(&by_uri);
    ck_assert_msg(by_uri.server_id, "%s", by_uri.problem);
    SQL("DROP OWNED BY guarded CASCADE; DROP ROLE guarded");
}
