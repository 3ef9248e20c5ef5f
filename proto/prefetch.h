/* Between two ticks the caches fill with other things, so most of a player's cost outside the
 * kernel, in the server and in a crowd of bots alike, is waiting for memory. Asking for it ahead of
 * its use makes those waits overlap. */
#ifndef PROTO_PREFETCH_H
#define PROTO_PREFETCH_H

#include <stddef.h>

static inline void prefetch(const void *memory, size_t size) {
    enum { LINE_BYTES = 64 };
    for (size_t at = 0; at < size; at += LINE_BYTES)
        __builtin_prefetch((const char *)memory + at);
}

#endif
