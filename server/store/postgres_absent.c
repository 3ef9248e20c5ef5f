/* Stands in for the PostgreSQL backend in a build without libpq. */
#include "server/store/postgres_database.h"
#include "server/store/problem.h"

/* NOLINTBEGIN(readability-non-const-parameter) */
struct database *postgres_database_open(const struct postgres_options *options,
                                        uint8_t key[SERVER_KEY_BYTES],
                                        char problem[STORE_PROBLEM_SIZE]) {
    (void)options, (void)key;
    PROBLEM(problem, "store.postgres: this nestd was built without PostgreSQL; install libpq-dev "
                     "and build it again, or leave the setting empty");
    return NULL;
}
/* NOLINTEND(readability-non-const-parameter) */
