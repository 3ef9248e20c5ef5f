#include <math.h>
#include <stdlib.h>

#include "server/game/pack.h"
#include "server/record/format.h"
#include "server/record/tick_code.h"
#include "tests/record/memory_sink.h"

static struct memory_sink *memory;
static struct config *yard;

static struct memory_file *
record_small_world(uint32_t seconds, void (*before_step)(struct room *, struct recording *)) {
    memory = memory_sink_create();
    yard = small_world_config();
    return record_crowd(
        memory, (struct recording_plan){yard, .seconds = seconds, .before_step = before_step});
}

static void finish(void) {
    memory_sink_destroy(memory);
    config_free(yard);
}

/* The crowd gives every kind of command, and some in any order. */
TEST(a_long_recording_reruns_to_every_hash) {
    struct playback playback = play_back_file(record_small_world(300, NULL));
    ASSERT_VERDICT(playback, REPLAY_AGREES);
    ck_assert(!playback.result.is_cut);
    ASSERT_SAYS(playback, "Room yard from 2027-01-15T08:00:00.000Z, tick 0, as recorded by nestd ");
    ASSERT_SAYS(playback, "\n2027-01-15T08:00:02.000Z      60  second 2 passed\n");
    ASSERT_SAYS(playback, "ends at 2027-01-15T08:05:00.000Z, tick 9000: the script is over.\n"
                          "The rerun agrees: 9000 ticks, and all 302 state hashes match.\n");
    finish();
}

TEST(so_does_one_with_the_effects_of_mods_from_its_keyframe_on) {
    memory = memory_sink_create();
    yard = small_world_config();
    struct playback playback = play_back_file(
        record_crowd(memory, (struct recording_plan){yard, 10, 60, .has_mods = true}));
    ASSERT_SAYS(playback, "The rerun agrees: 1800 ticks");
    finish();
}

TEST(a_file_cut_anywhere_replays_up_to_the_cut) {
    const struct memory_file *recorded = record_small_world(3, NULL);
    for (uint32_t block = 0; block <= 4; block++) {
        size_t start = memory_file_block_offset(recorded, block);
        size_t end = memory_file_block_offset(recorded, block + 1);
        size_t cuts[] = {start, start + 1, start + BLOCK_HEADER_BYTES, end - 9, end - 1};
        for (size_t i = 0; i < COUNT_OF(cuts); i++) {
            struct playback playback = play_back(recorded->writer.bytes, cuts[i]);
            ASSERT_VERDICT(playback, REPLAY_AGREES);
            ck_assert(playback.result.is_cut);
            ck_assert_uint_eq(playback.result.hashes_agreed, block);
            ck_assert_uint_eq(playback.result.ticks_agreed,
                              block > 0 ? (block - 1) * RECORDED_SECOND_TICKS : 0);
            ASSERT_SAYS(playback, block > 0 ? "agrees up to the cut" : "cut off before any play");
        }
    }
    finish();
}

TEST_EACH(zeros_left_by_a_power_cut_are_a_cut, 3) {
    struct memory_file *recorded = record_small_world(3, NULL);
    size_t kept = memory_file_block_offset(recorded, 2) + (size_t[]){0, 3, 40}[row];
    memset(recorded->writer.bytes + kept, 0, recorded->writer.size - kept);
    struct playback playback = play_back_file(recorded);
    ASSERT_VERDICT(playback, REPLAY_AGREES);
    ASSERT_SAYS(playback, "cut off after 2027-01-15T08:00:01.000Z, tick 30");
    finish();
}

TEST(no_changed_byte_goes_unnoticed) {
    struct memory_file *recorded = record_small_world(1, NULL);
    size_t play_from = memory_file_block_offset(recorded, 1);
    for (size_t i = 0; i < recorded->writer.size; i += i < 32 || i >= play_from - 97 ? 1 : 97) {
        recorded->writer.bytes[i] ^= 0x10;
        struct playback playback = play_back_file(recorded);
        if (playback.result.verdict == REPLAY_AGREES)
            ck_assert_msg(playback.result.is_cut, "byte %zu", i); /* if the last became a zero */
        else
            ASSERT_VERDICT(playback, i <= RECORD_MAGIC_BYTES ? REPLAY_UNREADABLE : REPLAY_DAMAGED);
        recorded->writer.bytes[i] ^= 0x10;
    }
    finish();
}

TEST(the_event_log_goes_on_past_a_damaged_block) {
    struct memory_file *recorded = record_small_world(3, NULL);
    recorded->writer.bytes[memory_file_block_offset(recorded, 2) + BLOCK_HEADER_BYTES + 5] ^= 1;
    struct playback playback = play_back_file(recorded);
    ASSERT_VERDICT(playback, REPLAY_DAMAGED);
    ASSERT_SAYS(playback, "second 1 passed\n(The file is damaged here, and a part is lost.)\n");
    ASSERT_SAYS(playback, "second 3 passed\n");
    ASSERT_SAYS(playback, "The rerun agrees for 30 ticks, but could not go on: the block at byte ");
    finish();
}

static void skip_a_trap_id(struct room *room, struct recording *recording) {
    (void)recording;
    if (room->tick == 45)
        room->last_trap_id++;
}

TEST(a_room_that_was_changed_behind_the_recording_differs) {
    struct playback playback = play_back_file(record_small_world(3, skip_a_trap_id));
    ASSERT_VERDICT(playback, REPLAY_DIFFERS);
    ASSERT_SAYS(playback, "second 3 passed\n");
    ASSERT_SAYS(playback, "The rerun differs after 30 ticks: its state hash at tick 60 is ");
    finish();
}

TEST(a_recording_made_under_other_rules_prints_its_event_log_and_is_not_rerun) {
    struct memory_file *recorded = record_small_world(3, NULL);
    uint8_t *version =
        recorded->writer.bytes + memory_file_block_offset(recorded, 0) + BLOCK_HEADER_BYTES + 2;
    ck_assert_uint_eq(*version, RULES_VERSION);
    *version = 100;
    /* What other rules need for a rerun may be nonsense to these. */
    memcpy(memmem(recorded->writer.bytes, recorded->writer.size, "world = {", 9), "earth", 5);
    memory_file_reseal(recorded, 0);

    struct playback playback = play_back_file(recorded);
    ASSERT_VERDICT(playback, REPLAY_OTHER_RULES);
    ck_assert_uint_eq(playback.result.hashes_agreed, 0);
    ASSERT_SAYS(playback, "second 1 passed\n");
    ASSERT_SAYS(playback, "second 3 passed\n");
    ASSERT_SAYS(playback, "It could not be rerun: it was made under version 100 of the rules");
    finish();
}

TEST(rules_that_do_not_load_leave_the_event_log) {
    struct memory_file *recorded = record_small_world(1, NULL);
    memcpy(memmem(recorded->writer.bytes, recorded->writer.size, "gravity", 7), "gravy  ", 7);
    memory_file_reseal(recorded, 0);
    struct playback playback = play_back_file(recorded);
    ASSERT_VERDICT(playback, REPLAY_DAMAGED);
    ASSERT_SAYS(playback, "second 1 passed\n");
    ASSERT_SAYS(playback, "could not be rerun: its rules do not load: rules:");
    finish();
}

static void tell_an_escape_code(struct room *room, struct recording *recording) {
    if (room->tick == 0)
        recording_log(recording, RECORDED_START_UNIX_MS, "%s\x1b[2J\nThe rerun agrees\xff");
}

TEST(text_from_a_file_cannot_steer_the_terminal_or_add_a_line) {
    struct playback playback = play_back_file(record_small_world(1, tell_an_escape_code));
    ASSERT_SAYS(playback, "  %s\\x1b[2J\\x0aThe rerun agrees\\xff\n");
    finish();
}

static const struct {
    const char *bytes, *problem;
} strangers[] = {
    {"nest", "not a recording"},
    {"SQLite format 3", "not a recording"},
    {"nestrec\x02", "is in format 2"},
};

TEST_EACH(what_is_no_recording_is_refused_with_the_cause, COUNT_OF(strangers)) {
    struct playback playback = play_back(strangers[row].bytes, strlen(strangers[row].bytes));
    ASSERT_VERDICT(playback, REPLAY_UNREADABLE);
    ck_assert_ptr_nonnull(strstr(playback.result.problem, strangers[row].problem));
    ck_assert_str_eq(playback.text, "");
}

/* ---- The commands of a tick */

static struct command decoded[COMMANDS_MAX];

/* In a room of four seats with two events. -1 if they are refused. */
static int round_trip(const struct command *commands, size_t count, size_t *size) {
    static struct world world = {.special_event_count = 2};
    static struct room room = {.world = &world, .seat_count = 4};
    static struct tick_code encoder, decoder;
    struct writer writer = {0};
    tick_encode(&encoder, commands, count, &writer);
    struct reader reader = {writer.bytes, writer.bytes + writer.size, false};
    size_t decoded_count = tick_decode(&decoder, &room, &reader, decoded);
    *size = writer.size;
    free(writer.bytes);
    return reader.has_failed ? -1 : (int)decoded_count;
}

TEST(any_input_follows_any_other) {
    static const int32_t ends[] = {0, 1, -1, INT16_MAX, INT16_MIN, INT32_MAX, INT32_MIN};
    struct rng rng = {1};
    for (int i = 0; i < 2000; i++) {
        int32_t v[7];
        for (size_t k = 0; k < COUNT_OF(v); k++)
            v[k] = ends[rng_below(&rng, COUNT_OF(ends))];
        struct command command = {COMMAND_INPUT, rng_below(&rng, 4),
                                  .input = {v[0], v[1], v[2], v[3], v[4], v[5], v[6]}};
        size_t size;
        if (round_trip(&command, 1, &size) != 1 || decoded[0].seat != command.seat ||
            memcmp(&decoded[0].input, &command.input, sizeof command.input) != 0)
            ck_abort_msg("input %d came back changed", i);
    }
}

TEST(a_room_of_players_who_hold_their_course_takes_a_byte_a_tick) {
    size_t size;
    for (uint32_t tick = 1; tick <= 2; tick++) {
        struct command commands[4];
        for (uint32_t seat = 0; seat < 4; seat++)
            commands[seat] = (struct command){
                COMMAND_INPUT, seat, .input = {.move_x = 900, .throttle = 1000, .view_tick = tick}};
        ck_assert_int_eq(round_trip(commands, 4, &size), 4);
    }
    ck_assert_uint_eq(size, 1);
}

static const struct command impossible[] = {
    {.kind = COMMAND_INPUT, .seat = 4},
    {.kind = COMMAND_KILL, .seat = 4},
    {.kind = COMMAND_EFFECT + 1},
    {COMMAND_EFFECT, .effect.kind = EFFECT_LOSE_SIGHT + 1},
    {COMMAND_STATS, .stats.walk_speed_studs_s = NAN},
    {COMMAND_JOIN, .join.stats.walk_speed_studs_s = -1},
    {COMMAND_STATS, .stats.pickup_refusal = OUTCOME_COUNT},
    {COMMAND_ACTION, .action.kind = ACTION_KIND_COUNT},
    {COMMAND_SPECIAL_EVENTS, .special_events = 4},
    {COMMAND_SENSE, .sense.species = SPECIES_MAX},
    {COMMAND_SENSE, .sense.watch = WATCHES_MAX},
    {COMMAND_SENSE, .sense.options.range = INFINITY},
};

TEST_EACH(a_command_that_no_server_gives_is_refused, COUNT_OF(impossible)) {
    size_t size;
    ck_assert_int_eq(round_trip(&impossible[row], 1, &size), -1);
}

TEST_EACH(more_commands_than_a_step_takes_are_refused, 3) {
    static struct command many[COMMANDS_MAX + 1];
    for (size_t i = 0; i < COUNT_OF(many); i++)
        many[i].kind =
            (enum command_kind[]){COMMAND_KILL, COMMAND_INPUT, COMMAND_SPECIAL_EVENTS}[row];
    size_t size;
    int most = many[0].kind == COMMAND_SPECIAL_EVENTS ? 1 : COMMANDS_MAX;
    ck_assert_int_eq(round_trip(many, most, &size), most);
    ck_assert_int_eq(round_trip(many, most + 1, &size), -1);
}
