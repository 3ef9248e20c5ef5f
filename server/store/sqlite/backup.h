/* A consistent copy of the database, server key included, as one file. It is made on a thread and a
 * connection of its own, so saves go on meanwhile. To restore it, put it in an empty state
 * directory as nestd.db. */
#ifndef SERVER_STORE_SQLITE_BACKUP_H
#define SERVER_STORE_SQLITE_BACKUP_H

#include "server/store/sqlite/copy.h"
#include "server/store/sqlite/state_dir.h"

struct backup;

/* Takes over `fd`, an empty file to fill. With -1 it makes a file without a name in the directory.
 * Returns at once: NULL, with `problem` filled in, if it could not start. One at a time. */
struct backup *backup_start(const struct state_dir *dir, int fd, char problem[STORE_PROBLEM_SIZE]);

/* Becomes readable when the work is over. Stop watching it before backup_finish. */
int backup_done_fd(const struct backup *backup);

/* How far it has come, and the way to cut it short. */
struct copy_progress *backup_progress(struct backup *backup);

/* Ends the backup, and waits only if the work is not yet over. True if the copy is whole and
 * synced. `own_fd` is then the file without a name, if it made one, for the caller to close, and is
 * otherwise -1. */
bool backup_finish(struct backup *backup, int *own_fd, char problem[STORE_PROBLEM_SIZE]);

#endif
