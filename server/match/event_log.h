/* Each heist in words, for the log, the live map and recordings. */
#ifndef SERVER_MATCH_EVENT_LOG_H
#define SERVER_MATCH_EVENT_LOG_H

#include "server/game/event.h"

enum { EVENT_LOG_LINES = 32, EVENT_LOG_LINE_SIZE = 400 };

/* The latest lines of one room. Line n, counted from 0, is at n % STORY_LINES. */
struct event_log {
    uint64_t count;
    char lines[EVENT_LOG_LINES][EVENT_LOG_LINE_SIZE];
};

/* The first line from `since` on that is still kept. `story` may be NULL. */
static inline uint64_t event_log_oldest(const struct event_log *story, uint64_t since) {
    uint64_t kept_from =
        story && story->count > EVENT_LOG_LINES ? story->count - EVENT_LOG_LINES : 0;
    return since > kept_from ? since : kept_from;
}

struct match;
struct member;

/* False if the event is not worth a line. Any player that it names must still be a member. */
bool story_tell(const struct match *match, const struct game_event *event,
                char line[EVENT_LOG_LINE_SIZE]);

/* The same for a recording, which must settle disputes: more events, and with ids and places. */
bool story_testify(const struct match *match, const struct game_event *event,
                   char line[EVENT_LOG_LINE_SIZE]);

/* Who is in the seat as a recording begins. False if the room has nobody there. */
bool story_introduce(const struct match *match, uint32_t seat, char line[EVENT_LOG_LINE_SIZE]);

struct story_name {
    char text[PLAYER_NAME_SIZE + sizeof " [18446744073709551615]"];
};

/* With the player's id, since two may have one name. */
struct story_name story_exact_name(const struct member *member);

#endif
