/* Tells systemd that a long start or stop is getting on, whenever SQLite reads or writes a page.
 * Its own progress handler is not called during a check, a log's recovery or a checkpoint. */
#ifndef SERVER_STORE_SQLITE_PROGRESS_H
#define SERVER_STORE_SQLITE_PROGRESS_H

/* The name of a VFS that does so, and is otherwise the usual one. */
const char *sqlite_progress_vfs(void);

#endif
