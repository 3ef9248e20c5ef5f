/* A room's events in words, for the log, the live map and recordings. */
#ifndef SERVER_MATCH_EVENT_LOG_H
#define SERVER_MATCH_EVENT_LOG_H

#include "server/replicate/update.h"

enum { EVENT_LOG_LINES = 32, EVENT_LOG_LINE_SIZE = 1024 };

/* The latest lines of one room. Line n, counted from 0, is at n % EVENT_LOG_LINES. */
struct event_log {
    uint64_t count;
    char lines[EVENT_LOG_LINES][EVENT_LOG_LINE_SIZE];
};

/* The first line from `since` on that is still kept. `log` may be NULL. */
static inline uint64_t event_log_oldest(const struct event_log *log, uint64_t since) {
    uint64_t kept_from = log && log->count > EVENT_LOG_LINES ? log->count - EVENT_LOG_LINES : 0;
    return since > kept_from ? since : kept_from;
}

/* False if the event is not worth a line. Any player that it names must still be in the roster. */
bool event_log_line(const struct roster *roster, const struct game_event *event,
                    char line[EVENT_LOG_LINE_SIZE]);

/* The same for a recording, which must settle disputes: more events, and with ids and places. */
bool event_log_detailed_line(const struct roster *roster, const struct game_event *event,
                             char line[EVENT_LOG_LINE_SIZE]);

/* Who is in the seat as a recording begins. False if the room has nobody there. */
bool event_log_introduction(const struct roster *roster, uint32_t seat, bool is_connected,
                            char line[EVENT_LOG_LINE_SIZE]);

struct logged_name {
    char text[DISPLAY_NAME_SIZE]; /* which also holds a player's name and id */
};

/* With the player's id, since two may have one name. */
struct logged_name event_log_exact_name(const struct profile *profile);

#endif
