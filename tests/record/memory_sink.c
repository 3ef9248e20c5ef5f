#include "tests/record/memory_sink.h"

#include <stdlib.h>

#include "server/record/format.h"
#include "tests/game/support/crowd.h"
#include "tests/support/small_world.h"

static void *open_file(struct record_sink *sink, const char *name,
                       const struct settings *settings) {
    (void)settings;
    struct memory_sink *memory = (struct memory_sink *)sink;
    ck_assert_uint_lt(memory->count, MEMORY_FILES_MAX);
    struct memory_file *recorded = &memory->list[memory->count++];
    snprintf(recorded->name, sizeof recorded->name, "%s", name);
    return recorded;
}

static bool append_to_file(struct record_sink *sink, void *file, const uint8_t *bytes,
                           size_t size) {
    if (((struct memory_sink *)sink)->is_failing)
        return false;
    writer_raw(&((struct memory_file *)file)->writer, bytes, size);
    return true;
}

static void close_file(struct record_sink *sink, void *file) {
    (void)sink;
    ((struct memory_file *)file)->is_closed = true;
}

struct memory_sink *memory_sink_create(void) {
    struct memory_sink *memory = calloc(1, sizeof *memory);
    ck_assert_ptr_nonnull(memory);
    memory->sink = (struct record_sink){open_file, append_to_file, close_file};
    return memory;
}

void memory_sink_destroy(struct memory_sink *memory) {
    for (uint32_t i = 0; i < memory->count; i++) {
        ck_assert(memory->list[i].is_closed);
        free(memory->list[i].writer.bytes);
    }
    free(memory);
}

static void expect_no_error(void *context, enum config_severity severity, const char *message) {
    (void)context;
    ck_assert_msg(severity != CONFIG_ERROR, "%s", message);
}

struct config *small_world_config(void) {
    static const char text[] = "server = { room_size = 4; }; eggs = { big_egg_nest_index = 2; };\n"
                               "world = {\n" SMALL_WORLD_GROUND YARD_ADDITIONS "};\n";
    return config_load(&(struct config_source){.text = text}, expect_no_error, NULL);
}

struct memory_file *record_crowd(struct memory_sink *memory, struct recording_plan plan) {
    struct config *config = plan.config;
    static struct room room;
    static struct crowd crowd;
    static struct game_events events;
    memset(&room, 0, sizeof room);
    crowd = (struct crowd){.rng.state = 2, .has_mods = plan.has_mods};
    room_open(&room, config->world, &config->settings, 1);
    while (room.tick < plan.unrecorded_seconds * RECORDED_SECOND_TICKS) {
        crowd_decide(&crowd, &room);
        room_step(&room, crowd.commands, crowd.command_count, &events);
    }

    int64_t now_ms = RECORDED_START_UNIX_MS;
    char *rules = config_rules_text(&config->settings, config->world);
    struct recording *recording = recording_begin(&(struct recording_options){
        &memory->sink, &config->settings, &room, "yard", rules, now_ms});
    free(rules);
    for (uint32_t second = 1; second <= plan.seconds; second++) {
        for (int i = 0; i < RECORDED_SECOND_TICKS; i++) {
            if (plan.before_step)
                plan.before_step(&room, recording);
            crowd_decide(&crowd, &room);
            recording_add_tick(recording, crowd.commands, crowd.command_count);
            room_step(&room, crowd.commands, crowd.command_count, &events);
        }
        char line[32];
        snprintf(line, sizeof line, "second %u passed", second);
        now_ms += 1000;
        recording_log(recording, now_ms, line);
        recording_flush(recording, now_ms);
    }
    recording_end(recording, now_ms, "the script is over");
    return &memory->list[memory->count - 1];
}

static size_t entries_size(const uint8_t *block) {
    return block[0] | block[1] << 8 | block[2] << 16 | (size_t)block[3] << 24;
}

size_t memory_file_block_offset(const struct memory_file *recorded, uint32_t block) {
    size_t offset = RECORD_MAGIC_BYTES + 1;
    for (; block > 0; block--)
        offset += BLOCK_HEADER_BYTES + entries_size(recorded->writer.bytes + offset);
    return offset;
}

void memory_file_reseal(struct memory_file *recorded, uint32_t block) {
    uint8_t *start = recorded->writer.bytes + memory_file_block_offset(recorded, block);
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
