/* A real server and its clients on the simulated network, in simulated time.
 *
 * The world is one open biome along the X axis. Everybody spawns on one spot and walks a stud a
 * tick; the guardian is slower. On a perfect path an input is used, and its snapshot read, within
 * the harness tick that made it. */
#ifndef TESTS_NET_HARNESS_H
#define TESTS_NET_HARNESS_H

#include "server/net/server.h"
#include "tests/net/client.h"
#include "tests/support/fake_network.h"
#include "tests/support/test.h"

enum { SPAWN_X = -10, SMALL_NEST_X = 20, BIG_NEST_X = 60 };
enum { SMALL_NEST, BIG_NEST };
enum { SECOND_TICKS = 30, PATIENCE_TICKS = 60 * SECOND_TICKS };
enum { HARNESS_CLIENTS_MAX = 160 };

#define REASON(name) NEST__GOODBYE__REASON__##name

/* 150 ms, with jitter and loss. */
#define POOR_PATH ((struct fake_path){.round_trip_ms = 150, .jitter_ms = 40, .loss_percent = 10})

struct harness {
    struct fake_network *network;
    struct config *config;
    struct transport *transport;
    struct server *server;
    uint64_t seed, tick;
    uint32_t client_count;
    struct client *clients[HARNESS_CLIENTS_MAX];
};

/* `overrides` ends with NULL. */
struct harness *harness_start(uint64_t seed, const char *const *overrides);
void harness_stop(struct harness *harness);

/* START("server.room_size=2"), or START(NULL) for the defaults. */
#define START_SEEDED(seed, ...) harness_start(seed, (const char *const[]){__VA_ARGS__, NULL})
#define START(...) START_SEEDED(1, __VA_ARGS__)

void harness_run(struct harness *harness, uint32_t ticks);
struct server_stats harness_stats(const struct harness *harness);

#define RUN_UNTIL(harness, condition)                                                              \
    do {                                                                                           \
        for (int waited = 0; !(condition); harness_run(harness, 1))                                \
            if (waited++ == PATIENCE_TICKS) {                                                      \
                ck_abort_msg("never came true: %s", #condition);                                   \
            }                                                                                      \
    } while (0)

/* All zeros is a nameless player from an address of their own, on a perfect path. */
struct visitor {
    const char *name, *room;
    uint32_t version, host;
    bool absolute_snapshots;
    struct fake_path path;
};

#define VISITOR(...) ((struct visitor){__VA_ARGS__})

/* A client whose link is open or has been turned away, and which has not sent Join. */
struct client *harness_connect(struct harness *harness, struct visitor visitor);
void harness_send_join(struct client *client, struct visitor visitor);

/* A client that has been welcomed. */
struct client *harness_join(struct harness *harness, struct visitor visitor);

void harness_expect_refusal(struct harness *harness, struct visitor visitor, uint32_t reason);

/* Runs until the client's link closes, which must come with a Goodbye for that reason. */
void harness_expect_goodbye(struct harness *harness, struct client *client, uint32_t reason);

void harness_leave(struct harness *harness, struct client *client);

/* These two are for a client on a perfect path. The walk is along the X axis. */
void harness_walk_to(struct harness *harness, struct client *client, double x);
enum outcome harness_take(struct harness *harness, struct client *client, uint32_t nest);

#endif
