/* A consistent copy of the database, server key included, as one file. It is made on a thread and a
 * connection of its own, so saves go on meanwhile. To restore it, put it in an empty state
 * directory as nestd.db. */
#ifndef SERVER_STORE_BACKUP_H
#define SERVER_STORE_BACKUP_H

#include "server/store/state_dir.h"

struct backup;

/* Returns at once: NULL, with `problem` filled in, if it could not start. Every backup is ended by
 * one call of backup_finish or backup_cancel. */
struct backup *backup_start(const struct state_dir *dir, char problem[STORE_PROBLEM_SIZE]);

/* Becomes readable when the work is over. Stop watching it before ending the backup. */
int backup_done_fd(const struct backup *backup);

/* The copy, as a descriptor of a file without a name, at offset 0, for the caller to close; or -1,
 * with `problem` filled in. It waits only if the work is not yet over. */
int backup_finish(struct backup *backup, char problem[STORE_PROBLEM_SIZE]);

/* Interrupts the work and throws the copy away. */
void backup_cancel(struct backup *backup);

#endif
