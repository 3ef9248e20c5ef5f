#include "tests/record/tapes.h"

#include <stdlib.h>

#include "server/record/format.h"
#include "tests/fuzz/yard.h"
#include "tests/game/crowd.h"

static void *open_tape(struct record_sink *sink, const char *name,
                       const struct settings *settings) {
    (void)settings;
    struct tapes *tapes = (struct tapes *)sink;
    ck_assert_uint_lt(tapes->count, TAPES_MAX);
    struct tape *tape = &tapes->list[tapes->count++];
    snprintf(tape->name, sizeof tape->name, "%s", name);
    return tape;
}

static bool append_to_tape(struct record_sink *sink, void *file, const uint8_t *bytes,
                           size_t size) {
    if (((struct tapes *)sink)->is_failing)
        return false;
    writer_raw(&((struct tape *)file)->writer, bytes, size);
    return true;
}

static void close_tape(struct record_sink *sink, void *file) {
    (void)sink;
    ((struct tape *)file)->is_closed = true;
}

struct tapes *tapes_create(void) {
    struct tapes *tapes = calloc(1, sizeof *tapes);
    ck_assert_ptr_nonnull(tapes);
    tapes->sink = (struct record_sink){open_tape, append_to_tape, close_tape};
    return tapes;
}

void tapes_destroy(struct tapes *tapes) {
    for (uint32_t i = 0; i < tapes->count; i++) {
        ck_assert(tapes->list[i].is_closed);
        free(tapes->list[i].writer.bytes);
    }
    free(tapes);
}

static void expect_no_error(void *context, enum config_severity severity, const char *message) {
    (void)context;
    ck_assert_msg(severity != CONFIG_ERROR, "%s", message);
}

struct config *tape_yard(void) {
    static const char text[] = "server = { room_size = 4; }; eggs = { big_egg_nest_index = 2; };\n"
                               "world = {\n" YARD_GROUND YARD_WILDLIFE "};\n";
    return config_load(&(struct config_source){.text = text}, expect_no_error, NULL);
}

struct tape *tape_crowd(struct tapes *tapes, struct tape_plan plan) {
    struct config *config = plan.config;
    static struct room room;
    static struct crowd crowd;
    static struct game_events events;
    memset(&room, 0, sizeof room);
    crowd = (struct crowd){.rng.state = 2};
    room_open(&room, config->world, &config->settings, 1);
    while (room.tick < plan.unrecorded_seconds * TAPE_SECOND_TICKS) {
        crowd_decide(&crowd, &room);
        room_step(&room, crowd.commands, crowd.command_count, &events);
    }

    int64_t now_ms = TAPE_START_UNIX_MS;
    char *rules = config_rules_text(&config->settings, config->world);
    struct recording *recording = recording_begin(
        &(struct recording_options){&tapes->sink, &config->settings, &room, "yard", rules, now_ms});
    free(rules);
    for (uint32_t second = 1; second <= plan.seconds; second++) {
        for (int i = 0; i < TAPE_SECOND_TICKS; i++) {
            if (plan.meddle)
                plan.meddle(&room, recording);
            crowd_decide(&crowd, &room);
            recording_add_tick(recording, crowd.commands, crowd.command_count);
            room_step(&room, crowd.commands, crowd.command_count, &events);
        }
        char line[32];
        snprintf(line, sizeof line, "second %u passed", second);
        now_ms += 1000;
        recording_tell(recording, now_ms, line);
        recording_flush(recording, now_ms);
    }
    recording_end(recording, now_ms, "the script is over");
    return &tapes->list[tapes->count - 1];
}

static size_t entries_size(const uint8_t *block) {
    return block[0] | block[1] << 8 | block[2] << 16 | (size_t)block[3] << 24;
}

size_t tape_block_offset(const struct tape *tape, uint32_t block) {
    size_t offset = RECORD_MAGIC_BYTES + 1;
    for (; block > 0; block--)
        offset += BLOCK_HEADER_BYTES + entries_size(tape->writer.bytes + offset);
    return offset;
}

void tape_reseal(struct tape *tape, uint32_t block) {
    uint8_t *start = tape->writer.bytes + tape_block_offset(tape, block);
    block_finish(start, entries_size(start));
}

struct playback play_back(const void *bytes, size_t size) {
    static char *text;
    static size_t length;
    free(text);
    FILE *in = fmemopen((void *)bytes, size, "rb");
    FILE *out = open_memstream(&text, &length);
    ck_assert(in && out);
    struct replay_result result = replay(in, out);
    fclose(in);
    fclose(out);
    return (struct playback){result, text};
}
