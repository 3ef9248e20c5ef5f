/* Whether the server has more to do than time to do it in. It goes by the CPU time of ticks, so a
 * stall or a busy neighbour is not taken for load, and by several seconds, so nor is a spike. */
#ifndef SERVER_DAEMON_LOAD_GAUGE_H
#define SERVER_DAEMON_LOAD_GAUGE_H

#include <stdbool.h>
#include <stdint.h>

/* Zero all but the rate to start one, or to clear it for a rest. */
struct load_gauge {
    uint32_t tick_rate;
    double load; /* the mean tick of the last whole second, as a share of the time that it has */
    bool is_overloaded;
    uint32_t contrary_seconds; /* in a row, that spoke against `is_overloaded` */

    /* The second in progress. */
    uint64_t began_ns, cpu_ns;
    uint32_t ticks;
};

/* Counts a tick that took `cpu_ns` and ended at `now_ns`. A load that stays at `limit` or above is
 * an overload, until it stays well below. A limit of 0 is none. */
void load_gauge_add(struct load_gauge *gauge, uint64_t cpu_ns, uint64_t now_ns, double limit);

#endif
