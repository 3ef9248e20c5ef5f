/* When ticks are due (W2). Deadlines are counted from one origin, so lateness never adds up. */
#ifndef SERVER_DAEMON_TICK_CLOCK_H
#define SERVER_DAEMON_TICK_CLOCK_H

#include <stdint.h>

struct tick_clock {
    uint32_t tick_rate;
    uint32_t burst_ticks; /* the most that run in one go */
    uint64_t origin_ns, next_tick;
    uint64_t ticks_skipped;
};

/* The first tick is due at `now_ns`. A frame too short for even one tick still gets one. */
struct tick_clock tick_clock_start(uint32_t tick_rate, double max_frame_seconds, uint64_t now_ns);
void tick_clock_set_frame(struct tick_clock *clock, double max_frame_seconds);

uint64_t tick_clock_deadline_ns(const struct tick_clock *clock);

/* How many ticks to run now. Those that are due beyond a burst are skipped and counted. */
uint32_t tick_clock_take(struct tick_clock *clock, uint64_t now_ns);

/* Ends a rest, for which nothing is owed. The next tick is due at once, unless that would be
 * faster than the rate. */
void tick_clock_resume(struct tick_clock *clock, uint64_t now_ns);

#endif
