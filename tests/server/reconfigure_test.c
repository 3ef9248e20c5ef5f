#include <stdlib.h>

#include "server/core/server.h"
#include "tests/support/harness.h"

#define HOARD                                                                                      \
    "events = ({ id = \"hoard\"; name = \"Hoard\"; runs = \"by_operator\";\n"                      \
    "            modifiers = ({ scale_rarity = \"Rare\"; factor = 2; }); });\n"

static const struct escape no_escapes[BIOMES_MAX];

static void expect_no_error(void *context, enum config_severity severity, const char *message) {
    (void)context;
    ck_assert_msg(severity != CONFIG_ERROR, "%s", message);
}

/* A copy of what is in force, with one setting changed. */
static struct config *amended(const struct harness *harness, const char *assignment) {
    char *world_text = config_world_text(server_world(harness->server));
    struct config_source source = {.overrides = &assignment,
                                   .override_count = 1,
                                   .running = server_settings(harness->server),
                                   .world_text = world_text};
    struct config *config = config_load(&source, expect_no_error, NULL);
    free(world_text);
    return config;
}

static void set(struct harness *harness, const char *assignment) {
    struct config *config = amended(harness, assignment);
    ck_assert(server_reconfigure(harness->server, &config->settings, NULL, no_escapes));
    config_free(config);
}

static void change_world(struct harness *harness, double guardian_speed) {
    struct config *config = amended(harness, "log.heists=false");
    config->world->guardians[0].speed_studs_s = guardian_speed;
    ck_assert(server_reconfigure(harness->server, &config->settings, config->world, no_escapes));
    config->world = NULL;
    config_free(config);
}

static uint32_t world_version_count(const struct harness *harness) {
    uint32_t count = 0;
    for (const struct world_version *it = lobby_info(server_lobby(harness->server))->version; it;
         it = it->older)
        count++;
    return count;
}

static const struct player *first_player(const struct harness *harness) {
    return &newest_room(harness->server)->players[0];
}

static struct client *begin_chase(struct harness *harness) {
    struct client *thief = harness_join(harness, PLAYER(0));
    harness_walk_to(harness, thief, BIG_NEST_X - 15);
    ck_assert_int_eq(harness_take(harness, thief, BIG_NEST), OUTCOME_DONE);
    RUN_UNTIL(harness, first_player(harness)->chased_by != 0);
    return thief;
}

TEST(a_chase_goes_on_through_a_change_of_settings_and_of_world) {
    struct harness *harness = START(NULL);
    struct client *thief = begin_chase(harness);
    set(harness, "bat.range=20");
    change_world(harness, 100);
    harness_run(harness, 1);
    ck_assert_uint_ne(first_player(harness)->chased_by, 0);

    harness_walk_to(harness, thief, SPAWN_X);
    RUN_UNTIL(harness, harness_stats(harness).accounts.confirmations == 1);
    harness_stop(harness);
}

TEST(a_longer_reach_catches_a_thief_on_the_next_tick) {
    struct harness *harness = START(NULL);
    begin_chase(harness);
    ck_assert(first_player(harness)->carrying);
    set(harness, "guardian.catch_distance=100");
    harness_run(harness, 1);
    ck_assert(!first_player(harness)->carrying);
    harness_stop(harness);
}

TEST(clients_are_sent_the_rules_and_prices_only_when_they_change) {
    struct harness *harness = START(NULL);
    struct client *player = harness_join(harness, PLAYER(.is_sealed = true));
    struct client *stranger = harness_connect(harness, PLAYER(0));
    set(harness, "treadmill.price=7");
    RUN_UNTIL(harness, player->inventory.progress.upgrade_price == 7);
    ck_assert_uint_eq(player->rules_count, 0);

    set(harness, "eggs.hold_seconds=2");
    harness_run(harness, SECOND_TICKS);
    ck_assert_uint_eq(player->rules_count, 1);
    ck_assert_uint_eq(player->rules.hold_ticks, UINT64_C(2) * SECOND_TICKS);
    ck_assert_uint_eq(stranger->rules_count, 0);
    harness_stop(harness);
}

TEST(a_smaller_snapshot_budget_binds_those_who_have_joined) {
    enum { CROWD = 32, BUDGET_BYTES = 128 };
    struct harness *harness = START("server.room_size=32");
    struct client *watcher =
        harness_join(harness, PLAYER(.absolute_snapshots = true, .is_sealed = true));
    for (int i = 1; i < CROWD; i++)
        client_steer(harness_join(harness, PLAYER(0)), 1, 0);
    harness_run(harness, SECOND_TICKS);
    ck_assert_uint_gt(watcher->largest_snapshot_bytes, BUDGET_BYTES);

    set(harness, "limits.snapshot_bytes=128");
    watcher->largest_snapshot_bytes = 0;
    harness_run(harness, SECOND_TICKS);
    ck_assert_uint_gt(watcher->largest_snapshot_bytes, 0);
    ck_assert_uint_le(watcher->largest_snapshot_bytes, BUDGET_BYTES);
    harness_stop(harness);
}

static double guardian_speed_for(const struct client *client) {
    return client->welcome->map->guardians[0]->speed;
}

TEST(worlds_run_side_by_side_and_each_is_freed_with_its_last_room) {
    struct harness *harness = START("server.grace_seconds=0");
    change_world(harness, 21);
    struct client *early = harness_join(harness, PLAYER(.room = "old"));
    change_world(harness, 22);
    change_world(harness, 23);
    struct client *late = harness_join(harness, PLAYER(.room = "new"));
    struct client *friend = harness_join(harness, PLAYER(.room = "old"));
    ck_assert_double_eq(guardian_speed_for(late), 23);
    ck_assert_double_eq(guardian_speed_for(friend), 21);
    ck_assert_uint_eq(world_version_count(harness), 2);

    harness_earn_egg(harness, early);
    harness_earn_egg(harness, late);
    harness_leave(harness, early);
    ck_assert_uint_eq(world_version_count(harness), 2);
    harness_leave(harness, friend);
    RUN_UNTIL(harness, world_version_count(harness) == 1);
    ck_assert_double_eq(guardian_speed_for(harness_join(harness, PLAYER(.room = "old"))), 23);
    harness_stop(harness);
}

TEST(an_order_for_an_event_outlasts_a_change_of_world_and_reaches_the_old_rooms) {
    struct harness *harness = START_IN(HOARD, NULL);
    struct client *early = harness_join(harness, PLAYER(.room = "old"));
    director_start(server_director(harness->server), 0, NEVER_UNIX_MS);
    change_world(harness, 21);
    struct client *late = harness_join(harness, PLAYER(.room = "new"));
    ck_assert(early->view.special_events == 1 && late->view.special_events == 1);

    director_stop(server_director(harness->server), 0, START_UNIX_MS);
    RUN_UNTIL(harness, early->view.special_events == 0 && late->view.special_events == 0);
    harness_stop(harness);
}

TEST(weights_that_would_empty_a_pool_in_an_open_room_are_found) {
    struct harness *harness = START(NULL);
    struct settings settings = *server_settings(harness->server);
    harness_join(harness, PLAYER(0));
    change_world(harness, 21);
    settings.rarity_weights[RARITY_COMMON] = 0;
    ck_assert_ptr_null(server_find_empty_pool(harness->server, &settings));
    settings.rarity_weights[RARITY_RARE] = 0;
    ck_assert_str_eq(server_find_empty_pool(harness->server, &settings), "Field");
    harness_stop(harness);
}
