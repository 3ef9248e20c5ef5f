/* T8: how old a view the server believes. */
#include "tests/support/harness.h"

/* lag.interpolation_seconds */
enum { INTERPOLATION_TICKS = 5 };

static const struct room *room_of(const struct harness *harness) {
    return newest_room(harness->server);
}

/* Claims to see the room's first tick, and returns how old a view the room is told of. */
static uint32_t oldest_believed(struct harness *harness, struct client *client) {
    client->intent.view_tick = 1;
    harness_run(harness, SECOND_TICKS);
    const struct room *room = room_of(harness);
    return room->tick - room->players[client_seat(client)].input.view_tick;
}

TEST_EACH(t8_a_view_is_no_older_than_the_round_trip_explains, 3) {
    struct harness *harness = START(NULL);
    struct client *client = harness_join(harness, PLAYER(0));
    fake_network_set_path(client->transport,
                          (struct fake_path){.round_trip_ms = 100 * (uint32_t)row});
    ck_assert_uint_eq(oldest_believed(harness, client), 3 * row + INTERPOLATION_TICKS);
    harness_stop(harness);
}

TEST(t8_holding_inputs_back_does_not_make_an_older_view_believed) {
    struct harness *harness = START(NULL);
    struct client *client = harness_join(harness, PLAYER(0));
    for (int burst = 0; burst < 30; burst++) {
        client->is_muted = true;
        harness_run(harness, 5);
        client->is_muted = false;
        harness_run(harness, 1);
    }
    ck_assert_uint_eq(oldest_believed(harness, client), INTERPOLATION_TICKS);
    ck_assert_uint_gt(client->sequence - client->input_sequence, 2);
    harness_stop(harness);
}

/* A rival walks out of reach, and the swing that claims to see them still in it runs 6 ticks late.
 */
TEST_EACH(t8_the_same_late_swing_hits_from_afar_and_misses_from_close_by, 3) {
    enum { FAR, CLOSE, FAR_AND_IN_THE_FUTURE };
    struct harness *harness = START("bat.hits_players=true", "lag.interpolation_seconds=0.1");
    struct client *client = harness_join(harness, PLAYER(0));
    struct client *rival = harness_join(harness, PLAYER(0));
    harness_walk_to(harness, client, 30);
    harness_walk_to(harness, rival, 39);
    fake_network_set_path(client->transport,
                          (struct fake_path){.round_trip_ms = row == CLOSE ? 0 : 120});
    harness_run(harness, 3 * SECOND_TICKS);

    uint32_t seen = room_of(harness)->tick;
    client->intent.view_tick = seen + (row == FAR_AND_IN_THE_FUTURE ? TRAIL_TICKS : 0);
    client_steer(rival, 1, 0);
    uint32_t next_input_runs =
        client->snapshot_tick + client->sequence + 1 - client->input_sequence;
    harness_run(harness, seen + 6 - next_input_runs);
    const struct client_action *swing = client_act(client, ACTION_BAT, 0);
    RUN_UNTIL(harness, swing->result_count > 0);
    ck_assert_uint_eq(swing->first_tick, seen + 6);
    ck_assert_int_eq(swing->outcome, row == FAR ? OUTCOME_DONE : OUTCOME_MISSED);
    harness_stop(harness);
}
