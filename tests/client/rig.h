/* The real server, with a store and a key, on the simulated network and on simulated time. */
#ifndef TESTS_CLIENT_RIG_H
#define TESTS_CLIENT_RIG_H

#include "client/socket_transport.h"
#include "server/restart/save.h"
#include "tests/support/fake_network.h"
#include "tests/support/test_store.h"

enum { RIG_TICK_RATE = 30, RIG_HOST = 0x7f000001, RIG_PORT = 1 };
#define RIG_SERVER ((struct nest_address){RIG_HOST, RIG_PORT})

/* The server's wall clock when simulated time is 0. */
#define RIG_EPOCH_UNIX_MS INT64_C(1800000000000)

/* Overrides, such as "base.slots=2". The list ends at the first NULL. */
#define RIG_SETTINGS(...) ((const char *const[]){__VA_ARGS__, NULL})

struct rig {
    struct fake_network *network;
    struct test_store *store;
    struct noise_key_pair key;
    uint32_t tick, boots, transports;
    uint64_t now_ms;

    /* What the last server left, which each later one is offered, and what became of that. */
    uint8_t *save;
    size_t save_size;
    struct save_check claim;

    /* NULL while the server is down. */
    struct config *config;
    struct token_checker *tokens;
    struct transport *transport;
    struct server *server;

    void (*stand_in)(void); /* if set, runs on each tick */
};

void rig_start(struct rig *rig, const char *const *settings);

/* Destroy sockets first. */
void rig_finish(struct rig *rig);

/* The server dies without a word, and another starts on the same database and key. */
void rig_crash(struct rig *rig);
void rig_boot(struct rig *rig, const char *const *settings);

/* Begins a clean stop. Tick a little, for the word to get out, before the crash that ends it. */
void rig_suspend(struct rig *rig);

/* One at an address of its own, to give to nest_socket_adopt. */
struct transport *rig_add_transport(struct rig *rig, uint32_t link_count, struct fake_path path);

/* Runs the server's next tick, if it is up, and returns the time. */
uint64_t rig_tick(struct rig *rig);

struct server_stats rig_stats(const struct rig *rig);

#endif
