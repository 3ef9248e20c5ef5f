/* Rate limits. Each is a leaky bucket, kept as the one time at which it will have drained. */
#ifndef SERVER_UTIL_RATE_H
#define SERVER_UTIL_RATE_H

#include <stdbool.h>
#include <stdint.h>

enum { SECOND_MS = 1000, MINUTE_MS = 60 * SECOND_MS };

/* `count` in every `period_ms`, and that many at once after a rest. */
struct rate {
    uint32_t count, period_ms;
};

/* Starts as all zeros. */
struct bucket {
    uint64_t drained_us;
};

/* False, and nothing is used up, if the rate does not allow one more. */
bool bucket_take(struct bucket *bucket, struct rate rate, uint64_t now_ms);

#endif
