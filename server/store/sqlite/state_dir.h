/* The state directory: one daemon's alone while it is open, with the database inside. */
#ifndef SERVER_STORE_SQLITE_STATE_DIR_H
#define SERVER_STORE_SQLITE_STATE_DIR_H

#include <jansson.h>
#include <stddef.h>

#include "server/store/database.h"

#define STATE_DIR_DATABASE "nestd.db"
#define STATE_DIR_LOG "nestd.db-wal"
#define STATE_DIR_ROOMS "rooms.save"
#define STATE_DIR_MOVED "nestd.db.moved" /* its name once PostgreSQL has the game */

/* A copy of what the server held when its files changed under it. The cure takes the directory. */
#define STATE_DIR_RESCUED "nestd.db.rescued"
#define STATE_DIR_RESCUE_CURE                                                                      \
    "cd '%s' && mv nestd.db.rescued nestd.db && rm -f nestd.db-wal nestd.db-shm"

/* Files whose names begin so are scratch, and are removed when the directory is opened. */
#define STATE_DIR_SCRATCH "nestd.scratch-"

struct state_dir;

/* Makes the directory if need be, and locks it. On failure: NULL, and in `problem` a line for the
 * operator that begins with the path. */
struct state_dir *state_dir_open(const char *path, char problem[STORE_PROBLEM_SIZE]);

/* Then it opens its SQLite file, or adopts a database to close. `key` goes in as a fresh secret
 * key, which is kept only on the first start, and comes out as the server's own. */
bool state_dir_open_database(struct state_dir *dir, uint8_t key[SERVER_KEY_BYTES],
                             char problem[STORE_PROBLEM_SIZE]);
void state_dir_adopt_database(struct state_dir *dir, struct database *database);

/* Looks into the SQLite file, if there is one, before any database is open. */
bool state_dir_peek(const struct state_dir *dir, struct stored_game *game,
                    char problem[STORE_PROBLEM_SIZE]);

/* For whoever opens the SQLite file themselves: makes it if need be, keeps it private, and
 * refuses a log that is another database's. */
bool state_dir_prepare_database(const struct state_dir *dir, char problem[STORE_PROBLEM_SIZE]);

/* For store_create. It stays the directory's. */
struct database *state_dir_database(const struct state_dir *dir);

/* Whether the database's files have changed under it, as of a second ago. It waits for no disk. */
bool state_dir_has_fault(const struct state_dir *dir, struct file_fault *fault);

/* The same as of now, for which it may wait. */
bool state_dir_is_in_place(const struct state_dir *dir);

/* Absolute. */
const char *state_dir_path(const struct state_dir *dir);

bool state_dir_has(const struct state_dir *dir, const char *name);

/* A whole file of the directory's, for the caller to free. NULL with errno set, which is ENOENT if
 * there is none and EFBIG if it is too large. */
uint8_t *state_dir_read(const struct state_dir *dir, const char *name, size_t max_bytes,
                        size_t *size);

/* Durable when it returns, and all or nothing. False with errno set. Only this user can
 * read what is written. */
bool state_dir_write(const struct state_dir *dir, const char *name, const uint8_t *bytes,
                     size_t size);

/* The same for a JSON object with a "version", which may be up to `newest`. With no such file,
 * `object` is NULL, and that is no failure. The writer takes the object over. */
bool state_dir_read_json(const struct state_dir *dir, const char *name, int newest, json_t **object,
                         char problem[STORE_PROBLEM_SIZE]);
bool state_dir_write_json(const struct state_dir *dir, const char *name, json_t *object);

/* Durable when it returns. There need not be such a file. False with errno set. */
bool state_dir_remove(const struct state_dir *dir, const char *name);

/* Renames the file, or with no `new_name` removes it. It does not wait for the disk. */
bool state_dir_retire(const struct state_dir *dir, const char *name, const char *new_name);

/* After the store is destroyed and any backup has ended. NULL is allowed. */
void state_dir_close(struct state_dir *dir);

#endif
