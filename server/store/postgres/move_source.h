/* The SQLite database as a move reads it: checked, at one moment, and in the newest schema. */
#ifndef SERVER_STORE_POSTGRES_MOVE_SOURCE_H
#define SERVER_STORE_POSTGRES_MOVE_SOURCE_H

#include <sqlite3.h>

#include "server/store/sqlite/state_dir.h"

/* The file's contents are never changed: one of an older schema is upgraded in a scratch copy.
 * NULL on failure. */
sqlite3 *move_source_open(const struct state_dir *dir, char problem[STORE_PROBLEM_SIZE]);
void move_source_close(const struct state_dir *dir, sqlite3 *source);

/* Renames the closed file to STATE_DIR_MOVED, with all that was in its log. */
bool move_source_retire(const struct state_dir *dir, char problem[STORE_PROBLEM_SIZE]);

#endif
