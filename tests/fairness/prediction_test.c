#include <math.h>

#include "tests/client/device.h"
#include "tests/fairness/trial.h"

static struct device *join_on(struct fake_path path, const char *speed) {
    test_server_start(&fixture, OVERRIDES(speed));
    struct device *device = device_connect((struct nest_options){.plain = true});
    fake_network_set_path(device->tap->inner, path);
    PLAY_UNTIL(status_of(device).snapshots > 0);
    return device;
}

/* Plays a tick, and returns how far its snapshots moved the predicted position. */
static double correction_studs(struct device *device) {
    struct nest_point before = self_of(device).position;
    uint64_t now_ms = test_server_tick(&fixture);
    nest_socket_receive(device->socket, now_ms);
    struct nest_point after = self_of(device).position;
    for (struct nest_event event; nest_client_next_event(device->client, &event);)
        continue;
    nest_client_send_input(device->client, &device->input);
    nest_socket_flush(device->socket, now_ms);
    return hypot(after.x - before.x, after.z - before.z);
}

/* Turns sharply on every tick and never stands, so that every guess is wrong. */
static uint32_t corrections_in_circles(struct device *device, uint32_t ticks, double over_studs) {
    uint32_t count = 0;
    for (uint32_t tick = 0; tick < ticks; tick++) {
        device->input =
            (struct nest_input){.move_x = cos(tick), .move_z = sin(tick), .throttle = 1};
        count += correction_studs(device) > over_studs;
    }
    return count;
}

static uint32_t inputs_in_flight(const struct device *device) {
    return self_of(device).sequence - self_of(device).server_sequence;
}

TEST_EACH(on_a_steady_link_of_any_length_there_is_nothing_to_correct, 4) {
    struct device *device = join_on((struct fake_path){.round_trip_ms = 100 * (uint32_t)row},
                                    "player.starting_speed=1000000000");
    play_seconds(1);
    ck_assert_uint_eq(corrections_in_circles(device, 600, 0), 0);
    devices_finish();
}

TEST(on_a_poor_link_a_player_who_never_stands_or_runs_straight_is_seldom_corrected) {
    struct device *device = join_on(POOR_PATH, "player.starting_speed=1000000000");
    ck_assert_uint_lt(corrections_in_circles(device, 3000, 0.5), 30);
    devices_finish();
}

TEST(the_queue_grows_under_jitter_and_drains_afterwards) {
    struct fake_path path = {.round_trip_ms = 150};
    test_server_start(&fixture, OVERRIDES(NULL));
    struct device *device = device_connect((struct nest_options){.plain = true});
    nest_socket_use_abi(device->socket, 0); /* for a snapshot every tick */
    fake_network_set_path(device->tap->inner, path);
    play_seconds(4);
    uint32_t calm = inputs_in_flight(device);

    fake_network_set_path(device->tap->inner,
                          (struct fake_path){.round_trip_ms = 150, .jitter_ms = 120});
    play_seconds(10);
    fake_network_set_path(device->tap->inner, path);
    play_seconds(1);
    ck_assert_uint_gt(inputs_in_flight(device), calm);
    play_seconds(25);
    ck_assert_uint_eq(inputs_in_flight(device), calm);
    devices_finish();
}

/* Walk speed rises fastest for a new player, and the client hears of each rise a round trip late.
 */
TEST(gaining_speed_on_the_treadmill_costs_only_small_corrections) {
    struct device *device = join_on((struct fake_path){.round_trip_ms = 150}, NULL);
    struct nest_box treadmill = nest_client_map(device->client)->treadmill;
    walk_to(device, (struct nest_point){(treadmill.min.x + treadmill.max.x) / 2,
                                        (treadmill.min.z + treadmill.max.z) / 2});
    double speed = self_of(device).speed;
    ck_assert_uint_eq(corrections_in_circles(device, 60 * TEST_TICK_RATE, 0.1), 0);
    ck_assert_double_gt(self_of(device).speed, speed + 2);
    devices_finish();
}
