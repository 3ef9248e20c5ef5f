/* A player, with a device and a link of their own. Whatever ends their visit, they come back. */
#ifndef TESTS_SIMULATION_USER_H
#define TESTS_SIMULATION_USER_H

#include "client-sim/bot.h"
#include "client-sim/fake_network.h"
#include "tests/simulation/checks/client_model.h"
#include "tests/simulation/checks/collection.h"
#include "tests/simulation/random_play.h"
#include "tests/simulation/social.h"

struct user {
    uint32_t number;
    struct bot_options bot_options;
    bool plays_at_random, adds_random_actions, is_plain;
    const char *room; /* NULL: any */

    uint64_t player; /* the id of their profile; 0 until they have joined */
    uint8_t secret[NEST_SECRET_BYTES];
    uint32_t device_count, purchases; /* so far; the second as far as they have heard */
    struct social social;
    struct collection_model collection;

    struct fake_path path; /* when it is neither cut nor clogged */
    uint64_t cut_until_ms, clogged_until_ms;
    uint64_t back_at_ms;
    uint64_t last_fault_ms; /* when a fault of their own last affected them */
    uint32_t awaited_tick;  /* at which their room must wait for them through a restart; or 0 */
    uint64_t awaited_ms;

    /* While the device is on. */
    struct transport *transport;
    struct nest_socket *socket;
    struct nest_client *client;
    struct bot *bot;
    struct random_play random_play;
    struct client_model model;
    bool is_playing;
};

void users_create(struct simulation *simulation, uint32_t user_count);
void users_destroy(struct simulation *simulation);

/* Once a tick, after the server's. */
void user_step(struct simulation *simulation, struct user *user);

/* Call after changing `path` or either of the times that follow it. */
void user_apply_path(struct simulation *simulation, struct user *user);

/* The device dies without a word. */
void user_crash(struct simulation *simulation, struct user *user);

#endif
