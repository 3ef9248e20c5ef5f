/* Counts durations in fixed buckets. Zeroed, it is empty. */
#ifndef SERVER_UTIL_HISTOGRAM_H
#define SERVER_UTIL_HISTOGRAM_H

#include <stdint.h>

enum { HISTOGRAM_BOUNDS = 14 };

struct time_histogram {
    uint64_t count, total_ns;
    uint64_t buckets[HISTOGRAM_BOUNDS]; /* each duration is in the first that it fits, if any */
};

static inline uint64_t histogram_bound_ns(int bucket) {
    static const uint32_t bounds_us[HISTOGRAM_BOUNDS] = {
        100,   250,   500,    1000,   2500,   5000,   10000,
        25000, 50000, 100000, 150000, 250000, 500000, 1000000,
    };
    return bounds_us[bucket] * UINT64_C(1000);
}

static inline void time_histogram_add(struct time_histogram *histogram, uint64_t duration_ns) {
    histogram->count++;
    histogram->total_ns += duration_ns;
    for (int i = 0; i < HISTOGRAM_BOUNDS; i++) {
        if (duration_ns <= histogram_bound_ns(i)) {
            histogram->buckets[i]++;
            return;
        }
    }
}

#endif
