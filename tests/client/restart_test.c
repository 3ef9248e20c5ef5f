/* A clean stop and a new start, as players live through it. */
#include <string.h>

#include "server/core/admin.h"
#include "server/game/pack.h"
#include "server/restart/save_format.h"
#include "tests/client/device.h"

#define FAST "player.starting_speed=100000"

static struct device *start(const char *setting) {
    test_server_start(&fixture, OVERRIDES(FAST, setting));
    return device_join((struct nest_options){0});
}

static void stop(void) {
    test_server_suspend(&fixture);
    play_seconds(0.3);
    test_server_crash(&fixture);
}

static void boot(const char *setting) {
    test_server_boot(&fixture, OVERRIDES(FAST, setting));
}

static void restart(const char *setting) {
    stop();
    boot(setting);
    ck_assert_msg(fixture.save_check.verdict == SAVE_WHOLE, "%s", fixture.save_check.why);
}

static struct room *first_room(void) {
    return newest_room(fixture.server);
}

static void await_play(void) {
    uint32_t tick = first_room()->tick;
    PLAY_UNTIL(first_room()->tick > tick);
}

static void expect_resumed(struct device *device) {
    ck_assert_uint_eq(await(device, NEST_EVENT_JOINED).change, NEST_ARRIVED_RESUMED);
}

static void expect_fresh_room(struct device *device, enum save_verdict verdict, const char *why) {
    ck_assert_int_eq(fixture.save_check.verdict, verdict);
    ck_assert_msg(strstr(fixture.save_check.why, why), "%s", fixture.save_check.why);
    ck_assert_uint_eq(test_server_stats(&fixture).rooms, 0);
    ck_assert_uint_ne(await(device, NEST_EVENT_JOINED).change, NEST_ARRIVED_RESUMED);
    ck_assert(!player_of(device)->carrying);
}

static void run_home(struct device *thief) {
    uint32_t before = thief->counts[NEST_EVENT_CONFIRMED];
    PLAY_UNTIL((head_for(thief, thief->start), thief->counts[NEST_EVENT_CONFIRMED] > before));
    thief->input = (struct nest_input){0};
}

static void begin_chase(struct device *thief) {
    take_egg(thief, true);
    PLAY_UNTIL((head_for(thief, thief->start), player_of(thief)->chased));
}

/* ---- Going on */

TEST_EACH(a_chase_goes_on_from_the_very_tick_at_which_it_stopped, 2) {
    test_server_start(&fixture, OVERRIDES(FAST));
    struct device *thief = device_join((struct nest_options){.plain = row});
    begin_chase(thief);
    struct nest_player before = *player_of(thief);
    uint64_t hash = room_hash(first_room());
    stop();
    play_seconds(20);
    ck_assert_uint_eq(status_of(thief).state, NEST_RECONNECTING);

    boot(NULL);
    uint64_t booted_ms = fixture.now_ms;
    expect_resumed(thief);
    ck_assert_uint_lt(fixture.now_ms - booted_ms, 2000);
    ck_assert_uint_eq(room_hash(first_room()), hash);
    ck_assert(player_of(thief)->entity == before.entity && player_of(thief)->carrying);
    ck_assert_uint_eq(player_of(thief)->chaser, before.chaser);

    run_home(thief);
    ck_assert_uint_eq(thief->counts[NEST_EVENT_CATCH], 0);
    ck_assert_int_eq(test_store_count_items(fixture.store), 1);
    devices_finish();
}

TEST(a_thief_on_a_slow_link_loses_no_ground) {
    struct device *thief = start(NULL);
    struct device *quick = device_join((struct nest_options){0});
    fake_network_set_path(thief->tap->inner, (struct fake_path){.round_trip_ms = 300});
    play_seconds(1);
    begin_chase(thief);
    restart(NULL);

    const struct body *body = &first_room()->players[0].body;
    for (await_play(); first_room()->players[0].carrying; play_tick()) {
        struct vec2 before = body->position;
        play_tick();
        ck_assert(!vec2_equal(before, body->position));
    }
    ck_assert(status_of(thief).reconnects == 1 && status_of(quick).reconnects == 1);
    ck_assert_uint_eq(thief->counts[NEST_EVENT_CATCH], 0);
    devices_finish();
}

static struct device *start_as_person(const char *setting) {
    test_server_start(&fixture, OVERRIDES(FAST, setting));
    return device_join((struct nest_options){.countdown = true});
}

static const struct nest_view *view_of(const struct device *device) {
    return nest_client_view(device->client, fixture.now_ms);
}

TEST(a_thief_who_asks_gets_a_countdown_in_which_nothing_moves) {
    struct device *thief = start_as_person(NULL);
    struct device *bot = device_join((struct nest_options){0});
    begin_chase(thief);
    restart("limits.idle_seconds=2");
    uint64_t hash = room_hash(first_room());

    expect_resumed(thief);
    PLAY_UNTIL(view_of(thief));
    struct nest_view first = *view_of(thief);
    struct nest_point you = first.figures[0].position, chaser = first.chaser->position;
    ck_assert(first.countdown_seconds > 2.8 && first.countdown_seconds <= 3);
    play_seconds(2.7);
    const struct nest_view *last = view_of(thief);
    ck_assert_double_eq_tol(last->countdown_seconds, first.countdown_seconds - 2.7, 0.05);
    ck_assert(last->figures[0].position.x == you.x && last->chaser->position.x == chaser.x);
    ck_assert_double_eq_tol(last->reset_seconds, first.reset_seconds, 0.05);
    ck_assert_uint_eq(status_of(thief).state, NEST_COUNTING_DOWN);
    ck_assert_uint_eq(status_of(bot).state, NEST_RECONNECTING);

    PLAY_UNTIL(status_of(thief).state == NEST_PLAYING);
    ck_assert_uint_eq(room_hash(first_room()), hash);
    run_home(thief);
    ck_assert_uint_eq(thief->counts[NEST_EVENT_CATCH], 0);
    ck_assert(status_of(thief).reconnects == 1 && status_of(bot).reconnects == 1);
    devices_finish();
}

TEST(there_is_no_countdown_unless_a_thief_asks) {
    struct device *idler = start_as_person(NULL);
    begin_chase(device_join((struct nest_options){0}));
    restart(NULL);
    uint64_t booted_ms = fixture.now_ms;
    expect_resumed(idler);
    ck_assert_uint_eq(status_of(idler).state, NEST_PLAYING);
    await_play();
    ck_assert_uint_lt(fixture.now_ms - booted_ms, 2000);
    devices_finish();
}

TEST(a_countdown_after_the_longest_wait_loses_none_who_did_not_ask) {
    struct device *thief = start_as_person(NULL);
    device_join((struct nest_options){0});
    struct device *absent = device_join((struct nest_options){0});
    begin_chase(thief);
    set_cut(absent, true);
    restart(NULL);
    uint64_t booted_ms = fixture.now_ms;
    await_play();
    ck_assert(fixture.now_ms - booted_ms >= 8000 && fixture.now_ms - booted_ms < 8500);
    ck_assert_uint_eq(test_server_stats(&fixture).play.resumes, 2);
    devices_finish();
}

TEST(a_restart_in_the_countdown_begins_another) {
    struct device *thief = start_as_person(NULL);
    begin_chase(thief);
    for (int i = 0; i < 2; i++) {
        restart(NULL);
        expect_resumed(thief);
        play_seconds(2);
        ck_assert_uint_eq(status_of(thief).state, NEST_COUNTING_DOWN);
    }
    run_home(thief);
    devices_finish();
}

TEST_EACH(a_client_does_not_give_up_on_a_link_that_only_jitters, 2) {
    test_server_start(&fixture, OVERRIDES(FAST));
    struct device *device = device_join((struct nest_options){.plain = row});
    fake_network_set_path(device->tap->inner,
                          (struct fake_path){.round_trip_ms = 400, .jitter_ms = 400});
    for (int i = 0; i < 20; i++) {
        play_seconds(1);
        restart(NULL);
        await_play();
        ck_assert_uint_eq(status_of(device).state, NEST_PLAYING);
        ck_assert_uint_eq(test_server_stats(&fixture).play.resumes, 1);
    }
    devices_finish();
}

TEST(a_room_waits_for_a_player_who_missed_the_goodbye) {
    struct device *thief = start(NULL);
    struct device *other = device_join((struct nest_options){0});
    begin_chase(thief);
    uint32_t tick = first_room()->tick;
    set_cut(thief, true);
    restart(NULL);
    set_cut(thief, false);

    expect_resumed(thief);
    ck_assert_uint_eq(first_room()->tick, tick);
    run_home(thief);
    ck_assert_uint_eq(status_of(other).reconnects, 1);
    devices_finish();
}

TEST(a_room_waits_for_a_welcome_that_is_held_up_and_the_others_stay) {
    struct device *late = start(NULL);
    struct device *other = device_join((struct nest_options){0});
    uint32_t tick = first_room()->tick;
    restart(NULL);
    PLAY_UNTIL(test_server_stats(&fixture).play.resumes == 2);
    set_cut(late, true);
    play_seconds(1.4);
    ck_assert_uint_eq(first_room()->tick, tick);
    play_seconds(2);
    ck_assert(status_of(other).state == NEST_PLAYING && status_of(other).reconnects == 1);
    devices_finish();
}

TEST(a_room_goes_on_without_a_player_who_stays_away_and_their_grace_is_whole) {
    struct device *absent = start("server.grace_seconds=3");
    struct device *other = device_join((struct nest_options){0});
    set_cut(absent, true);
    restart("limits.idle_seconds=2");
    uint64_t booted_ms = fixture.now_ms;
    await_play();
    ck_assert(fixture.now_ms - booted_ms >= 5000 && fixture.now_ms - booted_ms < 5500);
    ck_assert_uint_eq(status_of(other).state, NEST_PLAYING);

    play_seconds(2.8);
    ck_assert_uint_eq(test_server_stats(&fixture).play.players, 2);
    play_seconds(0.4);
    ck_assert_uint_eq(test_server_stats(&fixture).play.players, 1);
    devices_finish();
}

TEST(a_room_does_not_wait_for_a_player_who_was_already_away) {
    struct device *absent = start(NULL);
    device_join((struct nest_options){0});
    set_cut(absent, true);
    PLAY_UNTIL(test_server_stats(&fixture).connections.open == 1);
    restart(NULL);
    uint64_t booted_ms = fixture.now_ms;
    await_play();
    ck_assert_uint_lt(fixture.now_ms - booted_ms, 1500);
    set_cut(absent, false);
    expect_resumed(absent);
    devices_finish();
}

TEST(a_second_restart_in_the_pause_loses_nothing) {
    struct device *thief = start(NULL);
    begin_chase(thief);
    uint64_t hash = room_hash(first_room());
    restart(NULL);
    restart(NULL);
    expect_resumed(thief);
    ck_assert_uint_eq(room_hash(first_room()), hash);
    run_home(thief);
    devices_finish();
}

TEST_SEEDS(a_connection_that_the_old_server_accepted_as_it_stopped_costs_little, 2 * 12) {
    test_server_start(&fixture, OVERRIDES(FAST));
    struct device *device = device_join((struct nest_options){.plain = row % 2});
    test_server_suspend(&fixture);
    for (int tick = 0; tick <= row / 2; tick++)
        play_tick();
    test_server_crash(&fixture);
    boot(NULL);
    uint64_t booted_ms = fixture.now_ms;
    expect_resumed(device);
    ck_assert_uint_lt(fixture.now_ms - booted_ms, 1200);
    devices_finish();
}

TEST(a_connection_request_that_was_acknowledged_and_whose_goodbye_was_lost_costs_little) {
    struct device *device = start(NULL);
    stop();
    struct transport *mute =
        fake_network_add(fixture.network, (struct address){ip_from_v4(TEST_HOST), TEST_PORT}, 4);
    for (int tick = 0; tick < TEST_TICK_RATE * 2 / 3; tick++) {
        play_tick();
        mute->ops->receive(mute, fixture.now_ms);
        for (struct transport_event event; mute->ops->next_event(mute, &event);)
            continue;
        mute->ops->flush(mute, fixture.now_ms);
    }
    mute->ops->destroy(mute);
    boot(NULL);
    uint64_t booted_ms = fixture.now_ms;
    expect_resumed(device);
    ck_assert_uint_lt(fixture.now_ms - booted_ms, 2000);
    devices_finish();
}

TEST(the_tries_of_a_restart_do_not_slow_the_next_return) {
    struct device *device = start(NULL);
    stop();
    play_seconds(3);
    boot(NULL);
    expect_resumed(device);
    await_play();
    uint64_t lost_ms = fixture.now_ms;
    nc_reconnect_cut_link(device->client);
    expect_resumed(device);
    ck_assert_uint_lt(fixture.now_ms - lost_ms, 1000);
    devices_finish();
}

TEST(a_reload_may_change_the_snapshot_that_a_paused_room_repeats) {
    struct device *device = start("limits.snapshot_bytes=200");
    fake_network_set_path(device->tap->inner, (struct fake_path){.round_trip_ms = 300});
    play_seconds(1);
    restart("limits.snapshot_bytes=200");
    expect_resumed(device);
    fixture.config->settings.limits.snapshot_bytes = 1100;
    ck_assert(server_reconfigure(fixture.server, &fixture.config->settings, NULL,
                                 (struct escape[BIOMES_MAX]){0}));

    play_seconds(2);
    ck_assert_uint_eq(status_of(device).state, NEST_PLAYING);
    uint32_t slot_count = nest_client_slot_count(device->client);
    ck_assert(nest_client_body(device->client, slot_count - 1, &(struct nest_body){0}));
    devices_finish();
}

TEST(a_hold_ends_with_its_connection) {
    struct device *device = start("eggs.hold_seconds=5");
    nest_client_act(device->client, NEST_ACTION_TAKE_EGG, walk_to_egg(device, false));
    PLAY_UNTIL(first_room()->players[0].hold.active);
    restart("eggs.hold_seconds=5");
    play_seconds(8);
    ck_assert(status_of(device).state == NEST_PLAYING && !player_of(device)->carrying);
    devices_finish();
}

TEST(a_friend_who_joins_a_paused_room_is_let_in_when_it_goes_on) {
    test_server_start(&fixture, OVERRIDES(FAST));
    struct device *absent = device_join((struct nest_options){.room = "den"});
    set_cut(absent, true);
    restart(NULL);
    struct device *stranger = device_join((struct nest_options){0});
    ck_assert_str_eq(nest_client_room(stranger->client), "public-1");
    struct device *friend = device_join((struct nest_options){.room = "den"});
    uint32_t count;
    nest_client_players(friend->client, &count);
    ck_assert_uint_eq(count, 2);
    devices_finish();
}

TEST_EACH(a_kick_in_the_pause_is_not_undone_by_coming_back, 2) {
    struct device *thief = start(NULL);
    struct device *absent = device_join((struct nest_options){0});
    take_egg(thief, true);
    set_cut(absent, true);
    restart(NULL);
    ck_assert(admin_kick(fixture.server, profile_of(thief)->id, NULL));
    if (row) {
        set_cut(thief, true);
        restart(NULL);
        set_cut(thief, false);
    }
    await_closing(thief, NEST_ERROR_GOODBYE, NEST_GOODBYE_KICKED);
    await_play();
    ck_assert_uint_eq(first_room()->players[0].id, 0);
    devices_finish();
}

TEST(a_start_that_never_ticks_leaves_the_save_as_old_as_it_was) {
    struct device *device = start(NULL);
    stop();
    play_seconds(6);
    boot("restart.keep_seconds=10");
    test_server_suspend(&fixture);
    test_server_crash(&fixture);
    play_seconds(6);
    boot("restart.keep_seconds=10");
    expect_fresh_room(device, SAVE_WRITES_ONLY, "12 s old");
    devices_finish();
}

TEST_EACH(clients_give_up_on_a_server_that_does_not_come_back, 2) {
    struct device *device = start(row ? "restart.keep_seconds=10" : "restart.keep_seconds=0");
    uint64_t stopped_ms = fixture.now_ms;
    stop();
    ck_assert_int_eq(fixture.save != NULL, row);
    await_closing(device, NEST_ERROR_GOODBYE, NEST_GOODBYE_SHUTTING_DOWN);
    ck_assert(row ? fixture.now_ms - stopped_ms >= 10000 : fixture.now_ms - stopped_ms < 1000);
    devices_finish();
}

/* ---- Under other rules */

TEST(a_restored_room_keeps_its_rules_and_new_rooms_get_the_new) {
    struct device *veteran = start("server.room_size=4");
    double speed = self_of(veteran).speed;
    stop();
    test_server_boot(&fixture, OVERRIDES(FAST, "movement.base_walk_speed=30", "bat.range=20"));
    expect_resumed(veteran);
    await_play();
    struct device *newcomer = device_join((struct nest_options){0});
    ck_assert_str_ne(nest_client_room(newcomer->client), nest_client_room(veteran->client));
    ck_assert(self_of(veteran).speed == speed && self_of(newcomer).speed > speed);
    ck_assert_uint_eq(nest_client_rules(veteran->client)->room_size, 4);
    ck_assert(nest_client_rules(veteran->client)->bat_range != 20);

    /* A reload speaks to every room, in all that a reload can change. */
    struct escape escapes[BIOMES_MAX] = {0};
    ck_assert(server_reconfigure(fixture.server, &fixture.config->settings, NULL, escapes));
    await(veteran, NEST_EVENT_RULES);
    ck_assert(nest_client_rules(veteran->client)->bat_range == 20);
    ck_assert(self_of(veteran).speed == speed && newcomer->counts[NEST_EVENT_RULES] == 0);

    restart(NULL);
    PLAY_UNTIL(status_of(veteran).reconnects == 2 && status_of(newcomer).reconnects == 1);
    play_seconds(1);
    ck_assert(self_of(veteran).speed == speed && self_of(newcomer).speed > speed);
    devices_finish();
}

TEST(an_operators_event_and_patch_outlast_a_restart) {
    struct device *device = start(NULL);
    struct director *director = server_director(fixture.server);
    uint32_t species = 0;
    while (director->world->species[species].watch_count == 0)
        species++;
    struct watched_options options = director->watches[species][0];
    options.range = 12.5;
    director_patch(director, species, 0, &options);
    director_start(director, 0, NEVER_UNIX_MS);
    play_seconds(1);

    restart(NULL);
    expect_resumed(device);
    play_seconds(1);
    director = server_director(fixture.server);
    ck_assert(director_special_event(director, 0, START_UNIX_MS).is_by_order);
    ck_assert(nest_client_special_event_runs(device->client, 0));
    ck_assert(director->watches[species][0].range == 12.5);
    ck_assert(first_room()->watches[species][0].range == 12.5);
    devices_finish();
}

/* ---- Writes that had not landed */

TEST_EACH(an_egg_that_the_store_never_took_is_confirmed_by_the_next_run, 2) {
    struct device *device = start(NULL);
    test_store_stall(fixture.store, true);
    deliver_egg(device);
    stop();
    test_store_stall(fixture.store, false);
    ck_assert_int_eq(test_store_count_items(fixture.store), 0);

    boot(row ? "restart.keep_seconds=0" : NULL);
    ck_assert_int_eq(fixture.save_check.verdict, row ? SAVE_WRITES_ONLY : SAVE_WHOLE);
    ck_assert(server_has_restored_writes(fixture.server));
    await(device, NEST_EVENT_CONFIRMED);
    ck_assert(!server_has_restored_writes(fixture.server));
    ck_assert_int_eq(test_store_count_items(fixture.store), 1);
    devices_finish();
}

TEST(a_write_that_landed_after_the_save_is_not_made_twice) {
    struct device *device = start(NULL);
    test_store_stall(fixture.store, true);
    deliver_egg(device);
    test_server_suspend(&fixture);
    test_store_stall(fixture.store, false);
    play_seconds(0.3);
    test_server_crash(&fixture);
    boot(NULL);
    ck_assert(!server_has_restored_writes(fixture.server));
    await(device, NEST_EVENT_CONFIRMED);
    ck_assert_int_eq(profile_of(device)->progress.eggs_delivered, 1);
    devices_finish();
}

TEST(writes_outlast_a_disk_that_is_still_full_and_a_second_restart) {
    struct device *device = start(NULL);
    test_store_fail_commits(fixture.store, true);
    deliver_egg(device);
    stop();
    boot(NULL);
    expect_fresh_room(device, SAVE_WRITES_ONLY, "cannot be marked as used");
    ck_assert_uint_eq(device->counts[NEST_EVENT_CONFIRMED], 0);
    stop();
    test_store_fail_commits(fixture.store, false);
    boot(NULL);
    await(device, NEST_EVENT_CONFIRMED);
    ck_assert_int_eq(test_store_count_items(fixture.store), 1);
    devices_finish();
}

/* ---- Saves that must not run */

TEST(a_save_that_turns_up_late_does_not_write_over_the_play_since) {
    struct device *thief = start(NULL);
    test_store_fail_commits(fixture.store, true);
    for (uint64_t eggs = 1; eggs <= 2; eggs++) {
        take_egg(thief, false);
        PLAY_UNTIL(
            (head_for(thief, thief->start), test_server_stats(&fixture).play.deliveries == eggs));
    }
    thief->input = (struct nest_input){0};
    stop();
    uint8_t *mislaid = fixture.save;
    fixture.save = NULL;
    test_store_fail_commits(fixture.store, false);
    boot(NULL);
    await(thief, NEST_EVENT_JOINED);
    earn_egg(thief);

    test_server_crash(&fixture);
    fixture.save = mislaid;
    boot("restart.keep_seconds=0");
    ck_assert(!server_has_restored_writes(fixture.server));
    await(thief, NEST_EVENT_JOINED);
    ck_assert_int_eq(profile_of(thief)->progress.eggs_delivered, 1);
    devices_finish();
}

TEST(a_used_save_cannot_bring_back_an_egg_that_was_since_delivered) {
    struct device *thief = start(NULL);
    begin_chase(thief);
    restart(NULL);
    expect_resumed(thief);
    run_home(thief);
    test_server_crash(&fixture);
    boot(NULL);
    expect_fresh_room(thief, SAVE_WRITES_ONLY, "used before");
    ck_assert_int_eq(profile_of(thief)->progress.eggs_delivered, 1);
    devices_finish();
}

TEST(an_old_save_is_rejected_and_profiles_are_whole) {
    struct device *device = start(NULL);
    earn_egg(device);
    take_egg(device, true);
    stop();
    play_seconds(12);
    boot("restart.keep_seconds=10");
    expect_fresh_room(device, SAVE_WRITES_ONLY, "12 s old, and restart.keep_seconds is 10");
    ck_assert_int_eq(profile_of(device)->progress.eggs_delivered, 1);
    devices_finish();
}

TEST(rooms_do_not_run_at_another_tick_rate) {
    struct device *device = start(NULL);
    stop();
    boot("server.tick_rate=29");
    expect_fresh_room(device, SAVE_WRITES_ONLY, "server.tick_rate has changed");
    devices_finish();
}

TEST_EACH(a_damaged_save_is_rejected, 5) {
    static const char *const causes[] = {"checksum", "checksum", "does not begin", "format 2",
                                         "another database"};
    struct device *device = start(NULL);
    stop();
    fixture.save[fixture.save_size / 2] ^= row == 0;
    fixture.save_size = row == 1 ? fixture.save_size - 1 : row == 2 ? 0 : fixture.save_size;
    fixture.save[strlen("nestsave")] += row == 3;
    fixture.save[SAVE_HEAD_BYTES + 30] ^= row == 4; /* in the server's key */
    if (row == 4)
        save_finish(fixture.save, fixture.save_size);
    boot(NULL);
    expect_fresh_room(device, SAVE_USELESS, causes[row]);
    devices_finish();
}

TEST(the_character_of_a_player_who_was_deleted_meanwhile_leaves) {
    struct device *deleted = start(NULL);
    struct device *other = device_join((struct nest_options){0});
    take_egg(deleted, true);
    stop();
    struct database *database = test_store_database(fixture.store);
    struct store_job job = {STORE_DELETE, .status = STORE_UNAVAILABLE,
                            .deletion.player = profile_of(deleted)->id};
    ck_assert(database->commit(database, &job, 1));
    ck_assert_int_eq(job.status, STORE_OK);

    boot(NULL);
    const struct match_info *match = admin_match(fixture.server, 0);
    ck_assert(!admin_member_at(match, 0));
    ck_assert(admin_member_at(match, 1));
    await_closing(deleted, NEST_ERROR_GOODBYE, NEST_GOODBYE_WRONG_SECRET);
    await_play();
    ck_assert(test_server_stats(&fixture).play.players == 1 && status_of(other).reconnects == 1);
    devices_finish();
}
