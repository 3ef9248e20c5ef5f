/* Sparse snapshots and rests: fewer datagrams while there is nothing to say, and never in a chase.
 */
#include "tests/client/device.h"

static struct device *join(void) {
    return device_join((struct nest_options){.plain = true});
}

static struct device *start(void) {
    test_server_start(&fixture,
                      OVERRIDES("creatures.enabled=false", "player.starting_speed=100000"));
    return join();
}

struct rates {
    double down_hz, up_hz;
};

static struct rates measure(struct device *device, double seconds) {
    uint64_t snapshots = status_of(device).snapshots;
    size_t sent = device->tap->sent.count;
    play_seconds(seconds);
    return (struct rates){(double)(status_of(device).snapshots - snapshots) / seconds,
                          (double)(device->tap->sent.count - sent) / seconds};
}

static void expect_rates(struct device *device, double down_hz, double up_hz) {
    struct rates rates = measure(device, 2);
    ck_assert_double_eq_tol(rates.down_hz, down_hz, 1.1);
    ck_assert_double_eq_tol(rates.up_hz, up_hz, 1.1);
}

TEST(alone_a_player_gets_every_other_snapshot_and_at_rest_every_third_and_sends_as_few) {
    struct device *device = start();
    play_seconds(0.5);
    expect_rates(device, 15, 30);
    play_seconds(1);
    expect_rates(device, 10, 10);
    ck_assert_uint_eq(status_of(device).snapshots + nc_client_skipped_ticks(device->client),
                      self_of(device).server_tick);
    devices_finish();
}

TEST(a_program_that_has_named_no_abi_gets_every_snapshot) {
    test_server_start(&fixture, OVERRIDES(NULL));
    struct device *device = device_connect((struct nest_options){0});
    nest_socket_use_abi(device->socket, 0);
    play_seconds(5);
    expect_rates(device, 30, 30);
    devices_finish();
}

TEST(somebody_moving_close_by_brings_every_snapshot) {
    struct device *device = start(), *other = join();
    walk_to(other, self_of(device).position);
    device->input = (struct nest_input){.move_z = 1, .throttle = 0.01};
    other->input = (struct nest_input){.move_z = 1, .throttle = 0.1};
    play_seconds(0.5);
    expect_rates(device, 30, 30);
    devices_finish();
}

TEST(a_thief_gets_every_snapshot_from_the_hold_to_the_safe_zone) {
    struct device *device = start();
    uint32_t egg = walk_to_egg(device, false);
    play_seconds(1);
    nest_client_act(device->client, NEST_ACTION_TAKE_EGG, egg);
    await(device, NEST_EVENT_RESULT);
    play_tick();
    uint64_t skipped = nc_client_skipped_ticks(device->client);
    PLAY_UNTIL(player_of(device)->carrying);
    PLAY_UNTIL((head_for(device, device->start), !player_of(device)->carrying));
    ck_assert(device->deliveries == 1 && nc_client_skipped_ticks(device->client) == skipped);
    devices_finish();
}

TEST(a_link_that_loses_gets_every_snapshot_until_it_has_mended) {
    struct device *device = start();
    play_seconds(5);
    fake_network_set_path(device->tap->inner,
                          (struct fake_path){.round_trip_ms = 100, .loss_percent = 5});
    play_seconds(8);
    uint64_t skipped = nc_client_skipped_ticks(device->client);
    play_seconds(10);
    ck_assert_uint_eq(nc_client_skipped_ticks(device->client), skipped);
    fake_network_set_path(device->tap->inner, usual_path);
    play_seconds(11);
    expect_rates(device, 10, 10);
    devices_finish();
}

/* Whichever tick of the rest it ends on. */
TEST_EACH(the_first_step_after_a_rest_is_as_prompt_and_as_exact_as_any, 4) {
    struct device *device = start();
    device->input = (struct nest_input){.move_z = 1, .throttle = 0.2};
    play_seconds(2);
    uint32_t usual_lead = self_of(device).sequence - self_of(device).server_sequence;
    device->input = (struct nest_input){0};
    play_seconds(5 + (double)row / TEST_TICK_RATE);

    device->input = (struct nest_input){.move_z = -1, .throttle = 0.2};
    play_tick();
    struct nest_self first = self_of(device);
    play_seconds(1);
    struct nest_self now = self_of(device);
    ck_assert_double_eq_tol(first.position.z - now.position.z, 0.2 * now.speed, 0.05);
    ck_assert_uint_le(now.sequence - now.server_sequence, usual_lead + 1);
    devices_finish();
}

TEST(a_resume_brings_no_map_and_still_announces_every_attribute) {
    struct device *device = start();
    const struct nest_map *map = nest_client_map(device->client);
    uint32_t attributes = device->counts[NEST_EVENT_ATTRIBUTE];
    size_t before = device->tap->received.count, bytes = 0;
    nc_reconnect_cut_link(device->client);
    await(device, NEST_EVENT_JOINED);
    for (size_t i = before; i < device->tap->received.count; i++)
        bytes += device->tap->received.packets[i].size;
    ck_assert(bytes < 3000 && nest_client_map(device->client) == map);
    ck_assert_uint_eq(device->counts[NEST_EVENT_ATTRIBUTE], 2 * attributes);
    earn_egg(device);
    devices_finish();
}

TEST(a_resume_tells_of_every_carrier_though_it_names_the_attribute_once) {
    struct device *device = start(), *carriers[] = {join(), join()};
    for (size_t i = 0; i < 2; i++)
        take_egg(carriers[i], false);
    nc_reconnect_cut_link(device->client);
    await(device, NEST_EVENT_JOINED);
    for (size_t i = 0; i < 2; i++)
        ck_assert(
            nest_client_find_player(device->client, player_of(carriers[i])->entity)->carrying);
    ck_assert(!player_of(device)->carrying);
    devices_finish();
}
