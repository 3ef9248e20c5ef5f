/* What the event loop publishes about itself, for `nestctl status`, the metrics and the health
 * checks. Only the daemon writes it. */
#ifndef SERVER_UTIL_LOOP_STATUS_H
#define SERVER_UTIL_LOOP_STATUS_H

#include <stdbool.h>

#include "server/util/histogram.h"

struct loop_status {
    uint64_t started_ns;
    int64_t started_unix_ms;
    uint64_t ticks_skipped;
    struct time_histogram tick_times;
    double load; /* the CPU time of the last second's mean tick, over the time that a tick has */
    bool is_stopping;
    bool is_evicted; /* under Agones, after SIGTERM: no operator can cancel the drain and stop */
};

#endif
