/* One member of a swarm: a client, the bot that plays it, and the checker and audit that watch it.
 * It has no socket or clock of its own, so it runs on a simulated network as on a real one. */
#ifndef CLIENT_SIM_SIM_PLAYER_H
#define CLIENT_SIM_SIM_PLAYER_H

#include "client-sim/bot.h"
#include "client-sim/counters.h"

struct sim_player;

/* The pointers are borrowed. */
struct sim_player_options {
    struct nest_socket *socket;
    struct nest_options client;
    struct nav_cache *nav_cache;
    struct bot_options bot;
    struct sim_counters *counters;
    FILE *ledger; /* gets "PLAYER_ID ITEM_ID" for each confirmed egg, unless it is NULL */
    struct outages *outages; /* or NULL */
    uint32_t number;         /* its name in those */
};

/* Starts to join. Destroy the player before its socket. */
enum nest_error sim_player_create(const struct sim_player_options *options, uint64_t now_ms,
                                  struct sim_player **player);
void sim_player_destroy(struct sim_player *player);

/* Asks for the memory that the next step will use. It changes nothing but the time taken. */
void sim_player_prefetch(const struct sim_player *player);

/* Call once a tick, between nest_socket_receive and nest_socket_flush. False when out of memory. */
bool sim_player_step(struct sim_player *player, uint64_t now_ms);

/* The bot stops playing, and leaves once its eggs are confirmed, or after a few seconds. */
void sim_player_retire(struct sim_player *player, uint64_t now_ms);

/* The same player is about to log in through another client. From now on the end of the present
 * one is no disconnect, and does not close the player. */
void sim_player_begin_hop(struct sim_player *player);
void sim_player_cancel_hop(struct sim_player *player);

/* Destroys its client and owns this one instead, whose events must be unread. Once the player has
 * joined, so must the client have. Step just before, for the last one's events. False when out of
 * memory. */
bool sim_player_change_client(struct sim_player *player, struct nest_client *client,
                              uint64_t now_ms);

struct nest_client *sim_player_client(const struct sim_player *player);
const struct bot *sim_player_bot(const struct sim_player *player);

/* True once it has joined, and from then on. */
bool sim_player_has_joined(const struct sim_player *player);
bool sim_player_is_closed(const struct sim_player *player);

/* In a room, with a live link. */
bool sim_player_is_playing(const struct sim_player *player);
bool sim_player_is_carrying(const struct sim_player *player);

#endif
