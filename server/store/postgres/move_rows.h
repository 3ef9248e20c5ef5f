/* A game's rows on their way from SQLite to PostgreSQL, a batch at a time. Both connections must be
 * in a transaction. A failure leaves its line in the link's `problem`. */
#ifndef SERVER_STORE_POSTGRES_MOVE_ROWS_H
#define SERVER_STORE_POSTGRES_MOVE_ROWS_H

#include <sqlite3.h>

#include "server/store/postgres/link.h"

/* The tables must be empty. */
bool move_rows_copy(sqlite3 *source, struct postgres_link *link);

/* Reads both sides, value by value. `differing` names the first table that differs, or is NULL. */
bool move_rows_compare(sqlite3 *source, struct postgres_link *link, const char **differing);

#endif
