/* rooms.save, in which one run of the daemon leaves its rooms and unconfirmed writes to the next.
 * This reads, writes and removes the file; server/restart/ knows what is in it. */
#ifndef SERVER_DAEMON_SAVE_FILE_H
#define SERVER_DAEMON_SAVE_FILE_H

#include "server/core/server.h"
#include "server/store/sqlite/state_dir.h"

struct save_file;

/* Loads and validates the last run's save, if there is one. Before the store's thread starts. NULL,
 * after logging why, if the daemon must not start. */
struct save_file *save_file_open(const struct state_dir *dir, const struct config *config,
                                 const struct noise_key_pair *key);
void save_file_close(struct save_file *save);

void save_file_restore(struct save_file *save, struct server *server);

/* Retires the old save once the server has no more need of it. Cheap enough for every tick. */
void save_file_retire_old(struct save_file *save, const struct server *server);

/* Suspends the server, and writes its save. */
void save_file_write(struct save_file *save, struct server *server);

/* Last: removes that save if it has only writes, and the store has since taken them all. False,
 * after logging it, if some write is in neither. */
bool save_file_finish(struct save_file *save, const struct server *server);

#endif
