/* Thousands of clients in one program do not fit the cache, and each waits a tick for its turn.
 * Memory that is asked for ahead of that turn arrives while others have theirs. */
#ifndef CLIENT_PREFETCH_H
#define CLIENT_PREFETCH_H

#include <stddef.h>

enum { CACHE_LINE_BYTES = 64 };

static inline void prefetch(const void *start, size_t size) {
    for (size_t offset = 0; offset < size; offset += CACHE_LINE_BYTES)
        __builtin_prefetch((const char *)start + offset);
}

#endif
