/* The game server with no process around it: connections in, rooms stepped, news out. The owner
 * supplies the transport and the time, so a test can run all of it on a simulated network. */
#ifndef SERVER_CORE_SERVER_H
#define SERVER_CORE_SERVER_H

#include "proto/noise.h"
#include "server/config/config.h"
#include "server/game/balance.h"
#include "server/login/token.h"
#include "server/match/director.h"
#include "server/record/sink.h"
#include "server/store/store.h"

/* All borrowed. */
struct server_options {
    const struct config *config;
    struct transport *transport;
    struct store *store; /* the server polls it; destroy it just before the server */
    const struct noise_key_pair *key;
    const struct token_checker *tokens; /* NULL: tokens are refused */
    struct ban_list *bans; /* as stored; the server keeps it so. NULL: none can be imposed */
    struct record_sink *recordings; /* NULL: nothing is recorded, whatever the settings say */
    uint64_t seed;                  /* decides every roll in every room */

    /* What balance_find_escapes gives for `config`, from a caller that starts many servers on it.
     * NULL: the server finds them, which is nearly all the cost of creating it. */
    const struct escape *escapes;
};

/* Messages that were refused, by cause. */
enum bad_message {
    BAD_MESSAGE_MALFORMED,
    BAD_MESSAGE_OVERSIZED,
    BAD_MESSAGE_TOO_FREQUENT,
    BAD_MESSAGE_OUT_OF_TURN,
    BAD_MESSAGE_FORGED,
    BAD_MESSAGE_REPLAYED,
    BAD_MESSAGE_COUNT,
};

struct server_stats {
    uint32_t connections, rooms;
    uint32_t players; /* with those whose link is lost and whose character waits */
    uint32_t guardians_awake, guardians_out_of_bounds;

    /* Totals since the start. */
    uint64_t ticks, player_ticks;
    uint64_t inputs_applied; /* player ticks that had the client's own input, not a guess */
    uint64_t joins, joins_refused, resumes, deliveries, confirmations;
    uint64_t redirects;
    uint64_t handovers,
        fencings; /* characters given up to another server, and profiles lost to one */
    uint64_t bad_messages[BAD_MESSAGE_COUNT];
};

struct server;
struct counters;

/* NULL when out of memory. */
struct server *server_create(const struct server_options *options);
void server_destroy(struct server *server);

/* The settings in force, at an address that never changes, and the world that new rooms get. */
const struct settings *server_settings(const struct server *server);
const struct world *server_world(const struct server *server);

/* Between ticks: every room takes the settings, which may differ only where the table says that
 * they reload. If `world` is not NULL the server takes it over, for new rooms. `escapes` are for
 * that world, or else the present one. False, with nothing changed or taken, when out of memory. */
bool server_reconfigure(struct server *server, const struct settings *settings, struct world *world,
                        const struct escape escapes[BIOMES_MAX]);

/* The name of a biome that would have no pet to roll under these settings, in a world that some
 * room is on. NULL if there is none. */
const char *server_find_empty_pool(const struct server *server, const struct settings *settings);

/* Says what the wall clock read at `now_ms`. Only eggs, tokens and events go by it. */
void server_set_wall_clock(struct server *server, int64_t unix_ms, uint64_t now_ms);

/* One tick: reads the network, steps every room once and sends the results. */
void server_tick(struct server *server, uint64_t now_ms);

/* True while there is no room, no link and nothing to save: no tick is needed until a datagram
 * arrives or somebody gives the store a job. */
bool server_is_idle(const struct server *server);

/* Even then it needs one this long after the last, in a fleet or after a jump of the wall clock.
 * Otherwise UINT64_MAX. */
uint64_t server_rest_ms(const struct server *server);

/* Writes to profiles that are not yet durable. */
uint32_t server_saves_waiting(const struct server *server);

/* Tells every client that the server is shutting down, and any that comes later. Keep ticking until
 * it is idle, for the word to get through and the last saves to land. */
void server_stop(struct server *server);

/* While it drains nobody new is seated. Those who have a character play on, and can resume. */
void server_set_draining(struct server *server, bool is_draining);
bool server_is_draining(const struct server *server);

/* Drains, refuses new pickups, and sends each player to another server, if there is one, once their
 * hands are empty. After `seconds` from `now_ms` whoever is left goes regardless. */
void server_drain_within(struct server *server, double seconds, uint64_t now_ms);

/* False if it has none. */
bool server_drain_deadline(const struct server *server, uint64_t *until_ms);

/* Where players reach it. A server that shares its database is listed only once it has been told.
 */
void server_set_public_address(struct server *server, struct address address);

/* The same while its owner finds it overloaded, but newcomers are told that it is full. */
void server_set_overloaded(struct server *server, bool is_overloaded);
bool server_is_overloaded(const struct server *server);

void server_read_stats(const struct server *server, struct server_stats *stats);
uint32_t server_player_count(const struct server *server); /* as in the stats, but cheap */
const struct counters *server_counters(const struct server *server);
const char *bad_message_name(enum bad_message kind);

/* The name of the room that this player's character is in, or NULL. */
const char *server_player_room(const struct server *server, uint64_t player);

/* The store no longer has this player: ends their play and forgets them. */
void server_forget_player(struct server *server, uint64_t player);

/* For an operator to start events and patch senses with, between ticks. */
struct director *server_director(struct server *server);

/* The open rooms, newest first, to look at until the next tick. NULL past the last. */
const struct room *server_room(const struct server *server, uint32_t index, const char **name);

/* The name of the player with that entity id in that room; NULL if there is none. */
const char *server_player_name(const struct server *server, const struct room *room,
                               uint32_t entity);

#endif
