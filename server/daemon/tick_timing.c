#include "server/daemon/tick_timing.h"

#include <sys/param.h>

#include "server/util/monotonic.h"

uint64_t tick_clock_deadline_ns(const struct tick_clock *clock) {
    return clock->origin_ns +
           (clock->next_tick * NS_PER_SECOND + clock->tick_rate - 1) / clock->tick_rate;
}

uint32_t tick_clock_take(struct tick_clock *clock, double max_frame_seconds, uint64_t now_ns) {
    if (now_ns < tick_clock_deadline_ns(clock))
        return 0;
    uint64_t seconds = (now_ns - clock->origin_ns) / NS_PER_SECOND;
    uint64_t remainder_ns = (now_ns - clock->origin_ns) % NS_PER_SECOND;
    uint64_t next_tick = remainder_ns * clock->tick_rate / NS_PER_SECOND + 1;
    uint64_t due = seconds * clock->tick_rate + next_tick - clock->next_tick;

    /* Moving the origin by whole seconds is exact, and keeps every product small. */
    clock->origin_ns += seconds * NS_PER_SECOND;
    clock->next_tick = next_tick;

    /* The epsilon keeps a product that should be whole from rounding down. */
    uint32_t frame_ticks = (uint32_t)(max_frame_seconds * clock->tick_rate + 1e-6);
    uint32_t ticks = (uint32_t)MIN(due, MAX(frame_ticks, 1));
    clock->ticks_skipped += due - ticks;
    return ticks;
}

void tick_clock_resume(struct tick_clock *clock, uint64_t now_ns) {
    if (now_ns > tick_clock_deadline_ns(clock)) {
        clock->origin_ns = now_ns;
        clock->next_tick = 0;
    }
}

enum { SECONDS_TO_CHANGE = 3 };

/* Of the limit. The gap leaves room for those who will join as soon as they may. */
#define RECOVERED_BELOW 0.85

static void update_overload(struct load_gauge *gauge, double limit) {
    bool is_past_threshold =
        gauge->is_overloaded ? gauge->load < limit * RECOVERED_BELOW : gauge->load >= limit;
    gauge->streak_seconds = is_past_threshold ? gauge->streak_seconds + 1 : 0;
    if (gauge->streak_seconds == SECONDS_TO_CHANGE) {
        gauge->is_overloaded = !gauge->is_overloaded;
        gauge->streak_seconds = 0;
    }
}

void load_gauge_add(struct load_gauge *gauge, uint64_t cpu_ns, uint64_t now_ns, double limit) {
    if (gauge->began_ns == 0)
        gauge->began_ns = now_ns;
    gauge->ticks++;
    gauge->cpu_ns += cpu_ns;

    /* However long one tick takes, it ends only one second. */
    if (now_ns - gauge->began_ns >= NS_PER_SECOND) {
        gauge->load = seconds_from_ns(gauge->cpu_ns) * gauge->tick_rate / gauge->ticks;
        gauge->began_ns = now_ns;
        gauge->cpu_ns = 0;
        gauge->ticks = 0;
        update_overload(gauge, limit);
    }
    if (limit == 0) {
        gauge->is_overloaded = false;
        gauge->streak_seconds = 0;
    }
}
