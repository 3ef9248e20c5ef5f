/* Writes a backup where the operator wants it, which the sandboxed daemon could not. */
#ifndef SERVER_OPS_NESTCTL_SAVE_H
#define SERVER_OPS_NESTCTL_SAVE_H

#include <sys/types.h>

/* Copies all of `source` to a file that only its owner can read. Until the copy is whole and
 * synced, whatever is at `path` stays as it was. Returns the size, or -1 after saying why on
 * stderr. */
off_t save_copy(int source, const char *path);

#endif
