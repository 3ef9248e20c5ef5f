/* A room in service: turns its members' inputs into commands, steps it, and passes on the events.
 *
 * A restored match is paused until its players can act, so that the restart gets nobody caught.
 * First it waits for them in silence: a client that was welcomed early would run on alone, and be
 * pulled back. Then it counts down, if a thief has asked for that. Then it shows them all the room,
 * and waits for their first inputs. */
#ifndef SERVER_MATCH_MATCH_H
#define SERVER_MATCH_MATCH_H

#include "server/match/member.h"

struct match;

struct match_options {
    const char *name;
    uint64_t instance;
    bool is_public;
    struct world_version *version;
    uint32_t patches_heard;
    struct room *room; /* from malloc; the match frees it, even if it cannot be created */
    bool is_private;
    uint64_t group;        /* the id of one that is to meet here, or 0 */
    const char *mod_state; /* of a restored room, or NULL */
};

/* NULL when out of memory. */
struct match *match_create(struct match_context *context, const struct match_options *options);
void match_destroy(struct match *match);

const struct match_info *match_info(const struct match *match);

/* The seat must be free. If they are the first of a party, seats are held for the rest for
 * `hold_ms`. NULL when out of memory. */
struct member *match_seat(struct match *match, uint32_t seat, struct account *account,
                          struct member_state state, uint64_t hold_ms);

/* One more of its group has been seated. */
void match_count_in_group(struct match *match, uint64_t group, uint64_t hold_ms);

/* Whether a party has come or gone since the last call. */
bool match_take_party_changes(struct match *match);

/* The server's mods have been replaced, or one has been switched off. */
void match_follow_mods(struct match *match);

/* Once a tick, unless it is paused. */
void match_step(struct match *match);

/* To each client that has had its Welcome. Returns how many there were. */
uint32_t match_broadcast(const struct match *match, const ProtobufCMessage *message);

/* ---- Restarts */

/* It will take no more steps, and is about to be saved. */
void match_halt(struct match *match);

void match_pause(struct match *match);
bool match_is_paused(const struct match *match);

struct pause_totals {
    uint32_t players_awaited, players_back;
};

/* Once a tick while it is paused. True if that ends the pause, which adds to the totals. */
bool match_try_to_resume(struct match *match, struct pause_totals *totals);

#endif
