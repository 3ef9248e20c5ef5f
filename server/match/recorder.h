/* Decides when each room's recording begins and ends, and feeds it. While record.enabled is set, a
 * room that has none begins one at its next step. */
#ifndef SERVER_MATCH_RECORDER_H
#define SERVER_MATCH_RECORDER_H

#include "server/record/sink.h"
#include "server/replicate/update.h"
#include "server/util/context.h"

struct recorder;      /* one for the server */
struct room_recorder; /* one for each room; freed with free */

/* NULL when out of memory. Without a sink, nothing is recorded. */
struct recorder *recorder_create(const struct context *context, struct record_sink *sink);
void recorder_destroy(struct recorder *recorder);
struct room_recorder *room_recorder_create(struct recorder *recorder, const char *room_name,
                                           const struct roster *roster);

/* Before each step. True if it has begun a new file, to which the players must be introduced. */
bool recorder_open_file(struct room_recorder *room);
void recorder_introduce(struct room_recorder *room, uint32_t seat, bool is_connected);

/* Around each step, and the second while those who left are still in the roster. */
void recorder_add_commands(struct room_recorder *room, const struct command *commands,
                           size_t count);
void recorder_add_events(struct room_recorder *room, const struct game_events *events);

/* Logs what the room itself never hears of, after the player's name. */
__attribute__((format(printf, 3, 4))) void recorder_note(struct room_recorder *room, uint32_t seat,
                                                         const char *format, ...);

/* Ends the room's recording, if it has one. */
void recorder_end(struct room_recorder *room, const char *why);

#endif
