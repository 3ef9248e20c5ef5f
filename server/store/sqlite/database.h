/* The SQLite backend. */
#ifndef SERVER_STORE_SQLITE_DATABASE_H
#define SERVER_STORE_SQLITE_DATABASE_H

#include "server/store/database.h"

struct sqlite3;
struct sqlite_watch;

/* `path` is a file that exists, or ":memory:". `key` and `problem` are as for state_dir_open. */
struct database *sqlite_database_open(const char *path, uint8_t key[SERVER_KEY_BYTES],
                                      char problem[STORE_PROBLEM_SIZE]);

/* The connection underneath, for whoever may call the database. */
struct sqlite3 *sqlite_database_handle(struct database *database);

/* NULL for a database in memory. */
struct sqlite_watch *sqlite_database_watch(struct database *database);

#endif
