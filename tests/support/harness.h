/* A real server and its clients on the simulated network, in simulated time.
 *
 * The world is one open biome along the X axis. Everybody spawns on one spot and walks a stud a
 * tick; the guardian is slower. On a perfect path an input is used, and its snapshot read, within
 * the harness tick that made it. */
#ifndef TESTS_SUPPORT_HARNESS_H
#define TESTS_SUPPORT_HARNESS_H

#include "tests/support/test.h"
#include "tests/support/test_client.h"
#include "tests/support/test_server.h"
#include "tests/support/udp_proxy.h"

enum { SPAWN_X = -10, SMALL_NEST_X = 20, BIG_NEST_X = 60 };
enum { SMALL_NEST, BIG_NEST };
enum { SECOND_TICKS = 30, PATIENCE_TICKS = 60 * SECOND_TICKS };
enum { HARNESS_CLIENTS_MAX = 160 };

#define REASON(name) NEST__GOODBYE__REASON__##name

/* 150 ms, with jitter and loss. */
#define POOR_PATH ((struct fake_path){.round_trip_ms = 150, .jitter_ms = 40, .loss_percent = 10})

#define CUT_PATH ((struct fake_path){.is_cut = true})

/* Settings with which every small egg is a Common that earns 1 a second and sells for EGG_PRICE. */
#define PLAIN_EGGS "eggs.weight_spread=0", "rarity_weights.rare=0", "eggs.restock_seconds=0.1"
enum { EGG_PRICE = 20 };

struct harness {
    struct test_server fixture;

    /* Copies of the fixture's, for short. */
    struct config *config;
    struct server *server;
    struct test_store *store;

    const struct escape *escapes; /* set only if the configuration is borrowed */
    struct ban_list *bans;
    uint64_t tick;
    struct harness *peer; /* in a fleet: the next of a ring that runs together */
    bool is_frozen;       /* its server does not tick */
    void (*before_each_tick)(struct harness *harness);
    uint32_t client_count, clients_ever;
    struct client *clients[HARNESS_CLIENTS_MAX];
};

/* `overrides` ends with NULL. */
struct harness *harness_start(uint64_t seed, const char *const *overrides);
void harness_stop(struct harness *harness);

/* Quicker, for many servers on one configuration. Both are the caller's, and must outlast it. */
struct harness *harness_start_borrowing(uint64_t seed, struct config *config,
                                        const struct escape *escapes);

/* `more_world` is put at the end of the world group: species, events and the like. */
struct harness *harness_start_in(uint64_t seed, const char *more_world,
                                 const char *const *overrides);
#define START_IN(more_world, ...) harness_start_in(1, more_world, OVERRIDES(__VA_ARGS__))

/* START("server.room_size=2"), or START(NULL) for the defaults. */
#define START_SEEDED(seed, ...) harness_start(seed, OVERRIDES(__VA_ARGS__))
#define START(...) START_SEEDED(1, __VA_ARGS__)

/* An override for a key file with these contents. It lasts until the next call. */
const char *harness_key_setting(const char *key);

/* It takes only tokens, signed with this HS256 secret. */
struct harness *harness_start_without_guests(const char *key);

/* For the account "account-7", called Ada, and expiring that long after the start. With no key it
 * is unsigned. It lasts until the next call. */
const char *harness_token(const char *key, const char *audience, long seconds);

/* Before anybody joins: starts the server again on real ENet, at this simulated time. Each client
 * then has a socket and a proxy of its own. */
void harness_move_to_loopback(struct harness *harness, uint64_t start_ms);

/* The server dies without a word, and another starts on the same database. */
void harness_crash(struct harness *harness);

/* The same, but the next starts on `store`, which the harness takes over. With a save it returns
 * what became of that. */
enum save_verdict harness_replace(struct harness *harness, struct test_store *store,
                                  const uint8_t *save, size_t save_size);

/* A restart that the stalled store outlasts, so that its writes go by the save. */
void harness_restart_stalled(struct harness *harness);

/* Gives the store a job, as an operator would, and runs until it is answered. */
void harness_ask_store(struct harness *harness, struct store_job *job);

/* Asks for a grant, with a key of its own unless it has one, and a digest of its amounts. An egg is
 * of the first pet. It is for the guest with that secret, unless the request names somebody. */
void harness_submit_grant(struct harness *harness, struct grant_request *request,
                          const uint8_t *secret);

/* The same, and runs until it is answered. `grant` is left as it is stored. */
enum grant_result harness_grant(struct harness *harness, const struct client *to,
                                struct grant *grant);

/* GIVE(harness, client, .coins = 5) is what becomes of that grant. */
#define GIVE(harness, to, ...) harness_give(harness, to, (struct grant){.asked = {__VA_ARGS__}})
enum grant_state harness_give(struct harness *harness, const struct client *to, struct grant grant);

/* What the store has of a player's totals. It takes a tick. */
struct progress harness_stored_progress(struct harness *harness, const struct client *client);

void harness_run(struct harness *harness, uint32_t ticks);
struct server_stats harness_stats(const struct harness *harness);

#define RUN_UNTIL(harness, condition)                                                              \
    do {                                                                                           \
        for (int waited = 0; !(condition); harness_run(harness, 1))                                \
            if (waited++ == PATIENCE_TICKS) {                                                      \
                ck_abort_msg("never came true: %s", #condition);                                   \
            }                                                                                      \
    } while (0)

/* All zeros is a new, nameless guest from an address of their own, on a perfect path. */
struct join_options {
    const char *name, *room, *token, *party;
    const uint8_t *secret, *ticket, *pass;
    uint32_t version, host, redirects, party_size;
    uint64_t keep;
    bool absolute_snapshots, sparse_snapshots, is_sealed, link, social, private_room;
    struct fake_path path;
    bool (*filter)(struct raw_datagram datagram, bool is_from_server); /* for the proxy */
};

#define PLAYER(...) ((struct join_options){__VA_ARGS__})

/* The same player logging in afresh, or coming back after a lost link. */
#define AGAIN(client, ...) PLAYER(.secret = (client)->secret, __VA_ARGS__)
#define RESUMING(client, ...) AGAIN(client, .ticket = (client)->welcome->ticket.data, __VA_ARGS__)

/* A client whose link is open, and sealed if it asks, or has been turned away. It has not sent
 * Join.
 */
struct client *harness_connect(struct harness *harness, struct join_options options);
void harness_send_join(struct client *client, struct join_options options);

/* A client that has been welcomed. */
struct client *harness_join(struct harness *harness, struct join_options options);

void harness_expect_refusal(struct harness *harness, struct join_options options, uint32_t reason);

/* Runs until the client's link closes, which must come with a Goodbye for that reason. */
void harness_expect_goodbye(struct harness *harness, struct client *client, uint32_t reason);

void harness_leave(struct harness *harness, struct client *client);

/* The client's process ends without a word. */
void harness_remove(struct harness *harness, struct client *client);

/* Gives an order and runs until it is answered. */
enum outcome harness_order(struct harness *harness, struct client *client, enum order_kind kind,
                           const char *item, uint32_t number);

/* The rest are for a client on a perfect path. The walk is along the X axis. */
void harness_walk_to(struct harness *harness, struct client *client, double x);
enum outcome harness_take(struct harness *harness, struct client *client, uint32_t nest);

/* Brings the small egg to the safe zone, where the room delivers it. */
void harness_deliver(struct harness *harness, struct client *client);

/* The same, and runs until it is confirmed. */
struct test_item harness_earn_egg(struct harness *harness, struct client *client);

/* From the spawn point. */
void harness_walk_to_treadmill(struct harness *harness, struct client *client);

#endif
