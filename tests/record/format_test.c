/* What keeps old recordings honest: the rules cannot change unnoticed, and format 1 still opens. */
#include <inttypes.h>

#include "server/config/table.h"
#include "server/game/pack.h"
#include "tests/game/support/crowd.h"
#include "tests/record/memory_sink.h"

/* Where the script below ends under each version of the rules, from 1 on. */
static const uint64_t script_hashes[] = {
    UINT64_C(0xe079002958f83526),
    UINT64_C(0xdfd72f09f57246c8),
};

_Static_assert(COUNT_OF(script_hashes) == RULES_VERSION, "each version of the rules has a hash");

static void expect_no_error(void *context, enum config_severity severity, const char *message) {
    (void)context;
    ck_assert_msg(severity != CONFIG_ERROR, "%s", message);
}

/* Every switch that may change in play is turned over on the way, so that both its rules are met.
 */
static void turn_switches(struct settings *settings) {
    for (const struct setting *it = setting_table; it < setting_table + setting_count; it++)
        if (it->type.kind == VALUE_SWITCH && it->change == RELOADS)
            *(bool *)((char *)settings + it->offset) ^= true;
}

TEST(the_rules_are_those_of_their_version) {
    enum { TICKS = 18000 };
    static struct room room;
    static struct game_events events;
    static struct crowd crowd = {.rng.state = 1};
    struct config *config = config_load(&(struct config_source){0}, expect_no_error, NULL);
    struct event_counters counters = {0};
    uint64_t hash = 0;
    room_open(&room, config->world, &config->settings, 1);
    while (room.tick < TICKS) {
        if (room.tick == TICKS * 2 / 3)
            turn_switches(&config->settings);
        crowd.has_mods = room.tick >= TICKS * 5 / 6;
        crowd_decide(&crowd, &room);
        room_step(&room, crowd.commands, crowd.command_count, &events);
        counters_add(&counters, &events);
        if (room.tick % RECORDED_SECOND_TICKS == 0)
            hash = 31 * hash + room_hash(&room);
    }
    config_free(config);

    ck_assert(counters_have_everything(&counters));
    ck_assert_msg(hash == script_hashes[RULES_VERSION - 1],
                  "the script now comes to 0x%016" PRIx64 ". If the rules changed, add that to "
                  "script_hashes and raise RULES_VERSION. If only the script, a default or the "
                  "built-in world did, put it in place of the last",
                  hash);
}

/* Written by nestd 0.1.0, and never to be brought up to date. */
static const char format_1[] =
    "nestrec\1\357\1\0\0\20\376\377\3779\306\223\277\301%1\357\1\30\1\0\200\240\361\302\2614\13ne"
    "std 0.1.0\3den\5\277\3\1\330\2server={room_size=2;};eggs={big_egg_nest_index=1;};world={boun"
    "ds={x=[-9,40];z=[-9,9];};safe_zone={edge_x=0;spawns=([-4,0]);bases=({x=[-8,-6];z=[-8,-6];});"
    "treadmill={x=[-8,-6];z=[6,8];};};biomes=({name=\"Y\";x=[0,40];nests=([9,0]);guardians=({id="
    "\"g\";speed=9;pad=0;height=4;home=[30,0];});pets=({id=\"p\";name=\"P\";rarity=\"Common\";wei"
    "ght_kg=1;});});};c\0\253\360\323\364\257\356\274\267<\2\1\0\250F\0\0\0\0\0\0\0\0\200\10\0"
    "\200\200\200\200\200\200\200\237@\0\200\200\200\200\200\200\200\221@\0\0\0\0\0\200\200\200"
    "\200\200\200\200\370\277\1\0\0\0\0\0\0\0\0\0\0\0\0\0\0\1\0\1\0\251\"\0\0\200\200\200\200\200"
    "\200\200\221@\0\0\0\0\0\0\0\0\3\21\0\200\240\361\302\2614\245\222\276\243\370\217\315\204"
    "\243\1\3\1\0\0\374\376\377\377\377\216GD\304\314\246\372\7!\30\0\0\0\0\200\200\200\200\200"
    "\200\200\230@\0\0\0\0\0\1\200\200\200\200\200\200\200\232@\21\11\10\0\7\20\377\1\210\16\15\2"
    "\6\320\17\2\4'\11\14\350\7\6\26\21eggs.hold_seconds\0030.0\2:\2\344\240\361\302\26142the set"
    "ting eggs.hold_seconds went from 1.0 to 0.0\7\1\12\7;\10\0\200\200\200\200\200\200\200\237@"
    "\0\20\1\3\24\34\0\0\0\200\200\200\200\200\200\200\247@\200\200\200\200\200\200\240\253@\1\0"
    "\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\7\5\24\0\7\1\1\7\2\14\1\2\33\6\310\241\361\302\2614"
    "\23Ada [1] took an egg\3\20\6\310\241\361\302\2614\247\230\270\317\220\310\317\211b-\0\0\0"
    "\322\377\377\377\274\313\5\224\231\221Z\34\7\2\4\1\7\2\4\0\3\21\10\254\242\361\302\2614\250"
    "\350\257\216\357\374\334\224\305\1\4\20\17the room closed";

TEST(a_recording_of_format_1_prints_its_event_log_and_reruns_under_its_own_rules) {
    struct playback playback = play_back(format_1, sizeof format_1 - 1);
    ASSERT_SAYS(playback,
                "Room den from 2027-01-15T08:00:00.000Z, tick 0, as recorded by nestd 0.1.0.\n"
                "2027-01-15T08:00:00.100Z       2  the setting eggs.hold_seconds went from 1.0 to "
                "0.0\n"
                "2027-01-15T08:00:00.200Z       6  Ada [1] took an egg\n"
                "The recording ends at 2027-01-15T08:00:00.300Z, tick 8: the room closed.\n");
    ASSERT_VERDICT(playback, REPLAY_AGREES);
    ck_assert_uint_eq(playback.result.ticks_agreed, 8);
}
