#include <stdlib.h>

#include "server/config/table.h"
#include "server/core/admin.h"
#include "server/core/server.h"
#include "tests/record/memory_sink.h"
#include "tests/support/harness.h"

#define ON "record.enabled=true"

static struct memory_sink *memory;

static struct harness *recorded_game(struct harness *harness) {
    memory = memory_sink_create();
    test_server_crash(&harness->fixture);
    harness->fixture.recordings = &memory->sink;
    test_server_launch(&harness->fixture, NULL);
    harness->server = harness->fixture.server;
    return harness;
}

static void set(struct harness *harness, const char *name, const char *value) {
    struct settings settings = *server_settings(harness->server);
    char problem[PHRASE_SIZE];
    ck_assert(setting_parse(setting_find(name), value, &settings, problem));
    ck_assert(server_reconfigure(harness->server, &settings, NULL, (struct escape[BIOMES_MAX]){0}));
}

static struct playback agreeing(uint32_t recorded) {
    ck_assert_uint_lt(recorded, memory->count);
    struct playback playback = play_back_file(&memory->list[recorded]);
    ASSERT_VERDICT(playback, REPLAY_AGREES);
    ck_assert_uint_gt(playback.result.ticks_agreed, 0);
    return playback;
}

#define ASSERT_TELLS(playback, ...) assert_tells(playback, (const char *const[]){__VA_ARGS__, NULL})

/* In this order. */
static void assert_tells(struct playback playback, const char *const *lines) {
    for (; *lines; lines++) {
        ASSERT_SAYS(playback, *lines);
        playback.text = strstr(playback.text, *lines) + strlen(*lines);
    }
}

static const struct player *seated(const struct harness *harness, uint32_t seat) {
    return &newest_room(harness->server)->players[seat];
}

TEST(nothing_is_recorded_unless_it_is_asked_for) {
    struct harness *harness = recorded_game(START(NULL));
    harness_earn_egg(harness, harness_join(harness, PLAYER(0)));
    harness_stop(harness);
    ck_assert_uint_eq(memory->count, 0);
    memory_sink_destroy(memory);
}

TEST(the_event_log_settles_a_robbery_between_two_of_one_name) {
    struct harness *harness = recorded_game(START(ON, "bat.hits_players=true", PLAIN_EGGS));
    struct client *victim = harness_join(harness, PLAYER(.name = "Ada", .room = "den"));
    struct client *robber = harness_join(harness, PLAYER(.name = "Ada", .room = "den"));
    harness_walk_to(harness, victim, SMALL_NEST_X);
    harness_walk_to(harness, robber, SMALL_NEST_X - 4);
    ck_assert_int_eq(harness_take(harness, victim, SMALL_NEST), OUTCOME_DONE);
    client_act(robber, ACTION_BAT, 0);
    RUN_UNTIL(harness, !seated(harness, 0)->carrying);
    harness_earn_egg(harness, robber);
    harness_leave(harness, victim);
    harness_leave(harness, robber);
    harness_stop(harness);

    ck_assert_uint_eq(memory->count, 1);
    ck_assert_ptr_nonnull(strstr(memory->list[0].name, "Z-den.nestrec"));
    ASSERT_TELLS(agreeing(0), "Room den from 2027-01-15T08:00:", "Ada [1] joined", "Ada [2] joined",
                 "Ada [1] took a small egg from Field (Common Chick, 1.0 kg); egg 1; ",
                 "at (20, 0), 20.0 studs from safety\n", "Ada [2] batted Ada [1]; at (",
                 "Ada [1] dropped a small egg", "Ada [2] took", "; egg 1; at (",
                 "Ada [2] delivered", "; egg 1; in the safe zone\n",
                 "Ada [2] had a delivered egg saved, as item ", "-1\n", "Ada [1] left\n",
                 "Ada [2] left\n", ": the room closed.\nThe rerun agrees: ");
    memory_sink_destroy(memory);
}

TEST(it_can_be_switched_on_in_mid_chase_and_off_again) {
    struct harness *harness = recorded_game(START(NULL));
    struct client *thief = harness_join(harness, PLAYER(.name = "Bo"));
    harness_walk_to(harness, thief, BIG_NEST_X - 15);
    ck_assert_int_eq(harness_take(harness, thief, BIG_NEST), OUTCOME_DONE);
    RUN_UNTIL(harness, seated(harness, 0)->chased_by != 0);
    set(harness, "record.enabled", "true");
    RUN_UNTIL(harness, !seated(harness, 0)->carrying);
    set(harness, "record.enabled", "false");
    harness_run(harness, 1);

    ASSERT_TELLS(agreeing(0), "Bo [1] is in seat 0, carrying egg 2; at (45, 0)",
                 "Goose caught Bo [1]; at (45, 0), 45.0 studs from safety\n",
                 "the egg that Bo [1] held went back to its nest; egg 2",
                 ": recording was switched off.\n");
    harness_stop(harness);
    ck_assert_uint_eq(memory->count, 1);
    memory_sink_destroy(memory);
}

TEST(whatever_an_operator_does_is_told_and_rerun) {
    struct harness *harness = recorded_game(
        START_IN("events = ({ id = \"hoard\"; name = \"Hoard\"; runs = \"by_operator\";\n"
                 "            modifiers = ({ scale_rarity = \"Rare\"; factor = 2; }); });\n",
                 ON));
    harness_join(harness, PLAYER(.name = "Cy"));
    set(harness, "player.respawn_seconds", "0.3");
    set(harness, "auth.guests", "false");
    director_start(server_director(harness->server), 0, NEVER_UNIX_MS);
    ck_assert(admin_kill(harness->server, 1));
    harness_run(harness, SECOND_TICKS);
    ck_assert(admin_kick(harness->server, 1, NULL));
    harness_run(harness, 1);
    harness_stop(harness);

    struct playback playback = agreeing(0);
    ASSERT_TELLS(playback, "the setting player.respawn_seconds went from 5.0 to 0.3\n",
                 "the event hoard began\n", "Cy [1] was killed by an operator", "Cy [1] respawned",
                 "Cy [1] was disconnected: \"An operator has put you out", "Cy [1] left");
    ck_assert_ptr_null(
        memmem(memory->list[0].writer.bytes, memory->list[0].writer.size, "guests", 6));
    memory_sink_destroy(memory);
}

TEST(a_lost_link_is_in_the_event_log) {
    struct harness *harness = recorded_game(START(ON));
    struct client *first = harness_join(harness, PLAYER(.name = "Di"));
    fake_network_set_path(first->transport, CUT_PATH);
    RUN_UNTIL(harness, harness_stats(harness).connections.open == 0);
    harness_join(harness, RESUMING(first));
    harness_stop(harness);
    ASSERT_TELLS(agreeing(0), "Di [1] was disconnected: \"The link was lost.\"\n",
                 "Di [1] is connected again\n", ": the server stopped.\n");
    memory_sink_destroy(memory);
}

TEST(a_refusal_is_told_once_a_second_however_often_it_is_asked_for) {
    struct harness *harness = recorded_game(START(ON));
    struct client *pest = harness_join(harness, PLAYER(0));
    for (int i = 0; i < SECOND_TICKS + SECOND_TICKS / 2; i++) {
        client_act(pest, ACTION_TAKE_EGG, 1);
        harness_run(harness, 1);
    }
    ck_assert_uint_gt(lobby_info(server_lobby(harness->server))->counters->actions[OUTCOME_TOO_FAR],
                      SECOND_TICKS);
    harness_stop(harness);

    int lines = 0;
    for (const char *next = agreeing(0).text; (next = strstr(next, "too far away")); next++)
        lines++;
    ck_assert_int_eq(lines, 2);
    memory_sink_destroy(memory);
}

TEST(a_room_keeps_its_own_world_in_its_recording) {
    struct harness *harness = recorded_game(START(NULL));
    harness_join(harness, PLAYER(.room = "old"));
    struct config *yard = small_world_config();
    struct settings settings = *server_settings(harness->server);
    settings.record.enabled = true;
    ck_assert(server_reconfigure(harness->server, &settings, yard->world,
                                 (struct escape[BIOMES_MAX]){0}));
    free(yard);
    harness_join(harness, PLAYER(.room = "new"));
    harness_run(harness, SECOND_TICKS);
    harness_stop(harness);
    ASSERT_TELLS(agreeing(0), "Room old");
    ASSERT_TELLS(agreeing(1), "Room new");
    memory_sink_destroy(memory);
}

TEST(a_full_file_gives_way_to_the_next_and_no_tick_is_lost) {
    struct harness *harness = recorded_game(START(ON));
    /* Below its range, to save time. */
    ((struct settings *)server_settings(harness->server))->record.file_megabytes = 0.04;
    struct client *fidget = harness_join(harness, PLAYER(.name = "Ed"));
    for (int i = 0; memory->count < 3; i++) {
        ck_assert_int_lt(i, 10 * PATIENCE_TICKS);
        client_steer(fidget, i % 2 ? 9000 : -9000, 0);
        harness_run(harness, 1);
    }
    uint32_t ticks = newest_room(harness->server)->tick;
    harness_stop(harness);

    for (uint32_t i = 0; i < 3; i++) {
        struct playback playback = agreeing(i);
        ASSERT_TELLS(playback, i > 0 ? "Ed [1] is in seat 0" : "Ed [1] joined",
                     i < 2 ? "goes on in its next file" : "the server stopped");
        ticks -= playback.result.ticks_agreed;
        ck_assert_uint_le(memory->list[i].writer.size, 40000);
        ck_assert(i == 0 || strcmp(memory->list[i - 1].name, memory->list[i].name) < 0);
    }
    ck_assert_uint_eq(ticks, 0);
    memory_sink_destroy(memory);
}

TEST(a_new_directory_means_a_new_file) {
    struct harness *harness = recorded_game(START(ON));
    harness_join(harness, PLAYER(0));
    set(harness, "record.directory", "elsewhere");
    harness_run(harness, SECOND_TICKS);
    harness_stop(harness);
    ck_assert_uint_eq(memory->count, 2);
    ck_assert_uint_eq(agreeing(1).result.ticks_agreed, SECOND_TICKS);
    memory_sink_destroy(memory);
}

TEST(switching_on_is_spread_over_ticks) {
    struct harness *harness = recorded_game(START("server.room_size=1"));
    for (int i = 0; i < 10; i++)
        harness_join(harness, PLAYER(0));
    set(harness, "record.enabled", "true");
    harness_run(harness, 1);
    ck_assert_uint_eq(memory->count, 8);
    harness_run(harness, 1);
    ck_assert_uint_eq(memory->count, 10);
    harness_stop(harness);
    memory_sink_destroy(memory);
}

TEST(a_failed_file_is_left_cut_while_play_goes_on_and_another_is_tried) {
    struct harness *harness = recorded_game(START(ON));
    struct client *client = harness_join(harness, PLAYER(0));
    harness_run(harness, 2 * SECOND_TICKS);
    memory->is_failing = true;
    RUN_UNTIL(harness, memory->list[0].is_closed);
    memory->is_failing = false;
    harness_earn_egg(harness, client);
    ck_assert_uint_eq(memory->count, 1);
    harness_run(harness, 10 * SECOND_TICKS);
    harness_stop(harness);

    ck_assert_uint_eq(memory->count, 2);
    ck_assert(agreeing(0).result.is_cut);
    ck_assert(!agreeing(1).result.is_cut);
    memory_sink_destroy(memory);
}
