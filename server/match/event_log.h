/* A room's events in words, for the log, the live map and recordings. */
#ifndef SERVER_MATCH_EVENT_LOG_H
#define SERVER_MATCH_EVENT_LOG_H

#include "server/replicate/update.h"

enum { EVENT_LOG_LINE_SIZE = 1024 };

/* False if the event is not worth a line. Any player that it names must still be in the roster. */
bool event_log_line(const struct roster *roster, const struct game_event *event,
                    char line[EVENT_LOG_LINE_SIZE]);

/* The same for a recording, which must settle disputes: more events, and with ids and places. */
bool event_log_detailed_line(const struct roster *roster, const struct game_event *event,
                             char line[EVENT_LOG_LINE_SIZE]);

/* The same events for the history, and with a mark in place of each player's name. */
#define MARK_SUBJECT "\001"
#define MARK_OTHER "\002"
bool event_log_marked_line(const struct roster *roster, const struct game_event *event,
                           char line[EVENT_LOG_LINE_SIZE]);

/* Where it happened, as the step left things. NULL for nowhere, and for a player who has gone. */
const struct vec2 *event_log_place(const struct room *room, const struct game_event *event);

/* The outcomes that each seat's actions have had since this was zeroed, a bit for each. */
struct told_outcomes {
    uint32_t seats[ROOM_SIZE_MAX];
    uint32_t effect_count;
};

/* A client can ask to be refused many times a tick, and a mod can have many effects. Neither must
 * flood a log. */
bool event_log_is_repeat(struct told_outcomes *told, const struct game_event *event);

/* Who is in the seat as a recording begins. False if the room has nobody there. */
bool event_log_introduction(const struct roster *roster, uint32_t seat, bool is_connected,
                            char line[EVENT_LOG_LINE_SIZE]);

struct logged_name {
    char text[DISPLAY_NAME_SIZE]; /* which also holds a player's name and id */
};

/* With the player's id, since two may have one name. */
struct logged_name event_log_exact_name(const struct profile *profile);

#endif
