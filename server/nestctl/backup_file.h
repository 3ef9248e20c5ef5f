/* Puts a backup where the operator wants it, which the sandboxed daemon could not. The daemon fills
 * a file that is made here, and whatever has the name stays until that file is whole and synced.
 * One at a time. Each call says on stderr why it failed. */
#ifndef SERVER_NESTCTL_BACKUP_FILE_H
#define SERVER_NESTCTL_BACKUP_FILE_H

#include <sys/types.h>

/* An empty file beside `path`, which only its owner can read; or -1. */
int backup_file_begin(const char *path);

/* Gives the file its name, and returns its size or -1. A daemon that has sent a file of its own
 * instead, as `sent`, has that copied first. */
off_t backup_file_commit(int sent);

/* Removes the file unless it has its name. A signal that ends nestctl does the same. */
void backup_file_end(void);

#endif
