/* A client that has been told of a mod's effect predicts it exactly, to its end. The effects are
 * put straight into the server's room, so these need no mod. */
#include "client/map_terrain.h"
#include "server/game/rules.h"
#include "tests/client/device.h"

enum { KEPT = 64 };

static const struct fake_path paths[] = {{.round_trip_ms = 70}, {.round_trip_ms = 400}};

static struct room *server_side(void) {
    return (struct room *)newest_room(fixture.server);
}

static struct device *start(const char *const *settings) {
    test_server_start(&fixture, settings);
    return device_join((struct nest_options){.plain = true});
}

static void settle_on(struct device *device, struct fake_path path) {
    device->input = (struct nest_input){0};
    fake_network_set_path(device->tap->inner, path);
    play_seconds(5);
}

static void change_speed(uint32_t entity, uint32_t thousandths, uint32_t ticks) {
    effect_apply(server_side(),
                 (struct effect){EFFECT_SPEED, entity, ticks, .speed_thousandths = thousandths});
}

/* Plays on, and compares each step as it was first predicted with what the server made of it. */
static void expect_no_correction(struct device *device, uint32_t ticks) {
    struct nest_point predicted[KEPT];
    uint32_t first = self_of(device).sequence + 1, compared = 0;
    for (uint32_t i = 0; i < ticks; i++) {
        play_tick();
        struct nest_self self = self_of(device);
        predicted[self.sequence % KEPT] = self.position;
        if (self.server_sequence < first)
            continue;
        struct nest_point was = predicted[self.server_sequence % KEPT];
        ck_assert_msg(was.x == self.server_position.x && was.z == self.server_position.z,
                      "step %u was predicted at z = %g, not %g", i, was.z, self.server_position.z);
        compared++;
    }
    ck_assert_uint_gt(compared, ticks / 2);
}

TEST_EACH(changes_of_our_speed_need_no_correction_once_they_are_known, COUNT_OF(paths)) {
    struct device *device = start(OVERRIDES("creatures.enabled=false", "player.starting_speed=1e9",
                                            "movement.max_walk_speed=40"));
    settle_on(device, paths[row]);
    device->input = (struct nest_input){.move_z = 1, .throttle = 0.02};
    play_seconds(4);
    change_speed(self_of(device).entity, 5000, 2 * TEST_TICK_RATE);
    change_speed(self_of(device).entity, 500, 4 * TEST_TICK_RATE);
    PLAY_UNTIL(self_of(device).speed == 100);

    double seconds = nest_client_view(device->client, fixture.now_ms)->speed_seconds;
    ck_assert_double_eq_tol(seconds, 2 - paths[row].round_trip_ms / 1000.0, 0.15);
    expect_no_correction(device, 5 * TEST_TICK_RATE);
    ck_assert_double_eq(self_of(device).speed, 40);
    ck_assert_double_eq(nest_client_view(device->client, fixture.now_ms)->speed_seconds, 0);
    devices_finish();
}

/* Whichever tick of the rest it comes on. */
TEST_EACH(a_resting_player_hears_of_an_effect_on_its_first_tick, 3 * 3) {
    struct device *device = start(OVERRIDES("creatures.enabled=false"));
    settle_on(device, (struct fake_path){0});
    play_seconds((double)(row % 3) / TEST_TICK_RATE);
    effect_apply(server_side(), (struct effect){(enum effect_kind)(row / 3), self_of(device).entity,
                                                TEST_TICK_RATE, 2000, .throw_z = GRID_PER_STUD});
    uint32_t tick = server_side()->tick + 1;
    PLAY_UNTIL(self_of(device).server_tick >= tick);
    ck_assert_uint_eq(self_of(device).server_tick, tick);
    devices_finish();
}

TEST(the_longest_throw_is_followed_exactly) {
    struct device *device = start(OVERRIDES("creatures.enabled=false"));
    settle_on(device, paths[0]);
    device->input = (struct nest_input){.move_z = 1, .throttle = 0.02};
    play_seconds(4);
    struct nest_point from = self_of(device).position;
    effect_apply(server_side(),
                 (struct effect){EFFECT_THROW, self_of(device).entity, .throw_x = INT32_MAX});
    PLAY_UNTIL(self_of(device).position.x != from.x);
    expect_no_correction(device, TEST_TICK_RATE);
    ck_assert_double_gt(self_of(device).position.x, from.x + 50);
    devices_finish();
}

/* ---- Pursuers */

/* The thief stands a long way ahead of the guardian, which has just set off. */
static struct guardian *start_chase(struct device **device, struct fake_path path) {
    *device = start(OVERRIDES("creatures.enabled=false", "player.starting_speed=100000",
                              "guardian.awake_delay=30", "guardian.catch_distance=0"));
    take_egg(*device, true);
    struct player *thief = room_player(server_side(), self_of(*device).entity);
    PLAY_UNTIL((head_for(*device, (*device)->start), thief->body.position.x < 20));
    settle_on(*device, path);
    PLAY_UNTIL(player_of(*device)->chaser != 0);
    return &server_side()->guardians[entity_index(thief->chased_by)];
}

TEST_EACH(a_change_of_our_guardians_speed_is_predicted_to_its_end, COUNT_OF(paths)) {
    struct device *device;
    struct guardian *guardian = start_chase(&device, paths[row]);
    change_speed(guardian->id, 100, 2 * TEST_TICK_RATE);
    play_seconds(0.5);

    struct nest_body predicted[KEPT] = {0};
    uint32_t compared = 0;
    while (server_side()->tick < guardian->speed_changes.down.until + TEST_TICK_RATE / 3) {
        struct nest_body chaser;
        ck_assert(nest_client_chaser(device->client, &chaser));
        predicted[chaser.tick % KEPT] = chaser;
        play_tick();
        const struct nest_body *was = &predicted[server_side()->tick % KEPT];
        if (was->tick != server_side()->tick)
            continue;
        ck_assert_double_le(vec2_distance(vec2_from_point(was->position), guardian->body.position),
                            0.1);
        compared++;
    }
    ck_assert_uint_gt(compared, TEST_TICK_RATE);
    devices_finish();
}

TEST(a_guardian_that_has_lost_sight_is_no_chaser_until_it_looks_again) {
    struct device *device;
    struct guardian *guardian = start_chase(&device, paths[0]);
    play_seconds(1);
    ck_assert_ptr_nonnull(nest_client_view(device->client, fixture.now_ms)->chaser);

    /* The events of this are dropped, so the snapshots alone must say it. */
    effect_apply(server_side(),
                 (struct effect){EFFECT_LOSE_SIGHT, guardian->id, .ticks = 10 * TEST_TICK_RATE});
    play_seconds(0.2);
    for (; guardian->state != GUARDIAN_CHASING && guardian->alarm.tick > server_side()->tick + 9;
         play_tick())
        ck_assert_ptr_null(nest_client_view(device->client, fixture.now_ms)->chaser);
    PLAY_UNTIL(nest_client_view(device->client, fixture.now_ms)->chaser);
    devices_finish();
}
