/* The mods of a simulation, which are the examples and erratic.lua, and what users do with them. */
#ifndef TESTS_SIMULATION_MOD_SET_H
#define TESTS_SIMULATION_MOD_SET_H

#include "client/nestclient.h"
#include "tests/simulation/state.h"

/* False without Lua. */
bool mod_set_is_built(void);

/* If the run has mods, gives the server most of them, or now and then none. */
void mod_set_change(struct simulation *simulation);

/* A hash of which of them are on. */
uint64_t mod_set_hash(const struct simulation *simulation);
bool mod_set_is_on(const struct simulation *simulation, const char *name);

/* One tick of a client that is playing: it may buy, use a tool or send a message, good or bad. */
void mod_set_play(struct nest_client *client, struct rng *rng);

#endif
