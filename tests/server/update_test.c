#include "tests/support/harness.h"

/* Somebody new joins, and everybody who has ever joined must then agree with the first. */
static void join_and_compare(struct harness *harness) {
    harness_join(harness, PLAYER(0));
    for (uint32_t i = 1; i < harness->client_count; i++)
        if (harness->clients[i]->is_open)
            ck_assert_msg(view_equal(&harness->clients[i]->view, &harness->clients[0]->view),
                          "client %u of %u sees another room", i, harness->client_count);
}

static void act(struct harness *harness, struct client *client, enum action_kind kind) {
    const struct client_action *action = client_act(client, kind, 0);
    RUN_UNTIL(harness, action->result_count > 0);
    ck_assert_int_eq(action->outcome, OUTCOME_DONE);
}

TEST(whenever_a_player_joins_they_come_to_the_same_view_as_the_first) {
    struct harness *harness = START("eggs.reset_seconds=30", "trap.arm_seconds=20");
    struct client *watcher = harness_join(harness, PLAYER(0));
    struct client *thief = harness_join(harness, PLAYER(.name = "Thief"));
    const struct view_player *seen = &watcher->view.players[client_seat(thief)];
    const struct view_egg *egg = &watcher->view.eggs[BIG_NEST];

    harness_walk_to(harness, thief, BIG_NEST_X - 17);
    ck_assert_int_eq(harness_take(harness, thief, BIG_NEST), OUTCOME_DONE);
    ck_assert(seen->attributes[ATTRIBUTE_CARRYING] && !seen->attributes[ATTRIBUTE_CHASED]);
    join_and_compare(harness);

    RUN_UNTIL(harness, seen->attributes[ATTRIBUTE_CHASED]);
    act(harness, thief, ACTION_TRAP);
    join_and_compare(harness);

    RUN_UNTIL(harness, seen->attributes[ATTRIBUTE_KNOCKED_UNTIL] > 0);
    ck_assert_int_eq(seen->attributes[ATTRIBUTE_KNOCKED_UNTIL],
                     room_time_ms(thief->body.knocked_until, SECOND_TICKS));
    join_and_compare(harness);

    RUN_UNTIL(harness, body_is_free(&thief->body, thief->snapshot_tick));
    harness_walk_to(harness, thief, BIG_NEST_X - 15);
    ck_assert_int_eq(harness_take(harness, thief, BIG_NEST), OUTCOME_DONE);
    act(harness, thief, ACTION_DROP_EGG);
    ck_assert_uint_eq(egg->state, EGG_DROPPED);
    join_and_compare(harness);

    RUN_UNTIL(harness, egg->state == EGG_HAULED);
    join_and_compare(harness);
    harness_leave(harness, thief);
    join_and_compare(harness);

    uint32_t reset_tick = watcher->view.reset_tick;
    RUN_UNTIL(harness, watcher->view.reset_tick > reset_tick);
    join_and_compare(harness);
    harness_stop(harness);
}

/* The view fails the test on a repeat, and the comparison on a miss. */
TEST_EACH(joining_on_the_very_tick_of_a_change_neither_misses_nor_repeats_it, 5) {
    struct harness *harness = START(NULL);
    struct client *thief = harness_join(harness, PLAYER(0));
    harness_walk_to(harness, thief, SMALL_NEST_X);
    struct client *joiner = harness_connect(harness, PLAYER(0));
    const struct client_action *take =
        client_act(thief, ACTION_TAKE_EGG, thief->view.eggs[SMALL_NEST].id);
    harness_run(harness, SECOND_TICKS - 3 + (uint32_t)row);
    harness_send_join(joiner, PLAYER(0));
    harness_run(harness, 5);

    ck_assert_int_eq((int)joiner->welcome->state->tick - (int)take->last_tick, row - 2);
    ck_assert(joiner->view.players[client_seat(thief)].attributes[ATTRIBUTE_CARRYING]);
    join_and_compare(harness);
    harness_stop(harness);
}

TEST(of_two_who_race_for_an_egg_each_hears_only_their_own_result) {
    struct harness *harness = START(NULL);
    struct client *winner = harness_join(harness, PLAYER(0));
    struct client *loser = harness_join(harness, PLAYER(0));
    harness_walk_to(harness, winner, SMALL_NEST_X);
    harness_walk_to(harness, loser, SMALL_NEST_X);
    const struct client_action *take =
        client_act(winner, ACTION_TAKE_EGG, winner->view.eggs[SMALL_NEST].id);
    harness_run(harness, 1);

    ck_assert_int_eq(harness_take(harness, loser, SMALL_NEST), OUTCOME_SOMEONE_WAS_FASTER);
    ck_assert_int_eq(take->outcome, OUTCOME_DONE);
    ck_assert_uint_eq(take->result_count, 2);
    harness_stop(harness);
}
