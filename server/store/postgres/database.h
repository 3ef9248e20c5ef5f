/* The database that many servers share: PostgreSQL, over one connection. */
#ifndef SERVER_STORE_POSTGRES_DATABASE_H
#define SERVER_STORE_POSTGRES_DATABASE_H

#include "server/store/database.h"

struct postgres_options {
    const char *connection; /* libpq's connection string. No message repeats its password */
    double lease_seconds;
    double timeout_seconds; /* for any one answer; past it the connection is made afresh */
};

/* Whether this build could use the string, as far as can be told without connecting. The problem is
 * as for postgres_database_open. */
bool postgres_connection_check(const char *connection, char problem[STORE_PROBLEM_SIZE]);

/* Fills in `exists` and the key of a `game` that is all zeros, and makes nothing. */
bool postgres_database_peek(const struct postgres_options *options, struct stored_game *game,
                            char problem[STORE_PROBLEM_SIZE]);

/* Makes or migrates the tables if need be, and takes out this run's lease. `key` goes in as a fresh
 * secret key, which is kept only by a database that has none, and comes out as the game's own. On
 * failure: NULL, and in `problem` a line for the operator that begins with "store.postgres". */
struct database *postgres_database_open(const struct postgres_options *options,
                                        uint8_t key[SERVER_KEY_BYTES],
                                        char problem[STORE_PROBLEM_SIZE]);

#endif
