/* One member of a swarm: a client, the bot that plays it, and the checker and audit that watch it.
 * It has no socket or clock of its own, so it runs on a simulated network as it does on a real one.
 */
#ifndef CLIENT_SIM_ACTOR_H
#define CLIENT_SIM_ACTOR_H

#include "client-sim/bot.h"
#include "client-sim/tally.h"

struct actor;

/* The pointers are borrowed. */
struct actor_options {
    struct nest_socket *socket;
    struct nest_options client;
    struct bot_atlas *atlas;
    struct bot_options bot;
    struct tally *tally;
    FILE *ledger; /* gets "PLAYER_ID ITEM_ID" for each confirmed egg, unless it is NULL */
    struct outages *outages; /* or NULL */
    uint32_t number;         /* its name in those */
};

/* Starts to join. Destroy the actor before its socket. */
enum nest_error actor_create(const struct actor_options *options, uint64_t now_ms,
                             struct actor **actor);
void actor_destroy(struct actor *actor);

/* Asks for the memory that the next step will use. It changes nothing but the time taken. */
void actor_prefetch(const struct actor *actor);

/* Call once a tick, between nest_socket_receive and nest_socket_flush. False when out of memory. */
bool actor_step(struct actor *actor, uint64_t now_ms);

/* The bot stops playing, and leaves once its eggs are confirmed, or after a few seconds. */
void actor_retire(struct actor *actor, uint64_t now_ms);

/* The same player is about to log in through another client. From now on the end of the present
 * one is no disconnect, and does not close the actor. */
void actor_begin_hop(struct actor *actor);
void actor_cancel_hop(struct actor *actor);

/* Destroys its client and owns this one instead, whose events must be unread. Once the actor has
 * joined, so must the client have. Step just before, for the last one's news. False when out of
 * memory. */
bool actor_change_client(struct actor *actor, struct nest_client *client, uint64_t now_ms);

struct nest_client *actor_client(const struct actor *actor);
const struct bot *actor_bot(const struct actor *actor);

/* True once it has joined, and from then on. */
bool actor_has_joined(const struct actor *actor);
bool actor_is_closed(const struct actor *actor);

/* In a room, with a live link. */
bool actor_is_playing(const struct actor *actor);
bool actor_is_carrying(const struct actor *actor);

#endif
