/* Notices when a database's files are removed, replaced or overwritten under an open connection.
 * SQLite does not: it would go on committing into a file that the next start will never see.
 *
 * A fault that lasts has the open database copied to STATE_DIR_RESCUED. Faults, their cures and
 * their ends are logged here. A NULL watch, for a database in memory, never finds one. */
#ifndef SERVER_STORE_SQLITE_WATCH_H
#define SERVER_STORE_SQLITE_WATCH_H

#include "server/store/sqlite/copy.h"

enum file_state {
    FILES_IN_PLACE,
    FILES_DISPLACED, /* whole, and so fit to read, but not under their names */
    FILES_DAMAGED,
};

struct sqlite_watch;

/* `handle` has `path` open, with its log. NULL on failure. */
struct sqlite_watch *sqlite_watch_create(sqlite3 *handle, const char *path,
                                         char problem[STORE_PROBLEM_SIZE]);

/* Before the handle is closed: rescues the database if need be. True if the files are in place. */
bool sqlite_watch_finish(struct sqlite_watch *watch);

/* Only after the handle is closed, as closing any descriptor of a file drops its locks. */
void sqlite_watch_destroy(struct sqlite_watch *watch);

/* Each use of the handle goes between these two, which both check the files. Unless they are in
 * place, `problem` says what happened. `has_checkpointed` accepts the file as it now is. */
enum file_state sqlite_watch_enter(struct sqlite_watch *watch, char problem[STORE_PROBLEM_SIZE]);
enum file_state sqlite_watch_leave(struct sqlite_watch *watch, bool has_checkpointed,
                                   char problem[STORE_PROBLEM_SIZE]);

/* Makes the rescue if it is due. Call it about once a second, from the handle's thread. */
void sqlite_watch_rescue_if_due(struct sqlite_watch *watch);

/* ---- For any thread */

/* Enters and leaves at once. */
enum file_state sqlite_watch_check(struct sqlite_watch *watch, char problem[STORE_PROBLEM_SIZE]);

/* As of the last check. It waits for no disk. */
void sqlite_watch_read_fault(struct sqlite_watch *watch, struct file_fault *fault);

/* As sqlite_copy, from the files that are open, wherever they are now. One at a time. */
bool sqlite_watch_copy(struct sqlite_watch *watch, int fd, struct copy_progress *progress,
                       char problem[STORE_PROBLEM_SIZE]);

#endif
