/* The SQLite backend. */
#ifndef SERVER_STORE_SQLITE_DATABASE_H
#define SERVER_STORE_SQLITE_DATABASE_H

#include "server/store/database.h"

struct sqlite_watch;

/* `path` is a file that exists, or ":memory:". `key` and `problem` are as for
 * state_dir_open_database. */
struct database *sqlite_database_open(const char *path, uint8_t key[SERVER_KEY_BYTES],
                                      char problem[STORE_PROBLEM_SIZE]);

/* NULL for a database in memory. */
struct sqlite_watch *sqlite_database_watch(struct database *database);

#endif
