/* Stands in for the PostgreSQL backend in a build without libpq. */
#include "server/store/postgres/database.h"
#include "server/store/postgres/move.h"

bool postgres_connection_check(const char *connection, char problem[STORE_PROBLEM_SIZE]) {
    (void)connection;
    return PROBLEM(problem, "store.postgres: this nestd was built without PostgreSQL; install "
                            "libpq-dev and build it again, or leave the setting empty");
}

bool postgres_database_peek(const struct postgres_options *options, struct stored_game *game,
                            char problem[STORE_PROBLEM_SIZE]) {
    (void)game;
    return postgres_connection_check(options->connection, problem);
}

/* NOLINTBEGIN(readability-non-const-parameter) */
struct database *postgres_database_open(const struct postgres_options *options,
                                        uint8_t key[SERVER_KEY_BYTES],
                                        char problem[STORE_PROBLEM_SIZE]) {
    (void)key;
    postgres_connection_check(options->connection, problem);
    return NULL;
}
/* NOLINTEND(readability-non-const-parameter) */

bool move_to_postgres(const struct state_dir *dir, const struct postgres_options *options,
                      struct moved *moved, char problem[STORE_PROBLEM_SIZE]) {
    (void)dir, (void)moved;
    return postgres_connection_check(options->connection, problem);
}
