#include "client-sim/bot.h"
#include "client-sim/counters.h"
#include "tests/support/test.h"

static const struct nest_creature imp = {.entity = 77};
static const struct nest_map map = {.creature_count = 1, .creatures = &imp};
static struct sim_counters counters;

TEST(a_bot_counts_only_its_own_new_actions) {
    struct nest_event began = {.kind = NEST_EVENT_CHASE, .entity = 5, .change = NEST_CHASE_BEGAN};
    sim_counters_add_event(&counters, &map, 5, &began);
    sim_counters_add_event(&counters, &map, 6, &began);
    began.initial = true;
    sim_counters_add_event(&counters, &map, 5, &began);
    for (enum count count = 0; count < COUNT_KINDS; count++)
        ck_assert_uint_eq(counters.counts[count], count == COUNT_CHASES);
}

TEST(the_end_of_a_hold_is_no_measure_of_latency) {
    struct nest_event event = {.kind = NEST_EVENT_RESULT,
                               .result = {.first = true, .latency_ms = 40}};
    sim_counters_add_event(&counters, &map, 5, &event);
    event.result = (struct nest_result){.latency_ms = 1040};
    sim_counters_add_event(&counters, &map, 5, &event);
    ck_assert_uint_eq(histogram_percentile(&counters.measures.action, 99), 40);
}

TEST(an_egg_counts_as_delivered_only_once_it_is_confirmed) {
    sim_counters_add_event(
        &counters, &map, 5,
        &(struct nest_event){.kind = NEST_EVENT_EGG, .entity = 5, .change = NEST_EGG_DELIVERED});
    ck_assert_uint_eq(counters.counts[COUNT_DELIVERIES], 0);
    sim_counters_add_event(&counters, &map, 5,
                           &(struct nest_event){.kind = NEST_EVENT_CONFIRMED, .number = 33});
    ck_assert_uint_eq(counters.counts[COUNT_DELIVERIES], 1);
    ck_assert_uint_eq(histogram_percentile(&counters.measures.confirm, 50), 33);
}

TEST(grants_are_counted_by_reason_while_there_is_room_and_in_all_after_that) {
    for (int i = 0; i < 2 * (TEXT_COUNTS_MAX + 1); i++) {
        char reason[16];
        snprintf(reason, sizeof reason, "day %d", i / 2);
        sim_counters_add_event(&counters, &map, 5,
                               &(struct nest_event){.kind = NEST_EVENT_GRANT, .text = reason});
    }
    ck_assert_uint_eq(counters.counts[COUNT_GRANTS], 2 * (TEXT_COUNTS_MAX + 1));
    ck_assert_uint_eq(counters.grants.count, TEXT_COUNTS_MAX);
    ck_assert_str_eq(counters.grants.list[7].text, "day 7");
    ck_assert_uint_eq(counters.grants.list[7].times, 2);
}

TEST(percentiles_are_by_rank) {
    struct histogram *times = &counters.measures.round_trip;
    ck_assert_uint_eq(histogram_percentile(times, 50), 0);
    for (uint32_t ms = 1; ms < 100; ms++)
        histogram_add(times, ms);
    histogram_add(times, UINT32_MAX);
    ck_assert_uint_eq(histogram_percentile(times, 50), 50);
    ck_assert_uint_eq(histogram_percentile(times, 99), 99);
    ck_assert_uint_eq(histogram_percentile(times, 100), HISTOGRAM_MAX_MS);
}

TEST(rates_are_per_second_of_play) {
    ck_assert_double_eq(measures_rate(&counters.measures, 60), 0);
    counters.measures.playing_ms = 2000;
    ck_assert_double_eq(measures_rate(&counters.measures, 60), 30);
}

TEST(every_handful_of_bots_has_the_asked_proportions) {
    struct mix mix = {.shares = {[BOT_RUNNER] = 0.75, [BOT_IDLE] = 0.25}};
    for (int handful = 0; handful < 10; handful++) {
        int dealt[BOT_KIND_COUNT] = {0};
        for (int i = 0; i < 4; i++)
            dealt[mix_deal(&mix)]++;
        ck_assert_int_eq(dealt[BOT_RUNNER], 3);
        ck_assert_int_eq(dealt[BOT_IDLE], 1);
    }
}

TEST(catches_by_creatures_are_counted_apart) {
    for (uint32_t catcher = 75; catcher <= imp.entity; catcher++)
        sim_counters_add_event(
            &counters, &map, 5,
            &(struct nest_event){.kind = NEST_EVENT_CATCH, .entity = 5, .other = catcher});
    ck_assert_uint_eq(counters.counts[COUNT_CATCHES], 2);
    ck_assert_uint_eq(counters.counts[COUNT_CREATURE_CATCHES], 1);
}
