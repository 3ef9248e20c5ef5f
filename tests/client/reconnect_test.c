/* Losing the link, coming back, and knowing when not to. */
#include "tests/client/device.h"

#define FAST "player.starting_speed=100000"

static struct device *start(const char *setting) {
    test_server_start(&fixture, OVERRIDES(FAST, setting));
    return device_join((struct nest_options){0});
}

static void check_that_inputs_are_obeyed(struct device *device) {
    PLAY_UNTIL(self_of(device).entity != 0);
    struct nest_point target = self_of(device).position;
    target.z += 3;
    walk_to(device, target);
    play_seconds(0.5);
    ck_assert_double_eq_tol(self_of(device).server_position.z, target.z, 1);
}

TEST(a_silent_link_is_noticed_in_two_seconds_and_the_character_is_resumed) {
    struct device *device = start(NULL);
    play_seconds(10);
    struct nest_self before = self_of(device);
    uint64_t cut_ms = fixture.now_ms;
    set_cut(device, true);
    await(device, NEST_EVENT_RECONNECTING);
    ck_assert_uint_le(fixture.now_ms - cut_ms, 2100);
    ck_assert_uint_eq(status_of(device).state, NEST_RECONNECTING);
    ck_assert_uint_eq(nest_client_act(device->client, NEST_ACTION_BAT, 0), 0);

    play_seconds(15);
    set_cut(device, false);
    struct nest_event joined = await(device, NEST_EVENT_JOINED);
    ck_assert(joined.change == NEST_ARRIVED_RESUMED && joined.entity == before.entity);
    check_that_inputs_are_obeyed(device);
    ck_assert_uint_lt(self_of(device).sequence, before.sequence);
    ck_assert_uint_eq(status_of(device).reconnects, 1);
    ck_assert_uint_eq(device->counts[NEST_EVENT_RECONNECTING], 1);
    devices_finish();
}

TEST(a_character_is_resumed_from_another_address) {
    struct device *device = start(NULL);
    set_cut(device, true);
    device->tap->moved = test_server_add_transport(&fixture, 1, usual_path);
    ck_assert_uint_eq(await(device, NEST_EVENT_JOINED).change, NEST_ARRIVED_RESUMED);
    check_that_inputs_are_obeyed(device);
    ck_assert(test_server_stats(&fixture).play.players == 1 &&
              test_server_stats(&fixture).connections.open == 1);
    devices_finish();
}

TEST(pulling_the_cable_is_no_way_out_of_a_chase) {
    struct device *thief = start(NULL);
    struct device *witness = device_join((struct nest_options){0});
    take_egg(thief, true);
    PLAY_UNTIL(player_of(thief)->chased);
    set_cut(thief, true);
    ck_assert_uint_eq(await(witness, NEST_EVENT_CATCH).entity, player_of(thief)->entity);
    PLAY_UNTIL(status_of(thief).state == NEST_RECONNECTING);
    ck_assert(player_of(thief)->carrying);

    set_cut(thief, false);
    ck_assert_uint_eq(await(thief, NEST_EVENT_JOINED).change, NEST_ARRIVED_RESUMED);
    ck_assert(!player_of(thief)->carrying && !player_of(thief)->chased);
    ck_assert_uint_eq(profile_of(thief)->item_count, 0);
    devices_finish();
}

TEST(a_hold_and_unanswered_actions_end_with_the_link_and_later_ones_work) {
    struct device *device = start(NULL);
    uint32_t egg = walk_to_egg(device, false);
    nest_client_act(device->client, NEST_ACTION_TAKE_EGG, egg);
    ck_assert_uint_eq(await(device, NEST_EVENT_RESULT).result.outcome, NEST_OUTCOME_HOLDING);
    set_cut(device, true);
    uint32_t unanswered = nest_client_act(device->client, NEST_ACTION_BAT, 0);
    await(device, NEST_EVENT_RECONNECTING);
    ck_assert_uint_eq(device->links_lost_in_action, 2);
    struct nest_result result = device->last[NEST_EVENT_RESULT].result;
    ck_assert(result.id == unanswered && result.action == NEST_ACTION_BAT && result.first);

    set_cut(device, false);
    await(device, NEST_EVENT_JOINED);
    uint32_t next = nest_client_act(device->client, NEST_ACTION_RESET, 0);
    result = await(device, NEST_EVENT_RESULT).result;
    ck_assert(next > unanswered && result.id == next && result.outcome == NEST_OUTCOME_DONE);
    devices_finish();
}

TEST(a_client_that_was_too_slow_comes_back) {
    struct device *device = start("limits.backlog_bytes=4096");
    play_seconds(1);
    fake_network_set_link_path(device->tap->inner, 0, (struct fake_path){.acks_stalled = true});
    PLAY_UNTIL((nest_client_act(device->client, NEST_ACTION_DROP_EGG, 0),
                status_of(device).state == NEST_RECONNECTING));
    ck_assert_int_eq(device->last[NEST_EVENT_RECONNECTING].number, NEST_GOODBYE_TOO_SLOW);
    ck_assert_uint_eq(await(device, NEST_EVENT_JOINED).change, NEST_ARRIVED_RESUMED);
    devices_finish();
}

TEST(after_a_crash_the_same_player_starts_afresh_under_new_rules) {
    struct device *device = start(NULL);
    struct nest_item egg = earn_egg(device);
    uint64_t player = profile_of(device)->id;
    test_server_crash(&fixture);
    play_seconds(8);
    test_server_boot(&fixture, OVERRIDES("server.room_size=3", "base.slots=2"));

    ck_assert_uint_eq(await(device, NEST_EVENT_JOINED).change, NEST_ARRIVED_AFRESH);
    const struct nest_rules *rules = nest_client_rules(device->client);
    ck_assert(rules->room_size == 3 && rules->base_slots == 2);
    ck_assert_uint_eq(profile_of(device)->id, player);
    ck_assert_str_eq(profile_of(device)->items[0].id, egg.id);
    ck_assert_uint_eq(device->counts[NEST_EVENT_CONFIRMED], 1);
    check_that_inputs_are_obeyed(device);

    /* It asked for any public room, and not for its old one by name. */
    ck_assert_str_eq(nest_client_room(device_join((struct nest_options){0})->client),
                     nest_client_room(device->client));
    devices_finish();
}

TEST(tries_are_spaced_out_and_end_a_little_after_the_grace_period) {
    struct device *device = start("server.grace_seconds=20");
    set_cut(device, true);
    await(device, NEST_EVENT_RECONNECTING);
    uint64_t lost_ms = fixture.now_ms;
    await_closing(device, NEST_ERROR_CONNECTION_LOST, NEST_GOODBYE_NONE);
    ck_assert(fixture.now_ms - lost_ms >= 30000 && fixture.now_ms - lost_ms < 30100);
    ck_assert(device->tap->connects >= 6 && device->tap->connects <= 12);
    devices_finish();
}

TEST(a_client_between_tries_keeps_its_place_on_the_socket) {
    struct device *device = start(NULL);
    set_cut(device, true);
    struct nest_options options = {.server = TEST_SERVER};
    for (struct nest_client *other; fixture.now_ms < 10000; play_tick())
        ck_assert_int_eq(nest_client_connect(device->socket, &options, fixture.now_ms, &other),
                         NEST_ERROR_SOCKET_FULL);
    devices_finish();
}

TEST_EACH(a_second_device_takes_over_and_the_first_stays_away, 2) {
    bool misses_the_goodbye = row;
    struct device *first = start(NULL);
    set_cut(first, misses_the_goodbye);
    struct device *second =
        device_join((struct nest_options){.secret = nest_client_secret(first->client)});
    ck_assert_uint_eq(second->last[NEST_EVENT_JOINED].change, NEST_ARRIVED_RESUMED);
    play_seconds(5);
    set_cut(first, false);

    await_closing(first, NEST_ERROR_GOODBYE, NEST_GOODBYE_TAKEN_OVER);
    ck_assert_uint_eq(first->counts[NEST_EVENT_RECONNECTING], misses_the_goodbye);
    check_that_inputs_are_obeyed(second);
    ck_assert_uint_eq(second->tap->connects, 1);
    devices_finish();
}

TEST(a_server_that_shuts_down_is_not_tried_again) {
    struct device *device = start(NULL);
    server_stop(fixture.server);
    await_closing(device, NEST_ERROR_GOODBYE, NEST_GOODBYE_SHUTTING_DOWN);
    ck_assert_uint_eq(device->tap->connects, 1);
    devices_finish();
}

TEST_EACH(a_leave_stays_a_leave_on_a_dead_link, 2) {
    struct device *device = start(NULL);
    set_cut(device, true);
    if (row)
        await(device, NEST_EVENT_RECONNECTING);
    uint32_t connects = device->tap->connects;
    nest_client_leave(device->client);
    await_closing(device, NEST_OK, NEST_GOODBYE_NONE);
    play_seconds(5);
    ck_assert_uint_eq(device->tap->connects, connects);
    devices_finish();
}

TEST_EACH(leaving_or_destroying_at_any_moment_leaves_no_character_behind, 2) {
    for (int ticks = 0; ticks < 20; ticks++) {
        test_server_start(&fixture, OVERRIDES(NULL));
        struct device *device = device_connect((struct nest_options){0});
        play_seconds((double)ticks / TEST_TICK_RATE);
        if (row) {
            nest_client_destroy(device->client);
            device->client = NULL;
        } else {
            nest_client_leave(device->client);
        }
        play_seconds(1);
        ck_assert_uint_eq(test_server_stats(&fixture).play.players, 0);
        ck_assert(ticks < 19 || test_server_stats(&fixture).play.joins == 1);
        devices_finish();
    }
}

TEST(a_replaced_secret_is_the_one_that_the_client_comes_back_with) {
    test_server_start(&fixture, OVERRIDES(NULL));
    struct device *thief = device_join((struct nest_options){0});
    const uint8_t *old = nest_client_secret(thief->client);
    uint8_t next[NEST_SECRET_BYTES];
    ck_assert_int_eq(nest_make_secret(next), NEST_OK);
    ck_assert_int_eq(nest_client_replace_secret(thief->client, next), NEST_ERROR_BAD_ARGUMENT);

    struct device *owner = device_connect((struct nest_options){.secret = old});
    ck_assert_int_eq(nest_client_replace_secret(owner->client, next), NEST_OK);
    await(owner, NEST_EVENT_JOINED);
    ck_assert_mem_eq(nest_client_secret(owner->client), next, sizeof next);
    await_closing(thief, NEST_ERROR_GOODBYE, NEST_GOODBYE_WRONG_SECRET);

    test_server_crash(&fixture);
    test_server_boot(&fixture, OVERRIDES(NULL));
    await(owner, NEST_EVENT_JOINED);
    struct device *plain = device_connect((struct nest_options){.secret = next, .plain = true});
    ck_assert_int_eq(nest_client_replace_secret(plain->client, old), NEST_ERROR_BAD_ARGUMENT);
    devices_finish();
}
