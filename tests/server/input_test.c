#include "tests/support/harness.h"

/* How many inputs the client has made that the server has not yet reported using. */
static int delay_ticks(const struct client *client) {
    return (int)client->sequence - (int)client->input_sequence;
}

/* Runs, and requires that no tick moves the client more than a step. Returns the studs gained. */
static double run_in_steps(struct harness *harness, struct client *client, uint32_t ticks) {
    double start_x = client->body.position.x;
    for (; ticks > 0; ticks--) {
        double x = client->body.position.x;
        uint32_t tick = client->snapshot_tick;
        harness_run(harness, 1);
        ck_assert_double_le(fabs(client->body.position.x - x), client->snapshot_tick - tick);
    }
    return client->body.position.x - start_x;
}

static struct client *join_and_walk(struct harness *harness) {
    struct client *client = harness_join(harness, PLAYER(0));
    client_steer(client, 1, 0);
    harness_run(harness, 5);
    return client;
}

static void set_round_trip(struct client *client, uint32_t round_trip_ms) {
    fake_network_set_path(client->transport, (struct fake_path){.round_trip_ms = round_trip_ms});
}

TEST(each_input_is_one_step_however_long_its_direction) {
    struct harness *harness = START(NULL);
    struct client *client = join_and_walk(harness);
    client_steer(client, DIRECTION_MAX, 0);
    ck_assert_double_eq(run_in_steps(harness, client, 100), 100);
    ck_assert_int_eq(delay_ticks(client), 0);
    client->intent.throttle = THROTTLE_FULL / 2;
    ck_assert_double_eq(run_in_steps(harness, client, 100), 50);
    harness_stop(harness);
}

TEST_EACH(flooding_gains_no_distance_and_leaves_no_delay, 5) {
    struct harness *harness = START(NULL);
    struct client *client = join_and_walk(harness);
    for (int tick = 0; tick < 100; tick++) {
        for (int extra = 0; extra <= row; extra++)
            client_send_tick(client);
        ck_assert_double_eq(run_in_steps(harness, client, 1), 1);
    }
    client_steer(client, 0, 0);
    harness_run(harness, 2 * SECOND_TICKS);
    ck_assert_int_eq(delay_ticks(client), 0);
    harness_stop(harness);
}

/* Extra inputs in a hundred ticks. */
static const uint32_t haste_percents[] = {1, 5, 25, 100, 400};

TEST_EACH(half_a_minute_of_sending_too_fast_ends_with_the_delay_it_began_with,
          COUNT_OF(haste_percents)) {
    struct harness *harness = START(NULL);
    struct client *client = join_and_walk(harness);
    client->intent.throttle = THROTTLE_FULL / 2;
    harness_run(harness, 1);
    ck_assert_int_eq(delay_ticks(client), 0);
    for (uint32_t tick = 0, extras = 0; tick < 30 * SECOND_TICKS; tick++) {
        for (; extras * 100 < tick * haste_percents[row]; extras++)
            client_send_tick(client);
        ck_assert_double_eq(run_in_steps(harness, client, 1), 0.5);
        if (tick >= 25 * SECOND_TICKS)
            ck_assert_int_eq(delay_ticks(client), 0);
    }
    harness_stop(harness);
}

static const uint32_t saved_ticks[] = {3, 7, 12, 20, 100};

TEST_EACH(saving_inputs_up_gains_no_distance_and_leaves_little_delay, COUNT_OF(saved_ticks)) {
    struct harness *harness = START(NULL);
    struct client *client = join_and_walk(harness);
    client->is_paused = true;
    run_in_steps(harness, client, saved_ticks[row]);
    client->is_paused = false;
    for (uint32_t i = 0; i < saved_ticks[row]; i++)
        client_send_tick(client);
    run_in_steps(harness, client, 3 * SECOND_TICKS);

    /* What is kept in hand against another such gap goes once the link has been calm. */
    client_steer(client, 0, 0);
    harness_run(harness, SECOND_TICKS);
    ck_assert_int_le(delay_ticks(client), 2);
    harness_run(harness, 35 * SECOND_TICKS);
    ck_assert_int_eq(delay_ticks(client), 0);
    harness_stop(harness);
}

TEST(a_lost_packet_costs_no_step) {
    struct harness *harness = START(NULL);
    struct client *client = join_and_walk(harness);
    client->is_muted = true;
    ck_assert_double_eq(run_in_steps(harness, client, 2), 2);
    client->is_muted = false;
    ck_assert_double_eq(run_in_steps(harness, client, 10), 10);
    ck_assert_int_eq(delay_ticks(client), 0);
    harness_stop(harness);
}

TEST(a_player_who_is_not_heard_soon_stands_still) {
    struct harness *harness = START(NULL);
    struct client *client = join_and_walk(harness);
    client->is_muted = true;
    ck_assert_double_eq(run_in_steps(harness, client, SECOND_TICKS), 6);
    harness_stop(harness);
}

TEST(a_late_input_loses_its_movement_but_keeps_its_action) {
    struct harness *harness = START(NULL);
    struct client *client = join_and_walk(harness);
    client->is_muted = true;
    client_steer(client, 0, 1);
    const struct client_action *swing = client_act(client, ACTION_BAT, 0);
    harness_run(harness, 2);
    client->is_muted = false;
    client_steer(client, 1, 0);
    harness_run(harness, 5);

    ck_assert_double_eq(client->body.position.z, 0);
    ck_assert_uint_eq(swing->result_count, 1);
    ck_assert_int_eq(swing->outcome, OUTCOME_MISSED);
    harness_stop(harness);
}

TEST_EACH(actions_are_done_once_and_in_order_on_a_poor_path, 4) {
    struct harness *harness = START_SEEDED(row, NULL);
    struct client *client = harness_join(harness, PLAYER(.path = POOR_PATH));
    for (int burst = 0; burst < 20; burst++) {
        for (int i = 0; i < burst; i++)
            client_act(client, ACTION_DROP_EGG, 0);
        harness_run(harness, 3);
    }
    const struct client_action *unknown = client_act(client, ACTION_KIND_COUNT, 0);
    RUN_UNTIL(harness, unknown->result_count > 0);
    harness_run(harness, SECOND_TICKS);

    ck_assert_int_eq(unknown->outcome, OUTCOME_UNKNOWN_ACTION);
    for (const struct client_action *action = client->actions; action < unknown; action++) {
        ck_assert_uint_eq(action->result_count, 1);
        ck_assert_int_eq(action->outcome, OUTCOME_NOT_CARRYING);
        ck_assert_uint_le(action->first_tick, action[1].first_tick);
    }
    harness_stop(harness);
}

TEST(the_queue_follows_latency_up_and_back_down) {
    struct harness *harness = START(NULL);
    struct client *client = join_and_walk(harness);
    set_round_trip(client, 600);
    run_in_steps(harness, client, 3 * SECOND_TICKS);
    uint64_t applied = harness_stats(harness).play.inputs_applied;
    ck_assert_double_eq(run_in_steps(harness, client, SECOND_TICKS), SECOND_TICKS);
    ck_assert_uint_eq(harness_stats(harness).play.inputs_applied - applied, SECOND_TICKS);

    set_round_trip(client, 0);
    run_in_steps(harness, client, 3 * SECOND_TICKS);
    ck_assert_int_le(delay_ticks(client), 4);
    harness_stop(harness);
}

TEST_EACH(on_a_poor_path_nearly_every_tick_has_the_players_own_input, 4) {
    struct harness *harness = START_SEEDED(row, NULL);
    struct client *client = harness_join(harness, PLAYER(.path = POOR_PATH));
    harness_run(harness, 5 * SECOND_TICKS);
    uint64_t applied = harness_stats(harness).play.inputs_applied;
    client_steer(client, 1, 0);
    run_in_steps(harness, client, 500);
    ck_assert_uint_ge(harness_stats(harness).play.inputs_applied - applied, 485);
    ck_assert_int_le(delay_ticks(client), 12);
    harness_stop(harness);
}

/* ---- Running as the hold ends */

static struct client *thief_at_the_edge_of_reach(struct harness *harness) {
    struct client *thief = harness_join(harness, PLAYER(0));
    harness_walk_to(harness, thief, BIG_NEST_X - 17.9);
    return thief;
}

static const struct client_action *begin_take(struct client *thief) {
    return client_act(thief, ACTION_TAKE_EGG, thief->view.eggs[BIG_NEST].id);
}

/* The thief goes by its own count of inputs, and does not wait for the result. */
static enum outcome run_after(struct harness *harness, struct client *thief,
                              const struct client_action *take, uint32_t hold_ticks) {
    RUN_UNTIL(harness, thief->sequence + 1 == take->sent.sequence + hold_ticks);
    client_steer(thief, -1, 0);
    RUN_UNTIL(harness, take->result_count == 2);
    return take->outcome;
}

TEST_EACH(a_thief_may_run_as_the_hold_ends_but_not_a_tick_sooner, 2) {
    struct harness *harness = START(NULL);
    struct client *thief = thief_at_the_edge_of_reach(harness);
    enum outcome outcome = run_after(harness, thief, begin_take(thief), SECOND_TICKS - row);
    ck_assert_int_eq(outcome, row ? OUTCOME_TOO_FAR : OUTCOME_DONE);
    ck_assert_double_eq_tol(thief->body.position.x, BIG_NEST_X - 17.9 - 1 - row, 0.01);
    harness_stop(harness);
}

TEST(a_thief_who_runs_as_the_hold_ends_gets_the_egg_under_jitter_and_loss) {
    for (uint32_t seed = 0; seed < 100; seed++) {
        struct harness *harness = START_SEEDED(seed, NULL);
        struct client *thief = thief_at_the_edge_of_reach(harness);
        fake_network_set_path(thief->transport, (struct fake_path){.round_trip_ms = 150,
                                                                   .jitter_ms = 20 + seed,
                                                                   .loss_percent = seed % 30});
        harness_run(harness, seed);
        enum outcome outcome = run_after(harness, thief, begin_take(thief), SECOND_TICKS);
        ck_assert_msg(outcome == OUTCOME_DONE, "seed %u: %s", seed, outcome_text(outcome));
        harness_stop(harness);
    }
}

/* The queue sheds what it has in hand, which must not bring the run forward. */
TEST_EACH(a_thief_gets_the_egg_though_latency_falls_around_the_hold, 3) {
    for (uint32_t lead_ticks = 0; lead_ticks < 3 * SECOND_TICKS; lead_ticks += 2) {
        struct harness *harness = START(NULL);
        struct client *thief = thief_at_the_edge_of_reach(harness);
        set_round_trip(thief, 300 * ((uint32_t)row + 1));
        harness_run(harness, 3 * SECOND_TICKS);
        set_round_trip(thief, 0);
        harness_run(harness, lead_ticks);
        enum outcome outcome = run_after(harness, thief, begin_take(thief), SECOND_TICKS);
        ck_assert_msg(outcome == OUTCOME_DONE, "lead %u: %s", lead_ticks, outcome_text(outcome));
        harness_stop(harness);
    }
}

TEST_EACH(a_thief_gets_the_egg_though_the_link_stalls_as_the_hold_begins, 10) {
    struct harness *harness = START(NULL);
    struct client *thief = thief_at_the_edge_of_reach(harness);
    const struct client_action *take = begin_take(thief);
    thief->is_muted = true;
    harness_run(harness, 3 * (uint32_t)row);
    thief->is_muted = false;
    ck_assert_int_eq(run_after(harness, thief, take, SECOND_TICKS), OUTCOME_DONE);
    harness_stop(harness);
}

static uint32_t snapshots_in_a_second(struct harness *harness, const struct client *client) {
    uint32_t before = client->snapshot_count;
    harness_run(harness, SECOND_TICKS);
    return client->snapshot_count - before;
}

TEST(a_rest_is_granted_only_in_the_safe_zone) {
    struct harness *harness = START(NULL);
    struct client *client = harness_join(harness, PLAYER(.sparse_snapshots = true));
    client->claims_rest = true;
    harness_run(harness, SECOND_TICKS);
    ck_assert_uint_eq(snapshots_in_a_second(harness, client), 10);

    client_steer(client, 1, 0);
    RUN_UNTIL(harness, client->body.position.x > SMALL_NEST_X);
    client_steer(client, 0, 0);
    harness_run(harness, SECOND_TICKS);
    ck_assert_uint_eq(snapshots_in_a_second(harness, client), 15);
    harness_stop(harness);
}

TEST(somebody_who_claims_to_rest_while_running_does_not_run_on_without_inputs) {
    struct harness *harness = START(NULL);
    struct client *client = harness_join(harness, PLAYER(.sparse_snapshots = true));
    client->claims_rest = true;
    client_steer(client, 1, 0);
    harness_run(harness, 3);
    client->is_paused = true;
    harness_run(harness, SECOND_TICKS);
    ck_assert_double_eq(client->body.position.x, SPAWN_X + 3 + 6); /* six guesses, as ever */
    harness_stop(harness);
}
