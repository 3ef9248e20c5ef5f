/* A player's seat in a match, which outlasts any one connection. The room hears of a new member on
 * its next step, and likewise of one whose grace period has run out. */
#ifndef SERVER_MATCH_MEMBER_H
#define SERVER_MATCH_MEMBER_H

#include "server/match/session.h"
#include "server/util/rate.h"

struct member;

/* The part of a member that a restart keeps. */
struct member_state {
    struct address address; /* of its latest connection */
    uint64_t grace_until_ms;
    bool is_to_die;
    bool is_trusted; /* by N8; it matters only until the room's next step */
    bool is_awaited; /* told to hold on through a restart, and their room has not yet gone on */
    bool is_kicked;  /* and still here, as their room has yet to step */

    uint64_t party;       /* or 0 */
    char look[LOOK_SIZE]; /* as their token claims, or empty */
};

struct member_info {
    const struct match_info *match;
    uint32_t seat;
    const struct player *player;   /* whose id is 0 until the room has stepped */
    struct connection *connection; /* these two are NULL while the link is lost */
    struct session *session;
    bool wants_countdown, is_social; /* as its latest connection asked */
    struct inventory inventory;
    struct member_state state;
};

/* For match.c. NULL when out of memory. */
struct member *member_create(const struct match_info *match, uint32_t seat, struct account *account,
                             struct member_state state);
void member_destroy(struct member *member);

/* The room has seen the character off. */
void member_log_leaving(const struct member *member);

const struct member_info *member_info(const struct member *member);
const struct account_info *member_account(const struct member *member);

/* Whether it has a client that has had its Welcome. `member` may be NULL. */
bool member_is_playing(const struct member *member);

/* ---- Coming and going */

/* Gives the character to this connection, closing any other. False when out of memory. */
bool member_attach(struct member *member, struct connection *connection,
                   const struct session_options *options);

/* Its connection has closed. The character leaves, or else waits for the grace period. */
void member_detach(struct member *member);

/* The character leaves, and its client, if any, is told why. `text` may be NULL. */
void member_expel(struct member *member, Nest__Goodbye__Reason reason, const char *text);

/* The same, and they cannot come back before it has gone. */
void member_kick(struct member *member, const char *text);

/* `look` is their token's claim, or empty. */
void member_set_look(struct member *member, const char look[LOOK_SIZE]);

/* They die on the next step. */
void member_kill(struct member *member);

/* A drain or a stop is about to send them away. Wherever they soon join, they meet the others of
 * their public room. */
void member_keep_together(const struct member *member);

/* The server is restarting, and their room will wait for them. */
void member_await(struct member *member);

/* The room goes on after standing still since then. */
void member_end_pause(struct member *member, uint64_t since_ms);

/* ---- Around the room's step */

/* Each needs the memory that the one before asked for. */
void member_prefetch(const struct member *member);
void member_prefetch_session(const struct member *member);

/* Writes this tick's commands at `out`, and returns where the next member's go. */
struct command *member_add_commands(struct member *member, struct command *out);

/* Counts the tick as play, unless the link is lost, and saves what is due. */
void member_end_tick(struct member *member);

/* For chat.c: what they have lately said, and been told that they say too fast. */
struct chat_buckets {
    struct bucket lines, refusals;
};
struct chat_buckets *member_chat_buckets(struct member *member);

/* ---- The profile */

struct inventory *member_inventory(struct member *member);

void member_deliver(struct member *member, const struct egg *egg);
void member_settle(struct member *member);

/* The profile or the settings have changed, so the room must be told their stats again. */
void member_refresh_stats(struct member *member);

void member_handle_account_event(const struct account_event *event);

#endif
