/* Writes one file of one room. Entries gather in memory, and reach the sink a block at a time. */
#ifndef SERVER_RECORD_RECORDING_H
#define SERVER_RECORD_RECORDING_H

#include "server/game/room.h"
#include "server/record/sink.h"

/* With the NUL. */
enum { RECORD_LINE_SIZE = 1024 };

struct recording;

/* The sink and the room are borrowed until the end. */
struct recording_options {
    struct record_sink *sink;
    const struct settings *server_settings; /* for the sink */
    const struct room *room;
    const char *room_name;
    const char *rules_text; /* config_rules_text of the room */
    int64_t now_unix_ms;
};

/* Between two steps. NULL if the sink has no file to give, or there is no memory. */
struct recording *recording_begin(const struct recording_options *options);

/* Notes which of the room's settings have changed since it last looked. */
void recording_follow_settings(struct recording *recording, int64_t now_unix_ms);

/* Just before each step. */
void recording_add_tick(struct recording *recording, const struct command *commands, size_t count);

/* Adds a line to the event log. */
void recording_log(struct recording *recording, int64_t now_unix_ms, const char *line);

/* Between two steps: ends the block with the room's hash. False if the file has failed. */
bool recording_flush(struct recording *recording, int64_t now_unix_ms);

/* Flushes and frees it. */
void recording_end(struct recording *recording, int64_t now_unix_ms, const char *why);

/* With what is yet to be flushed. */
size_t recording_size(const struct recording *recording);

#endif
