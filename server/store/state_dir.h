/* The state directory: one daemon's alone while it is open, with the database inside. */
#ifndef SERVER_STORE_STATE_DIR_H
#define SERVER_STORE_STATE_DIR_H

#include "server/store/database.h"

#define STATE_DIR_DATABASE "nestd.db"

/* Files whose names begin so are scratch, and are removed when the directory is opened. */
#define STATE_DIR_SCRATCH "nestd.scratch-"

struct state_dir;

/* Makes the directory and the database if need be. `key` goes in as a fresh secret key, which is
 * kept only on the first start, and comes out as the server's own. On failure: NULL, and in
 * `problem` a line for the operator that begins with the path. */
struct state_dir *state_dir_open(const char *path, uint8_t key[SERVER_KEY_BYTES],
                                 char problem[STORE_PROBLEM_SIZE]);

/* For store_create. It stays the directory's. */
struct database *state_dir_database(const struct state_dir *dir);

/* Absolute. */
const char *state_dir_path(const struct state_dir *dir);

/* After the store is destroyed and any backup has ended. NULL is allowed. */
void state_dir_close(struct state_dir *dir);

#endif
