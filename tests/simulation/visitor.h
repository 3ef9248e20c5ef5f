/* A player, with a device and a link of their own. Whatever ends their visit, they come back. */
#ifndef TESTS_SIMULATION_VISITOR_H
#define TESTS_SIMULATION_VISITOR_H

#include "client-sim/bot.h"
#include "tests/simulation/erratic.h"
#include "tests/simulation/witness.h"
#include "tests/support/fake_network.h"

struct visitor {
    uint32_t number;
    struct bot_options bot_options;
    bool is_erratic, has_whims, is_plain;
    const char *room; /* NULL: any */

    uint64_t player; /* the id of their profile; 0 until they have joined */
    uint8_t secret[NEST_SECRET_BYTES];

    struct fake_path path; /* when it is neither cut nor clogged */
    uint64_t cut_until_ms, clogged_until_ms;
    uint64_t back_at_ms;
    uint64_t troubled_ms;  /* when a fault of their own last lay on them */
    uint32_t awaited_tick; /* at which their room must wait for them through a restart; or 0 */
    uint64_t awaited_ms;

    /* While the device is on. */
    struct transport *transport;
    struct nest_socket *socket;
    struct nest_client *client;
    struct bot *bot;
    struct erratic erratic;
    struct witness witness;
    bool is_playing;
};

void visitors_create(struct simulation *simulation, uint32_t visitor_count);
void visitors_destroy(struct simulation *simulation);

/* Once a tick, after the server's. */
void visitor_step(struct simulation *simulation, struct visitor *visitor);

/* Call after changing `path` or either of the times that follow it. */
void visitor_apply_path(struct simulation *simulation, struct visitor *visitor);

/* The device dies without a word. */
void visitor_vanish(struct simulation *simulation, struct visitor *visitor);

#endif
