#include "server/record/recording.h"

#include <config.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "server/config/table.h"
#include "server/game/pack.h"
#include "server/record/format.h"
#include "server/record/tick_code.h"

/* More than a second of a full room usually comes to, and less than a keyframe. */
enum { KEPT_CAPACITY_BYTES = 32 * 1024 };

struct recording {
    struct record_sink *sink;
    void *file;
    const struct room *room;
    bool has_failed;
    size_t flushed_bytes, header_offset;

    struct writer block;  /* the magic at first, a place for the header, and the entries so far */
    struct writer fields; /* of the entry being written */
    struct tick_code code;

    struct settings settings; /* as the file has them */
};

static void open_block(struct recording *recording) {
    static const uint8_t header[BLOCK_HEADER_BYTES];
    recording->header_offset = recording->block.size;
    writer_raw(&recording->block, header, sizeof header);
}

static void add_entry(struct recording *recording, enum entry_kind kind) {
    writer_number(&recording->block, kind);
    writer_blob(&recording->block, recording->fields.bytes, recording->fields.size);
    recording->fields.size = 0;
}

static void put_moment(struct recording *recording, int64_t now_unix_ms) {
    writer_number(&recording->fields, recording->room->tick);
    writer_number(&recording->fields, now_unix_ms > 0 ? (uint64_t)now_unix_ms : 0);
}

static void shrink(struct writer *writer) {
    if (writer->capacity <= KEPT_CAPACITY_BYTES)
        return;
    free(writer->bytes);
    *writer = (struct writer){0};
}

static void send_block(struct recording *recording) {
    struct writer *block = &recording->block;
    recording->has_failed |=
        block->has_failed || recording->fields.has_failed || block->size > BLOCK_MAX_BYTES;
    if (!recording->has_failed) {
        block_finish(block->bytes + recording->header_offset,
                     block->size - recording->header_offset - BLOCK_HEADER_BYTES);
        recording->has_failed =
            !recording->sink->append(recording->sink, recording->file, block->bytes, block->size);
    }
    recording->flushed_bytes += block->size;
    block->size = 0;
    shrink(block);
    shrink(&recording->fields);
    open_block(recording);
}

static void add_check(struct recording *recording, int64_t now_unix_ms) {
    put_moment(recording, now_unix_ms);
    writer_number(&recording->fields, room_hash(recording->room));
    add_entry(recording, ENTRY_CHECK);
}

static void add_head(struct recording *recording, const struct recording_options *options) {
    writer_number(&recording->fields, RULES_VERSION);
    put_moment(recording, options->now_unix_ms);
    writer_text(&recording->fields, PACKAGE_STRING);
    writer_text(&recording->fields, options->room_name);
    add_entry(recording, ENTRY_HEAD);
}

static void add_keyframe(struct recording *recording, const char *rules_text) {
    size_t size;
    uint8_t *packed = room_pack(recording->room, &size);
    if (!packed) {
        recording->has_failed = true;
        return;
    }
    writer_number(&recording->fields, ROOM_LAYOUT);
    writer_text(&recording->fields, rules_text);
    writer_blob(&recording->fields, packed, size);
    add_entry(recording, ENTRY_KEYFRAME);
    free(packed);
}

/* The time comes first, so that names sort by it. */
static void choose_name(char name[RECORD_NAME_SIZE], const struct recording_options *options) {
    time_t seconds = (time_t)(options->now_unix_ms / 1000);
    struct tm utc = {0};
    gmtime_r(&seconds, &utc);
    size_t length = strftime(name, RECORD_NAME_SIZE, "%Y%m%dT%H%M%S", &utc);
    (void)snprintf(name + length, RECORD_NAME_SIZE - length, ".%03dZ-%s" RECORD_SUFFIX,
                   (int)(options->now_unix_ms % 1000), options->room_name);
}

struct recording *recording_begin(const struct recording_options *options) {
    struct recording *recording = calloc(1, sizeof *recording);
    if (!recording)
        return NULL;
    recording->sink = options->sink;
    recording->room = options->room;
    recording->settings = *options->room->settings;
    char name[RECORD_NAME_SIZE];
    choose_name(name, options);
    recording->file = options->sink->open(options->sink, name, options->server_settings);
    if (!recording->file) {
        free(recording);
        return NULL;
    }

    writer_raw(&recording->block, RECORD_MAGIC, RECORD_MAGIC_BYTES);
    writer_number(&recording->block, RECORD_FORMAT);
    open_block(recording);
    add_head(recording, options);
    add_keyframe(recording, options->rules_text);
    recording_flush(recording, options->now_unix_ms);
    return recording;
}

void recording_follow_settings(struct recording *recording, int64_t now_unix_ms) {
    const struct settings *now = recording->room->settings;
    for (const struct setting *it = setting_table; it < setting_table + setting_count; it++) {
        if (!setting_differs(it, &recording->settings, now) || !setting_is_for_room(it))
            continue;
        char before[VALUE_TEXT_SIZE];
        char after[VALUE_TEXT_SIZE];
        writer_text(&recording->fields, it->name);
        writer_text(&recording->fields, setting_format(it, now, after));
        add_entry(recording, ENTRY_SETTING);

        char line[RECORD_LINE_SIZE];
        (void)snprintf(line, sizeof line, "the setting %s went from %.100s to %.100s", it->name,
                       setting_format(it, &recording->settings, before), after);
        recording_log(recording, now_unix_ms, line);
        setting_copy(it, &recording->settings, now);
    }
}

void recording_add_tick(struct recording *recording, const struct command *commands, size_t count) {
    tick_encode(&recording->code, commands, count, &recording->fields);
    add_entry(recording, ENTRY_TICK);
}

void recording_log(struct recording *recording, int64_t now_unix_ms, const char *line) {
    put_moment(recording, now_unix_ms);
    writer_blob(&recording->fields, line, strnlen(line, RECORD_LINE_SIZE - 1));
    add_entry(recording, ENTRY_EVENT_LOG);
}

bool recording_flush(struct recording *recording, int64_t now_unix_ms) {
    add_check(recording, now_unix_ms);
    send_block(recording);
    return !recording->has_failed;
}

void recording_end(struct recording *recording, int64_t now_unix_ms, const char *why) {
    add_check(recording, now_unix_ms);
    writer_text(&recording->fields, why);
    add_entry(recording, ENTRY_END);
    send_block(recording);
    recording->sink->close(recording->sink, recording->file);
    free(recording->block.bytes);
    free(recording->fields.bytes);
    free(recording);
}

size_t recording_size(const struct recording *recording) {
    return recording->flushed_bytes + recording->block.size;
}
