/* The daemon's one clock for deadlines, which never goes back, and the wall clock for dates. */
#ifndef SERVER_UTIL_MONOTONIC_H
#define SERVER_UTIL_MONOTONIC_H

#include <stdint.h>
#include <time.h>

#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_SECOND UINT64_C(1000000000)

static inline double seconds_from_ns(uint64_t ns) {
    return (double)ns / (double)NS_PER_SECOND;
}

static inline uint64_t clock_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

static inline uint64_t monotonic_ns(void) {
    return clock_ns(CLOCK_MONOTONIC);
}

static inline uint64_t monotonic_ms(void) {
    return monotonic_ns() / NS_PER_MS;
}

static inline uint64_t thread_cpu_ns(void) {
    return clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

static inline int64_t wall_clock_unix_ms(void) {
    return (int64_t)(clock_ns(CLOCK_REALTIME) / NS_PER_MS);
}

#endif
