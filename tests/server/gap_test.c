/* L1 to L3, from the wire: what a thief's silence loses, and gains. */
#include "tests/support/harness.h"

enum { GAP_TICKS = 15, MAX_WAIT_TICKS = 21 };

static const struct room *room_of(const struct harness *harness) {
    return newest_room(harness->server);
}

static double guardian_x(const struct harness *harness) {
    return room_of(harness)->guardians[0].body.position.x;
}

/* About to run home, on the tick that the guardian sets off. */
static struct client *chased_thief(struct harness *harness) {
    struct client *thief = harness_join(harness, PLAYER(0));
    harness_walk_to(harness, thief, BIG_NEST_X - 10);
    ck_assert_int_eq(harness_take(harness, thief, BIG_NEST), OUTCOME_DONE);
    RUN_UNTIL(harness, room_of(harness)->players[0].chased_by != 0);
    client_steer(thief, -1, 0);
    return thief;
}

/* It swerves in the middle, which no guess would do. */
static void run_on(struct harness *harness, struct client *thief, bool has_gap) {
    harness_run(harness, 1);
    thief->is_muted = has_gap;
    for (int tick = 0; tick < GAP_TICKS; tick++) {
        client_steer(thief, -3, tick > 8 && tick < 12);
        harness_run(harness, 1);
    }
    thief->is_muted = false;
    harness_run(harness, GAP_TICKS + 2);
}

TEST_EACH(after_a_gap_thief_and_guardian_are_where_they_would_have_been, 2) {
    struct vec2 places[2][2];
    for (int has_gap = 0; has_gap < 2; has_gap++) {
        struct harness *harness = START(NULL);
        struct client *thief = chased_thief(harness);
        thief->repeats_few = row;
        run_on(harness, thief, has_gap);
        ck_assert(room_of(harness)->players[0].carrying);
        ck_assert_uint_eq(thief->input_sequence, thief->sequence);
        places[has_gap][0] = thief->body.position;
        places[has_gap][1] = room_of(harness)->guardians[0].body.position;
        harness_stop(harness);
    }
    ck_assert(vec2_equal(places[0][0], places[1][0]) && vec2_equal(places[0][1], places[1][1]));
}

TEST(a_thief_who_floods_after_a_gap_gets_no_more_steps_than_there_were_ticks) {
    struct harness *harness = START(NULL);
    struct client *thief = chased_thief(harness);
    harness_run(harness, 1);
    double x = thief->body.position.x, lead = guardian_x(harness) - x;
    uint32_t tick = thief->snapshot_tick;
    thief->is_paused = true;
    harness_run(harness, GAP_TICKS);
    thief->is_paused = false;
    for (int i = 0; i < GAP_TICKS + 5; i++) {
        client_send_tick(thief);
        client_send_tick(thief);
        harness_run(harness, 1);
    }
    uint32_t ticks = thief->snapshot_tick - tick;
    double stride = room_of(harness)->guardians[0].body.speed_studs_s / SECOND_TICKS;
    ck_assert_double_eq(x - thief->body.position.x, ticks);
    ck_assert_double_eq_tol(guardian_x(harness) - thief->body.position.x,
                            lead + ticks * (1 - stride), 0.1);
    harness_stop(harness);
}

/* Falling silent, and losing the link. */
TEST_EACH(pulling_the_cable_is_no_escape, 2) {
    struct harness *harness = START(NULL);
    struct client *thief = chased_thief(harness);
    double x = guardian_x(harness);
    thief->is_paused = true;
    harness_run(harness, MAX_WAIT_TICKS);
    ck_assert_double_eq_tol(guardian_x(harness), x, 2);
    if (row)
        thief->transport->ops->drop(thief->transport, thief->link, 0);
    thief->is_open = !row;
    harness_run(harness, 3);
    ck_assert_double_lt(guardian_x(harness), x - (row ? 10 : 1));
    RUN_UNTIL(harness, room_of(harness)->players[0].knocked_at != 0);
    ck_assert_int_eq(room_of(harness)->eggs[BIG_NEST].state, EGG_NEST);
    harness_stop(harness);
}

TEST_EACH(past_the_limit_a_silent_thiefs_guardian_runs_at_full_speed_at_any_tick_rate, 2) {
    struct harness *harness = START(row ? "server.tick_rate=60" : "server.tick_rate=30");
    struct client *thief = harness_join(harness, PLAYER(0));
    struct room *room = newest_room(harness->server);
    room->players[0].body.position.x = BIG_NEST_X - 10;
    client_act(thief, ACTION_TAKE_EGG, room->eggs[BIG_NEST].id);
    RUN_UNTIL(harness, room->players[0].chased_by != 0);
    room->players[0].body.position.x = 700;
    thief->is_paused = true;
    harness_run(harness, 2 * TICKS_BEHIND_MAX);
    double x = guardian_x(harness);
    harness_run(harness, room->settings->server.tick_rate);
    ck_assert_double_eq_tol(guardian_x(harness) - x, room->guardians[0].body.speed_studs_s, 0.5);
    harness_stop(harness);
}

/* It is made on the last input that can save them, and arrives half a second late. */
TEST_EACH(a_swing_before_the_catch_counts_however_late_it_arrives, 2) {
    struct harness *harness = START(NULL);
    struct client *thief = chased_thief(harness);
    client_steer(thief, 1, 0);
    harness_run(harness, 1);
    client_steer(thief, 0, 0);
    const struct room *room = room_of(harness);
    double stride = room->guardians[0].body.speed_studs_s / SECOND_TICKS;
    double reach = room->settings->guardian.catch_distance + room->world->guardians[0].pad_studs;
    RUN_UNTIL(harness, guardian_x(harness) - room->players[0].body.position.x <= reach + stride);

    thief->is_muted = true;
    harness_run(harness, (uint32_t)row); /* an input too late */
    const struct client_action *swing = client_act(thief, ACTION_BAT, 0);
    harness_run(harness, GAP_TICKS);
    thief->is_muted = false;
    RUN_UNTIL(harness, swing->result_count > 0);
    ck_assert_int_eq(swing->outcome, row ? OUTCOME_KNOCKED_OVER : OUTCOME_DONE);
    harness_stop(harness);
}
