/* One connection to PostgreSQL, on which nothing is waited for past a deadline. A call that fails
 * leaves a line in `problem`, and closes the connection unless it is still good. */
#ifndef SERVER_STORE_POSTGRES_LINK_H
#define SERVER_STORE_POSTGRES_LINK_H

#include <libpq-fe.h>

#include "server/store/postgres_database.h"

struct postgres_link {
    PGconn *connection; /* NULL while there is none */
    PQconninfoOption *options;
    uint32_t timeout_ms, lock_timeout_ms;
    bool has_timed_out; /* that is how the last call failed, at either end */
    char problem[STORE_PROBLEM_SIZE];
};

/* Reads the options, and does not connect. Clear the link even if it fails. */
bool postgres_link_init(struct postgres_link *link, const struct postgres_options *options);
void postgres_link_clear(struct postgres_link *link);

/* Checks that the database will do, and sets the session up to use only its current schema. */
bool postgres_link_connect(struct postgres_link *link);
void postgres_link_disconnect(struct postgres_link *link);

/* One statement. `values` are its parameters as text, and end with NULL. The result, for PQclear,
 * is in binary, and comes only once the statement is committed. NULL on failure. */
PGresult *postgres_link_ask(struct postgres_link *link, const char *statement,
                            const char *const *values);

/* Any number of statements, sent as one message and so run as one transaction. */
bool postgres_link_run(struct postgres_link *link, const char *script, uint32_t timeout_ms);

/* A COPY FROM STDIN, and all of its data. */
bool postgres_link_copy(struct postgres_link *link, const char *statement, const char *data,
                        int size);

#endif
