/* A transport's own clock, which stands still while its caller does. Otherwise a stall would be
 * taken for the other end's silence. */
#ifndef TRANSPORT_CLOCK_H
#define TRANSPORT_CLOCK_H

#include <stdint.h>

#include "proto/portable.h"

enum { CLOCK_STEP_MAX_MS = 1000 };

/* How far that clock moves as the caller's goes from `caller_ms`, which is updated, to `now_ms`. */
static inline uint64_t clock_step_ms(uint64_t *caller_ms, uint64_t now_ms) {
    uint64_t step_ms = now_ms - MIN(now_ms, *caller_ms);
    *caller_ms += step_ms;
    return MIN(step_ms, CLOCK_STEP_MAX_MS);
}

#endif
