/* The arithmetic of the loop: when ticks are due, and whether they take too long. It reads no
 * clock, so a test can supply the time. */
#ifndef SERVER_DAEMON_TICK_TIMING_H
#define SERVER_DAEMON_TICK_TIMING_H

#include <stdbool.h>
#include <stdint.h>

/* ---- When ticks are due (W2). Deadlines count from one origin, so lateness never adds up. */

/* To start one, set the rate and the origin, which is when the first tick is due. */
struct tick_clock {
    uint32_t tick_rate;
    uint64_t origin_ns, next_tick;
    uint64_t ticks_skipped;
};

uint64_t tick_clock_deadline_ns(const struct tick_clock *clock);

/* How many ticks to run now. Those that are due beyond one frame are skipped and counted, but a
 * frame too short for even one tick still gets one. */
uint32_t tick_clock_take(struct tick_clock *clock, double max_frame_seconds, uint64_t now_ns);

/* Ends a sleep, for which no tick is owed. The next tick is due at once, unless that would be
 * faster than the rate. */
void tick_clock_resume(struct tick_clock *clock, uint64_t now_ns);

/* ---- Whether the server is overloaded. It goes by the CPU time of ticks, so a stall or a busy
 * neighbour is not taken for load, and by several seconds, so nor is a spike. */

/* Zero all but the rate to start one, or to clear it for a sleep. */
struct load_gauge {
    uint32_t tick_rate;
    double load; /* the mean tick of the last whole second, as a share of the time that it has */
    bool is_overloaded;
    uint32_t streak_seconds; /* in a row, that disagreed with `is_overloaded` */

    /* The second in progress. */
    uint64_t began_ns, cpu_ns;
    uint32_t ticks;
};

/* Counts a tick that took `cpu_ns` and ended at `now_ns`. A load that stays at `limit` or above is
 * an overload, until it stays well below. A limit of 0 is none. */
void load_gauge_add(struct load_gauge *gauge, uint64_t cpu_ns, uint64_t now_ns, double limit);

#endif
