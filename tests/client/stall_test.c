/* Deadlines count only the time for which the client runs, and leave room for a slow link. */
#include "tests/client/device.h"

static void stall(double seconds) {
    for (int tick = 0; tick < seconds * TEST_TICK_RATE; tick++)
        test_server_tick(&fixture);
}

static const double stalls_seconds[] = {3, 6, 60};

/* At each tick of a join, which takes about twelve. */
TEST_EACH(a_first_join_survives_a_stall_at_any_moment, 14 * COUNT_OF(stalls_seconds)) {
    test_server_start(&fixture, OVERRIDES("limits.join_seconds=2"));
    struct device *device = device_connect((struct nest_options){0});
    for (size_t tick = 0; tick < row / COUNT_OF(stalls_seconds); tick++)
        play_tick();
    stall(stalls_seconds[row % COUNT_OF(stalls_seconds)]);
    play_seconds(5);
    ck_assert_uint_eq(status_of(device).state, NEST_PLAYING);
    devices_finish();
}

TEST(a_stall_does_not_use_up_the_time_for_reconnecting) {
    test_server_start(&fixture, OVERRIDES("server.grace_seconds=1"));
    struct device *device = device_join((struct nest_options){0});
    set_cut(device, true);
    await(device, NEST_EVENT_RECONNECTING);
    stall(60);
    set_cut(device, false);
    await(device, NEST_EVENT_JOINED);
    devices_finish();
}

TEST(a_link_that_is_too_slow_for_the_first_try_gets_longer_ones) {
    test_server_start(&fixture, OVERRIDES(NULL));
    struct device *device = device_join((struct nest_options){0});
    fake_network_set_path(device->tap->inner, (struct fake_path){.round_trip_ms = 2500});
    nc_reconnect_cut_link(device->client);
    ck_assert_uint_eq(await(device, NEST_EVENT_JOINED).change, NEST_ARRIVED_RESUMED);
    play_seconds(20);
    ck_assert(status_of(device).state == NEST_PLAYING && status_of(device).reconnects == 1);
    devices_finish();
}
