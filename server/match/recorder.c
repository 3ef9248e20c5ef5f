#include "server/match/recorder.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "server/config/table.h"
#include "server/match/event_log.h"
#include "server/record/recording.h"

enum { FLUSH_PERIOD_MS = 1000, RETRY_PERIOD_MS = 10000 };

/* Each copies a whole room, so switching on is spread over several ticks. */
enum { BEGINNINGS_PER_TICK = 8 };

/* A file is full while it still has this much room for its last ticks. */
enum { HEADROOM_BYTES = 32 * 1024 };

static bool any_differs(const struct settings *a, const struct settings *b) {
    for (const struct setting *it = setting_table; it < setting_table + setting_count; it++)
        if (setting_differs(it, a, b))
            return true;
    return false;
}

/* Printing a world takes milliseconds, and the next room most often wants the same. */
static const char *rules_text(struct server *server, const struct room *room) {
    struct recorder *recorder = &server->recorder;
    if (!recorder->rules.text || recorder->rules.world != room->world ||
        recorder->rules.reload_count != server->reload_count ||
        any_differs(&recorder->rules.settings, room->settings)) {
        free(recorder->rules.text);
        recorder->rules.text = config_rules_text(room->settings, room->world);
        recorder->rules.world = room->world;
        recorder->rules.settings = *room->settings;
        recorder->rules.reload_count = server->reload_count;
    }
    return recorder->rules.text;
}

static bool take_turn_to_begin(struct server *server) {
    struct recorder *recorder = &server->recorder;
    if (recorder->turn_tick != server->stats.ticks) {
        recorder->turn_tick = server->stats.ticks;
        recorder->turns_taken = 0;
    }
    return recorder->turns_taken++ < BEGINNINGS_PER_TICK;
}

static void begin(struct server *server, struct match *match) {
    struct recording_options options = {
        .sink = server->recorder.sink,
        .server_settings = server->settings,
        .room = &match->room,
        .room_name = match->name,
        .rules_text = rules_text(server, &match->room),
        .now_unix_ms = server_unix_ms(server),
    };
    struct recording *recording = options.rules_text ? recording_begin(&options) : NULL;
    match->recording.file = recording;
    match->recording.due_ms = server->now_ms + (recording ? FLUSH_PERIOD_MS : RETRY_PERIOD_MS);
    if (!recording)
        return;
    match->recording.opening_bytes = recording_size(recording);
    match->recording.reload_count = server->reload_count;
    match->recording.limits = server->settings->record;

    char line[EVENT_LOG_LINE_SIZE];
    for (uint32_t seat = 0; seat < match->room.seat_count; seat++)
        if (story_introduce(match, seat, line))
            recording_tell(recording, options.now_unix_ms, line);
}

void recorder_end(const struct server *server, struct match *match, const char *why) {
    if (match->recording.file)
        recording_end(match->recording.file, server_unix_ms(server), why);
    match->recording.file = NULL;
    match->recording.due_ms = 0;
}

/* However large the world, at least half of a file is play. */
static bool is_full(const struct server *server, const struct match *match) {
    size_t size = recording_size(match->recording.file);
    return (double)(size + HEADROOM_BYTES) > server->settings->record.file_megabytes * 1e6 &&
           size > 2 * match->recording.opening_bytes;
}

static bool is_kept_otherwise(const struct record_settings *a, const struct record_settings *b) {
    return strcmp(a->directory, b->directory) != 0 || a->total_megabytes != b->total_megabytes ||
           a->keep_free_megabytes != b->keep_free_megabytes;
}

static void follow_reload(const struct server *server, struct match *match) {
    match->recording.reload_count = server->reload_count;
    match->recording.is_stale =
        is_kept_otherwise(&match->recording.limits, &server->settings->record);
    recording_follow_settings(match->recording.file, server_unix_ms(server));
}

void recorder_before_step(struct server *server, struct match *match,
                          const struct command *commands, size_t count) {
    if (!server->settings->record.enabled || !server->recorder.sink) {
        recorder_end(server, match, "recording was switched off");
        return;
    }
    if (match->recording.file && match->recording.reload_count != server->reload_count)
        follow_reload(server, match);

    bool wants_file = match->recording.file ? match->recording.is_stale || is_full(server, match)
                                            : server->now_ms >= match->recording.due_ms;
    if (wants_file && take_turn_to_begin(server)) {
        recorder_end(server, match, "the room goes on in its next file");
        match->recording.is_stale = false;
        begin(server, match);
    }
    if (match->recording.file)
        recording_add_tick(match->recording.file, commands, count);
}

/* A client can ask to be refused many times a tick, and that must not drown the story. */
static bool is_repeat(struct match *match, const struct game_event *event) {
    _Static_assert(OUTCOME_COUNT <= 32, "each outcome has a bit");
    if (event->kind != EVENT_RESULT)
        return false;
    uint32_t *told = &match->recording.outcomes_told[entity_index(event->subject)];
    uint32_t before = *told;
    *told |= UINT32_C(1) << event->result.outcome;
    return *told == before;
}

void recorder_after_step(struct server *server, struct match *match,
                         const struct game_events *events) {
    struct recording *recording = match->recording.file;
    if (!recording)
        return;
    char line[EVENT_LOG_LINE_SIZE];
    for (uint32_t i = 0; i < events->count; i++)
        if (!is_repeat(match, &events->list[i]) && story_testify(match, &events->list[i], line))
            recording_tell(recording, server_unix_ms(server), line);

    if (server->now_ms < match->recording.due_ms)
        return;
    match->recording.due_ms = server->now_ms + FLUSH_PERIOD_MS;
    memset(match->recording.outcomes_told, 0, sizeof match->recording.outcomes_told);
    if (!recording_flush(recording, server_unix_ms(server))) {
        recorder_end(server, match, "its file failed");
        match->recording.due_ms = server->now_ms + RETRY_PERIOD_MS;
    }
}

void recorder_note(const struct server *server, const struct member *member, const char *format,
                   ...) {
    if (!member || !member->match->recording.file)
        return;
    char line[EVENT_LOG_LINE_SIZE];
    size_t length = (size_t)snprintf(line, sizeof line, "%s ", story_exact_name(member).text);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(line + length, sizeof line - length, format, arguments);
    va_end(arguments);
    recording_tell(member->match->recording.file, server_unix_ms(server), line);
}
