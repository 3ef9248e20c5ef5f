/* Between two ticks the caches are filled with other things, and most of a player's cost outside
 * the kernel is waiting for memory. Asking for a room's worth at once makes those waits overlap. */
#ifndef PROTO_PREFETCH_H
#define PROTO_PREFETCH_H

#include <stddef.h>

static inline void prefetch(const void *memory, size_t size) {
    enum { LINE_BYTES = 64 };
    for (size_t at = 0; at < size; at += LINE_BYTES)
        __builtin_prefetch((const char *)memory + at);
}

#endif
