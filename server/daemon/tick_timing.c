#include "server/daemon/tick_timing.h"

#include "server/util/monotonic.h"

struct tick_clock tick_clock_start(uint32_t tick_rate, double max_frame_seconds, uint64_t now_ns) {
    struct tick_clock clock = {.tick_rate = tick_rate, .origin_ns = now_ns};
    tick_clock_set_frame(&clock, max_frame_seconds);
    return clock;
}

void tick_clock_set_frame(struct tick_clock *clock, double max_frame_seconds) {
    /* The epsilon keeps a product that should be whole from rounding down. */
    uint32_t burst_ticks = (uint32_t)(max_frame_seconds * clock->tick_rate + 1e-6);
    clock->burst_ticks = burst_ticks > 0 ? burst_ticks : 1;
}

uint64_t tick_clock_deadline_ns(const struct tick_clock *clock) {
    return clock->origin_ns +
           (clock->next_tick * NS_PER_SECOND + clock->tick_rate - 1) / clock->tick_rate;
}

uint32_t tick_clock_take(struct tick_clock *clock, uint64_t now_ns) {
    if (now_ns < tick_clock_deadline_ns(clock))
        return 0;
    uint64_t seconds = (now_ns - clock->origin_ns) / NS_PER_SECOND;
    uint64_t remainder_ns = (now_ns - clock->origin_ns) % NS_PER_SECOND;
    uint64_t next_tick = remainder_ns * clock->tick_rate / NS_PER_SECOND + 1;
    uint64_t due = seconds * clock->tick_rate + next_tick - clock->next_tick;

    /* Moving the origin by whole seconds is exact, and keeps every product small. */
    clock->origin_ns += seconds * NS_PER_SECOND;
    clock->next_tick = next_tick;

    uint32_t ticks = due < clock->burst_ticks ? (uint32_t)due : clock->burst_ticks;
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

static void judge_second(struct load_gauge *gauge, double limit) {
    bool is_contrary =
        gauge->is_overloaded ? gauge->load < limit * RECOVERED_BELOW : gauge->load >= limit;
    gauge->contrary_seconds = is_contrary ? gauge->contrary_seconds + 1 : 0;
    if (gauge->contrary_seconds == SECONDS_TO_CHANGE) {
        gauge->is_overloaded = !gauge->is_overloaded;
        gauge->contrary_seconds = 0;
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
        judge_second(gauge, limit);
    }
    if (limit == 0) {
        gauge->is_overloaded = false;
        gauge->contrary_seconds = 0;
    }
}
