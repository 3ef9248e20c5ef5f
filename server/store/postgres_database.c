#include "server/store/postgres_database.h"

#include <stdlib.h>

#include "server/ops/monotonic.h"
#include "server/store/postgres_backend.h"
#include "server/store/postgres_schema.h"
#include "server/store/postgres_string.h"
#include "server/store/problem.h"

/* After a failure that may have been slow, so that the calls queued behind it do not each wait. */
enum { REST_MS = 200 };

static bool begin_session(struct postgres_database *postgres) {
    PGresult *result =
        postgres_link_ask(&postgres->link, "SELECT begin_session($1)", VALUES(postgres->id.text));
    if (!result) {
        postgres_link_disconnect(&postgres->link);
        return false;
    }
    PQclear(result);
    return true;
}

static void rest(struct postgres_database *postgres, const char *statement) {
    postgres->resting_until_ms = monotonic_ns() / NS_PER_MS + REST_MS;
    postgres->slow_statement = statement;
}

PGresult *postgres_ask(struct postgres_database *postgres, const char *statement,
                       const char *const *values) {
    struct postgres_link *link = &postgres->link;
    postgres->was_sent = false;
    if ((!link->connection || statement == postgres->slow_statement) &&
        monotonic_ns() / NS_PER_MS < postgres->resting_until_ms)
        return NULL;
    if (!link->connection && !(postgres_link_connect(link) && begin_session(postgres))) {
        rest(postgres, NULL);
        return NULL;
    }
    postgres->was_sent = true;
    PGresult *result = postgres_link_ask(link, statement, values);
    if (link->has_timed_out)
        rest(postgres, statement);
    return result;
}

const char *postgres_document(struct postgres_database *postgres) {
    const char *text = document_text(&postgres->document);
    if (!text)
        PROBLEM(postgres->link.problem, "out of memory");
    return text;
}

static bool count_eggs(struct database *database, int64_t *delivered) {
    *delivered = postgres_of(database)->eggs_delivered;
    return true;
}

/* PostgreSQL does its own. */
static bool tidy(struct database *database) {
    (void)database;
    return true;
}

static const char *last_problem(struct database *database) {
    return postgres_of(database)->link.problem;
}

static void close_database(struct database *database) {
    struct postgres_database *postgres = postgres_of(database);
    postgres_link_clear(&postgres->link);
    free(postgres->document.text);
    free(postgres);
}

static bool begin_run(struct postgres_database *postgres, uint8_t key[SERVER_KEY_BYTES]) {
    struct parameter offered = parameter_bytes(key, SERVER_KEY_BYTES);
    PGresult *result = postgres_link_ask(&postgres->link, "SELECT * FROM begin_run($1, $2)",
                                         VALUES(offered.text, postgres->lease.text));
    if (!result)
        return false;
    struct postgres_row row = {.result = result};
    int64_t id = row_integer(&row);
    postgres->database.server_id = (uint64_t)id;
    postgres->id = parameter_integer(id);
    row_copy_bytes(&row, key, SERVER_KEY_BYTES);
    postgres->eggs_delivered = row_integer(&row);
    PQclear(result);
    return true;
}

bool postgres_connection_check(const char *connection, char problem[STORE_PROBLEM_SIZE]) {
    char cause[STORE_PROBLEM_SIZE];
    PQconninfoOption *options = postgres_string_parse(connection, cause);
    if (!options)
        return PROBLEM(problem, "store.postgres: %.900s", cause);
    PQconninfoFree(options);
    return true;
}

static bool read_game(struct postgres_link *link, struct stored_game *game) {
    PGresult *result =
        postgres_link_ask(link, "SELECT WHERE to_regclass('nestd_schema') IS NOT NULL", NULL);
    if (PQntuples(result) > 0) {
        PQclear(result);
        result = postgres_link_ask(link, "SELECT secret_key FROM server", NULL);
    }
    if (!result)
        return false;
    game->exists = PQntuples(result) > 0;
    if (game->exists)
        row_copy_bytes(&(struct postgres_row){.result = result}, game->key, SERVER_KEY_BYTES);
    PQclear(result);
    return true;
}

bool postgres_database_peek(const struct postgres_options *options, struct stored_game *game,
                            char problem[STORE_PROBLEM_SIZE]) {
    struct postgres_link link = {0};
    bool is_read = postgres_link_init(&link, options) && postgres_link_connect(&link) &&
                   read_game(&link, game);
    if (!is_read)
        PROBLEM(problem, "store.postgres: %.900s", link.problem);
    postgres_link_clear(&link);
    return is_read;
}

struct database *postgres_database_open(const struct postgres_options *options,
                                        uint8_t key[SERVER_KEY_BYTES],
                                        char problem[STORE_PROBLEM_SIZE]) {
    struct postgres_database *postgres = calloc(1, sizeof *postgres);
    if (!postgres) {
        PROBLEM(problem, "store.postgres: out of memory");
        return NULL;
    }
    postgres->database = (struct database){
        .commit = postgres_commit,
        .use_save = postgres_use_save,
        .load = postgres_load,
        .leaders = postgres_leaders,
        .find = postgres_find,
        .count_eggs = count_eggs,
        .load_bans = postgres_load_bans,
        .tidy = tidy,
        .problem = last_problem,
        .close = close_database,
        .beat = postgres_beat,
        .place_room = postgres_place_room,
        .list_servers = postgres_list_servers,
        .resume = postgres_resume,
    };
    snprintf(postgres->lease.text, sizeof postgres->lease.text, "%.0f milliseconds",
             options->lease_seconds * 1000);

    struct postgres_link *link = &postgres->link;
    if (postgres_link_init(link, options) && postgres_link_connect(link) &&
        postgres_schema_migrate(link) && begin_run(postgres, key) && begin_session(postgres))
        return &postgres->database;
    PROBLEM(problem, "store.postgres: %.900s", link->problem);
    close_database(&postgres->database);
    return NULL;
}
