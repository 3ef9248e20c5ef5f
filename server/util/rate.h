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

enum { ADDRESS_BUCKETS_MAX = 4096 };

/* A bucket for each address that has lately done something rare. Starts as all zeros. */
struct address_buckets {
    uint32_t count;
    uint32_t hosts[ADDRESS_BUCKETS_MAX];
    struct bucket buckets[ADDRESS_BUCKETS_MAX];
};

/* Also false while every bucket is in use by some other address. */
bool address_buckets_take(struct address_buckets *table, uint32_t host, struct rate rate,
                          uint64_t now_ms);

#endif
