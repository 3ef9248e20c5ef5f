/* Opening a SQLite file: making sure that it is ours and intact, then bringing it up to date. */
#ifndef SERVER_STORE_SQLITE_FILE_H
#define SERVER_STORE_SQLITE_FILE_H

#include <sqlite3.h>

#include "server/store/database.h"
#include "server/store/sqlite/schema.h"

/* A live database says in its header that it has a log, and a backup says that it has none. */
enum { SQLITE_FILE_FORMAT_OFFSET = 18, SQLITE_FILE_WITHOUT_LOG = 1, SQLITE_FILE_WITH_LOG = 2 };

/* The file must exist; an empty one becomes a new database. NULL on failure, and a file that is
 * refused has not been written to. So that the caller may still refuse it, the handle can come with
 * SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE set. */
sqlite3 *sqlite_file_open(const char *path, const struct schema *schema,
                          char problem[STORE_PROBLEM_SIZE]);

/* Checked in the same way, but read-only, and so left at its `version`. */
sqlite3 *sqlite_file_open_to_read(const char *path, int *version, char problem[STORE_PROBLEM_SIZE]);

/* Fills in a `game` that is all zeros, without checking or changing the file. */
bool sqlite_file_peek(const char *path, const struct schema *schema, struct stored_game *game,
                      char problem[STORE_PROBLEM_SIZE]);

/* A number that changes whenever another connection commits; -1 if it cannot be told. */
int64_t sqlite_file_foreign_writes(sqlite3 *handle);

/* Closes a file that has shown no sign of damage, so that a prompt reopening need not check it. */
void sqlite_file_close_clean(sqlite3 *handle);

/* Explains the handle's last error to an operator who is starting the server. Returns false. */
bool sqlite_file_explain(sqlite3 *handle, char problem[STORE_PROBLEM_SIZE]);

/* The handle's last error, with the system's reason if there is one. */
void sqlite_file_error(sqlite3 *handle, char problem[STORE_PROBLEM_SIZE]);

#endif
