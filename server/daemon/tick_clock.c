#include "server/daemon/tick_clock.h"

#include "server/util/monotonic.h"

struct tick_clock tick_clock_start(uint32_t tick_rate, double max_frame_seconds, uint64_t now_ns) {
    struct tick_clock clock = {.tick_rate = tick_rate, .origin_ns = now_ns};
    tick_clock_set_frame(&clock, max_frame_seconds);
    return clock;
}

void tick_clock_set_frame(struct tick_clock *clock, double max_frame_seconds) {
    /* The sliver keeps a product that should be whole from rounding down. */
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
    uint64_t rest_ns = (now_ns - clock->origin_ns) % NS_PER_SECOND;
    uint64_t next_tick = rest_ns * clock->tick_rate / NS_PER_SECOND + 1;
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
