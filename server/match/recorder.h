/* Decides when each match's recording begins and ends, and feeds it. While record.enabled is set, a
 * match that has none begins one at its next step. */
#ifndef SERVER_MATCH_RECORDER_H
#define SERVER_MATCH_RECORDER_H

#include "server/core/state.h"

/* Around each room_step, and the second before any member that left is destroyed. */
void recorder_before_step(struct server *server, struct match *match,
                          const struct command *commands, size_t count);
void recorder_after_step(struct server *server, struct match *match,
                         const struct game_events *events);

/* Tells what the room itself never hears of, after the member's name. */
__attribute__((format(printf, 3, 4))) void
recorder_note(const struct server *server, const struct member *member, const char *format, ...);

/* Ends the match's recording, if it has one. */
void recorder_end(const struct server *server, struct match *match, const char *why);

#endif
