#include "server/game/rng.h"
#include "tests/support/harness.h"

#define CROWDED "server.room_size=64", "limits.snapshot_bytes=128"
enum { CROWDED_BUDGET_BYTES = 128, GUARDIAN_SLOT_IN_CROWD = ROOM_SIZE_MAX };

static void join_many(struct harness *harness, uint32_t count, struct join_options options) {
    for (uint32_t i = 0; i < count; i++)
        harness_join(harness, options);
}

/* Each client's own body is exact, and so is the truth that the others should have of it. */
static void expect_seen(const struct client *viewer, const struct client *other) {
    struct pose pose = client_pose(viewer, client_seat(other));
    ck_assert_uint_eq(pose.entity, other->welcome->you);
    ck_assert_int_eq(pose.x, pose_from_studs(other->body.position.x));
    ck_assert_int_eq(pose.z, pose_from_studs(other->body.position.z));
}

static void expect_all_seen(const struct harness *harness, const struct client *viewer) {
    for (uint32_t i = 0; i < harness->client_count; i++)
        if (harness->clients[i] != viewer && harness->clients[i]->is_open)
            expect_seen(viewer, harness->clients[i]);
}

/* One tick in which the clients from `first` on shuffle to and fro. */
static void shuffle(struct harness *harness, uint32_t first) {
    for (uint32_t i = first; i < harness->client_count; i++)
        client_steer(harness->clients[i], 0, harness->tick / 4 % 2 ? 1 : -1);
    harness_run(harness, 1);
}

static void stand(struct harness *harness, uint32_t ticks) {
    for (uint32_t i = 0; i < harness->client_count; i++)
        client_steer(harness->clients[i], 0, 0);
    harness_run(harness, ticks);
}

static uint32_t stalest_ticks(const struct client *viewer, uint32_t first_slot, uint32_t end_slot) {
    uint32_t stalest = 0;
    for (uint32_t slot = first_slot; slot < end_slot; slot++)
        if (viewer->snapshot_tick - viewer->slots[slot].newest_tick > stalest)
            stalest = viewer->snapshot_tick - viewer->slots[slot].newest_tick;
    return stalest;
}

TEST_EACH(snapshots_come_to_the_truth_under_heavy_loss, 4) {
    struct harness *harness = START_SEEDED(row, "movement.base_walk_speed=150");
    struct fake_path path = {.round_trip_ms = 150, .jitter_ms = 80, .loss_percent = 30};
    join_many(harness, 6, PLAYER(.path = path));
    struct rng rng = {(uint64_t)row};
    for (int turn = 0; turn < 40; turn++) {
        for (uint32_t i = 0; i < harness->client_count; i++)
            client_steer(harness->clients[i], (int)rng_below(&rng, 5) - 3 + (int)i / 2,
                         (int)rng_below(&rng, 5) - 2);
        harness_run(harness, 10);
    }
    stand(harness, 5 * SECOND_TICKS);
    for (uint32_t i = 0; i < harness->client_count; i++) {
        expect_all_seen(harness, harness->clients[i]);
        ck_assert_uint_gt(harness->clients[i]->delta_record_count, 0);
    }
    harness_stop(harness);
}

TEST(a_gap_longer_than_the_history_is_recovered_from) {
    struct harness *harness = START(NULL);
    struct client *viewer = harness_join(harness, PLAYER(0));
    struct client *walker = harness_join(harness, PLAYER(0));
    client_steer(walker, 1, 0);
    harness_run(harness, 5);
    fake_network_set_path(viewer->transport, (struct fake_path){.loss_percent = 100});
    harness_run(harness, 2 * SNAPSHOT_HISTORY_TICKS);
    fake_network_set_path(viewer->transport, (struct fake_path){0});
    harness_run(harness, 1);
    expect_seen(viewer, walker);
    harness_stop(harness);
}

TEST(what_stands_still_is_not_sent_and_what_is_far_is_sent_less) {
    struct harness *harness = START(NULL);
    struct client *viewer = harness_join(harness, PLAYER(0));
    struct client *walker = harness_join(harness, PLAYER(0));
    const struct {
        int x;
        uint32_t records;
    } places[] = {{100, 60}, {300, 20}, {600, 6}};

    for (size_t i = 0; i < COUNT_OF(places); i++) {
        harness_walk_to(harness, walker, places[i].x);
        harness_run(harness, SECOND_TICKS);
        viewer->record_count = 0;
        harness_run(harness, SECOND_TICKS);
        ck_assert_uint_eq(viewer->record_count, 0);
        for (int tick = 0; tick < 60; tick++)
            shuffle(harness, 1);
        ck_assert_uint_eq(viewer->record_count, places[i].records);
    }
    harness_stop(harness);
}

TEST(a_client_that_asks_for_absolute_values_gets_no_deltas) {
    struct harness *harness = START(NULL);
    struct client *absolute = harness_join(harness, PLAYER(.absolute_snapshots = true));
    struct client *usual = harness_join(harness, PLAYER(0));
    for (int tick = 0; tick < SECOND_TICKS; tick++)
        shuffle(harness, 0);
    expect_seen(absolute, usual);
    ck_assert_uint_eq(absolute->delta_record_count, 0);
    ck_assert_uint_gt(usual->delta_record_count, 0);
    harness_stop(harness);
}

TEST_EACH(a_leaver_is_removed_and_the_next_in_that_seat_is_somebody_new, 4) {
    struct harness *harness = START_SEEDED(row, NULL);
    struct client *viewer = harness_join(harness, PLAYER(.path = POOR_PATH));
    struct client *leaver = harness_join(harness, PLAYER(0));
    harness_walk_to(harness, leaver, 30);
    harness_leave(harness, leaver);
    /* Otherwise the seat is filled again before the viewer has heard that it was empty. */
    if (row % 2)
        RUN_UNTIL(harness, client_pose(viewer, client_seat(leaver)).entity == 0);

    struct client *next = harness_join(harness, PLAYER(0));
    ck_assert_uint_eq(client_seat(next), client_seat(leaver));
    ck_assert_uint_ne(next->welcome->you, leaver->welcome->you);
    harness_run(harness, SECOND_TICKS);
    expect_seen(viewer, next);
    expect_seen(next, viewer);
    harness_stop(harness);
}

TEST(a_snapshot_keeps_within_a_narrow_paths_datagram) {
    struct harness *harness = START(NULL);
    struct client *viewer = harness_join(harness, PLAYER(.path = {.unreliable_max_bytes = 130}));
    viewer->never_acknowledges = true;
    join_many(harness, 15, PLAYER(0));
    for (int tick = 0; tick < SECOND_TICKS; tick++)
        shuffle(harness, 1);
    ck_assert_uint_eq(viewer->snapshot_tick, harness->clients[1]->snapshot_tick);
    harness_stop(harness);
}

TEST(a_crowd_on_one_spot_keeps_to_the_budget_and_nobody_is_starved) {
    struct harness *harness = START(CROWDED);
    join_many(harness, ROOM_SIZE_MAX, PLAYER(0));
    struct client *viewer = harness->clients[0];
    for (int tick = 0; tick < 4 * SECOND_TICKS; tick++) {
        shuffle(harness, 0);
        if (tick > SECOND_TICKS)
            ck_assert_uint_lt(stalest_ticks(viewer, 1, ROOM_SIZE_MAX), 15);
    }
    stand(harness, SECOND_TICKS);
    expect_all_seen(harness, viewer);
    for (uint32_t i = 0; i < harness->client_count; i++)
        ck_assert_uint_le(harness->clients[i]->largest_snapshot_bytes, CROWDED_BUDGET_BYTES);
    harness_stop(harness);
}

TEST(the_chaser_is_in_every_snapshot_even_as_a_crowd_leaves) {
    struct harness *harness = START(CROWDED);
    join_many(harness, ROOM_SIZE_MAX, PLAYER(0));
    struct client *thief = harness->clients[0];
    harness_walk_to(harness, thief, BIG_NEST_X - 17);
    ck_assert_int_eq(harness_take(harness, thief, BIG_NEST), OUTCOME_DONE);
    RUN_UNTIL(harness, client_self(thief)->chased_by != 0);

    for (int tick = 0; tick < SECOND_TICKS; tick++) {
        for (uint32_t i = 1; tick == 15 && i < ROOM_SIZE_MAX; i++)
            client_send_leave(harness->clients[i]);
        shuffle(harness, 1);
        ck_assert_uint_eq(thief->slots[GUARDIAN_SLOT_IN_CROWD].newest_tick, thief->snapshot_tick);
    }
    ck_assert_uint_eq(client_pose(thief, GUARDIAN_SLOT_IN_CROWD).entity,
                      client_self(thief)->chased_by);
    harness_stop(harness);
}

TEST(empty_seats_do_not_crowd_out_players_for_a_client_that_never_acknowledges) {
    struct harness *harness = START(CROWDED);
    struct client *viewer = harness_join(harness, PLAYER(.absolute_snapshots = true));
    viewer->never_acknowledges = true;
    join_many(harness, 40, PLAYER(0));
    struct client *walker = harness_join(harness, PLAYER(0));
    for (uint32_t i = 1; i <= 40; i++)
        harness_leave(harness, harness->clients[i]);

    harness_walk_to(harness, walker, 10);
    harness_run(harness, SECOND_TICKS);
    expect_seen(viewer, walker);
    for (uint32_t slot = 1; slot <= 40; slot++)
        ck_assert_uint_eq(client_pose(viewer, slot).entity, 0);
    harness_stop(harness);
}
