/* W2: the step, and how much of a stall is made up. */
#include "server/daemon/tick_timing.h"

#include "server/util/monotonic.h"
#include "tests/support/test.h"

static const uint64_t start_ns = 5 * NS_PER_SECOND + 123;

static struct tick_clock after_first_tick(uint32_t tick_rate, double max_frame_seconds) {
    struct tick_clock clock = {.tick_rate = tick_rate, .origin_ns = start_ns};
    ck_assert_uint_eq(tick_clock_take(&clock, max_frame_seconds, start_ns), 1);
    return clock;
}

TEST(a_tick_is_due_at_its_deadline_and_not_before) {
    struct tick_clock clock = after_first_tick(30, 0.1);
    for (int i = 0; i < 90; i++) {
        uint64_t deadline_ns = tick_clock_deadline_ns(&clock);
        ck_assert_uint_eq(tick_clock_take(&clock, 0.1, deadline_ns - 1), 0);
        ck_assert_uint_eq(tick_clock_take(&clock, 0.1, deadline_ns), 1);
    }
}

TEST(waking_late_for_an_hour_causes_no_drift) {
    struct tick_clock clock = after_first_tick(30, 0.1);
    for (int i = 1; i < 30 * 3600; i++)
        tick_clock_take(&clock, 0.1, tick_clock_deadline_ns(&clock) + 7 * NS_PER_MS);
    ck_assert_uint_eq(tick_clock_deadline_ns(&clock), start_ns + 3600 * NS_PER_SECOND);
    ck_assert_uint_eq(clock.ticks_skipped, 0);
}

static const struct {
    uint32_t tick_rate;
    double max_frame_seconds;
    uint64_t stall_ms, run, skipped;
} stalls[] = {
    {30, 0.1, 100, 3, 0},    {30, 0.1, 133, 3, 0},
    {30, 0.1, 134, 3, 1},    {30, 0.1, 2000, 3, 57},
    {30, 0.099, 100, 2, 1},  {30, 0.001, 100, 1, 2},
    {100, 0.29, 300, 29, 1}, {120, 10, UINT64_C(1000000000000), 1200, UINT64_C(119999998800)},
};

TEST_EACH(a_stall_is_made_up_to_one_frame_and_the_rest_is_counted, COUNT_OF(stalls)) {
    struct tick_clock clock =
        after_first_tick(stalls[row].tick_rate, stalls[row].max_frame_seconds);
    uint64_t now_ns = start_ns + stalls[row].stall_ms * NS_PER_MS;
    ck_assert_uint_eq(tick_clock_take(&clock, stalls[row].max_frame_seconds, now_ns),
                      stalls[row].run);
    ck_assert_uint_eq(clock.ticks_skipped, stalls[row].skipped);
    ck_assert_uint_eq(tick_clock_take(&clock, stalls[row].max_frame_seconds, now_ns), 0);
}

TEST(a_sleep_is_not_a_stall) {
    struct tick_clock clock = after_first_tick(30, 0.1);
    uint64_t now_ns = start_ns + 600 * NS_PER_SECOND;
    tick_clock_resume(&clock, now_ns);
    ck_assert_uint_eq(tick_clock_take(&clock, 0.1, now_ns), 1);
    ck_assert_uint_eq(clock.ticks_skipped, 0);
}

TEST(short_sleeps_cannot_raise_the_rate) {
    struct tick_clock clock = after_first_tick(30, 0.1);
    tick_clock_resume(&clock, start_ns + NS_PER_MS);
    ck_assert_uint_eq(tick_clock_take(&clock, 0.1, start_ns + NS_PER_MS), 0);
}
