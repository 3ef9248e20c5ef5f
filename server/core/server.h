/* The game server with no process around it: connections in, rooms stepped, news out. The owner
 * supplies the transport and the time, so a test can run all of it on a simulated network. */
#ifndef SERVER_CORE_SERVER_H
#define SERVER_CORE_SERVER_H

#include "proto/noise.h"
#include "server/accounts/bans.h"
#include "server/config/config.h"
#include "server/core/grants.h"
#include "server/login/token.h"
#include "server/match/lobby.h"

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

struct server;
struct saved_state;

/* NULL when out of memory. */
struct server *server_create(const struct server_options *options);
void server_destroy(struct server *server);

/* One tick: reads the network, steps every room once and sends the results. */
void server_tick(struct server *server, uint64_t now_ms);

/* True while there is no room, no link and nothing to save: no tick is needed until a datagram
 * arrives or somebody gives the store a job. */
bool server_is_idle(const struct server *server);

/* Even then it needs one this long after the last, in a fleet or after a jump of the wall clock.
 * Otherwise UINT64_MAX. */
uint64_t server_max_sleep_ms(const struct server *server);

/* ---- Stopping and restarting */

/* Tells every client that the server is shutting down, and any that comes later. Keep ticking until
 * it is idle, for the word to get through and the last saves to land. */
void server_stop(struct server *server);

/* In place of server_stop: no room takes another step, and every client is told to hold on. Returns
 * the save, for the caller to keep and free. NULL if there is nothing to save, or no memory. */
uint8_t *server_suspend(struct server *server, size_t *size);

/* Before the first tick, and once the wall clock is set. Takes over what save_validate returned.
 * Each room waits for its players, until they are all back or restart.wait_seconds are up. */
void server_restore(struct server *server, struct saved_state *state, uint64_t now_ms);

/* Until every restored write is durable, the save must be kept. */
bool server_has_restored_writes(const struct server *server);

/* ---- Between ticks */

/* Every room takes the settings, which may differ only where the table says that
 * they reload. If `world` is not NULL the server takes it over, for new rooms. `escapes` are for
 * that world, or else the present one. False, with nothing changed or taken, when out of memory. */
bool server_reconfigure(struct server *server, const struct settings *settings, struct world *world,
                        const struct escape escapes[BIOMES_MAX]);

/* Takes over the list, which may be NULL. */
void server_replace_word_list(struct server *server, struct word_list *list);

/* Takes over what mods_load gave, which may be NULL. A server starts with none: give it the first
 * before server_restore. */
void server_replace_mods(struct server *server, struct mods *mods);

/* The name of a biome that would have no pet to roll under these settings, in a world that some
 * room is on. NULL if there is none. */
const char *server_find_empty_pool(const struct server *server, const struct settings *settings);

/* Says what the wall clock read at `now_ms`. Only eggs, tokens and events go by it. */
void server_set_wall_clock(struct server *server, int64_t unix_ms, uint64_t now_ms);

/* Where players reach it. In a fleet, others send players here only once it has been told. */
void server_set_public_address(struct server *server, struct address address);

/* The same for browsers. Tell it before the first tick. */
void server_set_public_url(struct server *server, const char url[URL_SIZE]);

/* Other sites whose pages may play here: web.origins, or else the fleet's. */
const char *server_web_origins(const struct server *server);

/* While it drains nobody new is seated. Those who have a character play on, and can resume. */
void server_set_draining(struct server *server, bool is_draining);

/* The same while its owner finds it overloaded, but newcomers are told that it is full. */
void server_set_overloaded(struct server *server, bool is_overloaded);

/* Drains, refuses new pickups, and sends each player to another server, if there is one, once their
 * hands are empty. After `seconds` from `now_ms` whoever is left goes regardless. */
void server_drain_within(struct server *server, double seconds, uint64_t now_ms);

/* False if it has none. */
bool server_drain_deadline(const struct server *server, uint64_t *until_ms);

/* The store no longer has this player: ends their play and forgets them. */
void server_forget_player(struct server *server, uint64_t player);

/* Brings memory into line with a STORE_REPLACE_CREDENTIAL that has been answered. */
void server_follow_replacement(struct server *server, const struct store_job *job);

/* ---- Its parts, and what they have counted */

const struct context *server_context(const struct server *server);
struct accounts *server_accounts(const struct server *server);
struct bans *server_bans(const struct server *server);
struct grants *server_grants(const struct server *server);
struct limits *server_limits(const struct server *server);
struct lobby *server_lobby(const struct server *server);

/* The settings in force, at an address that never changes. */
static inline const struct settings *server_settings(const struct server *server) {
    return server_context(server)->settings;
}

/* The world that new rooms get. */
static inline const struct world *server_world(const struct server *server) {
    return lobby_info(server_lobby(server))->version->world;
}

/* For an operator to start events and patch senses with, between ticks. */
static inline struct director *server_director(struct server *server) {
    return &lobby_info(server_lobby(server))->version->director;
}

static inline uint32_t server_player_count(const struct server *server) {
    return lobby_info(server_lobby(server))->counters->players;
}

struct server_stats {
    struct connection_counters connections;
    struct account_counters accounts;
    struct play_counters play;
    uint32_t rooms, guardians_awake, guardians_out_of_bounds;
    uint64_t ticks, handovers;
    uint64_t joins_refused, redirects; /* for all reasons together */
};

void server_read_stats(const struct server *server, struct server_stats *stats);

#endif
