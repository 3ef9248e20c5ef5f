/* Copying a SQLite database, page by page, into a file that is open already. */
#ifndef SERVER_STORE_SQLITE_COPY_H
#define SERVER_STORE_SQLITE_COPY_H

#include <sqlite3.h>
#include <stdatomic.h>

#include "server/store/database.h"

/* Shared with whoever watches. It starts as all zeros. */
struct copy_progress {
    atomic_bool is_cancelled;
    _Atomic int64_t bytes, total_bytes;
};

/* Copies one moment of `source` without holding up its writers, and syncs it. `fd` is an empty
 * file, open to read and write. The copy needs no log, and its unused space is all zeros. */
bool sqlite_copy(sqlite3 *source, int fd, struct copy_progress *progress,
                 char problem[STORE_PROBLEM_SIZE]);

/* Checks every table of such a copy against its indexes. */
bool sqlite_copy_check(int fd, char problem[STORE_PROBLEM_SIZE]);

#endif
