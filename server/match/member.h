/* A player's place in a match, which outlasts any one connection. */
#ifndef SERVER_MATCH_MEMBER_H
#define SERVER_MATCH_MEMBER_H

#include "server/core/state.h"

/* Takes a free seat, which the match must have. NULL when out of memory. */
struct member *member_create(struct server *server, struct match *match, struct account *account);
struct member *member_create_at(struct server *server, struct match *match, uint32_t seat,
                                struct account *account);

/* Once the room has let them go, with whatever they still had to sit out. */
void member_destroy(struct server *server, struct member *member, struct penalty_timers penalties);

/* What is left by now of the waits that the account's last character left with (W9). */
struct penalty_timers member_penalties_left(const struct server *server,
                                            const struct account *account);

/* Gives the character to this connection, ending any other that has it. False when out of memory.
 */
bool member_attach(struct server *server, struct member *member, struct connection *connection,
                   bool wants_absolute);

/* Its connection has ended. The character leaves, or else stands and waits for the grace period. */
void member_detach(struct server *server, struct member *member, bool is_leaving);

/* The character leaves, and its connection, if any, is told why. */
void member_expel(struct server *server, struct member *member, Nest__Goodbye__Reason reason);

/* Writes this tick's commands at `out`, and returns where the next member's go. */
struct command *member_add_commands(struct server *server, struct member *member,
                                    struct command *out);

static inline const struct player *member_player(const struct member *member) {
    return &member->match->room.players[member->seat];
}

#endif
