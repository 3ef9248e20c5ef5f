/* One connection to PostgreSQL, on which nothing is waited for past a deadline. A call that fails
 * leaves a line in `problem`, and closes the connection unless it is still good. */
#ifndef SERVER_STORE_POSTGRES_LINK_H
#define SERVER_STORE_POSTGRES_LINK_H

#include <libpq-fe.h>

#include "server/store/postgres/database.h"

struct postgres_link {
    PGconn *connection; /* NULL while there is none */
    PQconninfoOption *options;
    uint32_t timeout_ms, lock_timeout_ms;
    bool is_pooled;     /* the backend is ours only for a transaction at a time, perhaps */
    bool has_timed_out; /* that is how the last call failed, at either end */
    bool has_gone_back; /* the database has said so. The owner clears this */
    char problem[STORE_PROBLEM_SIZE];
};

/* Reads the options, and does not connect. Clear the link even if it fails. */
bool postgres_link_init(struct postgres_link *link, const struct postgres_options *options);
void postgres_link_clear(struct postgres_link *link);

/* Connects to the first host that takes writes, and checks that the database will do. */
bool postgres_link_connect(struct postgres_link *link);

/* A statement's parameters, as text. */
#define VALUES(...) ((const char *const[]){__VA_ARGS__, NULL})

struct statement {
    const char *text;
    const char *const *values;
};

/* Statements that are sent together, and commit together with no further round trip. They see only
 * the current schema. The last one's result, for PQclear, is in binary. NULL on failure. */
PGresult *postgres_link_ask_all(struct postgres_link *link, const struct statement *statements,
                                size_t count);
PGresult *postgres_link_ask(struct postgres_link *link, const char *statement,
                            const char *const *values);

/* Any number of statements, sent as one message and so run as one transaction. */
bool postgres_link_run(struct postgres_link *link, const char *script, uint32_t timeout_ms);

/* A COPY FROM STDIN, and all of its data. */
bool postgres_link_copy(struct postgres_link *link, const char *statement, const char *data,
                        int size);

#endif
