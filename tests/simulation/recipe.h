/* Makes up configuration files, and has the real loader read them. */
#ifndef TESTS_SIMULATION_RECIPE_H
#define TESTS_SIMULATION_RECIPE_H

#include "server/config/config.h"
#include "tests/simulation/state.h"

enum { RECIPE_NESTS_MAX = 16, RECIPE_GUARDIANS_MAX = 6 };

/* The same recipe gives the same file. Each seed can be changed without the others. */
struct recipe {
    uint64_t restart_seed; /* for the settings that need a restart */
    uint64_t reload_seed;  /* for the rest */
    uint64_t world_seed;
    uint32_t room_size, tick_rate;
};

/* Moves on from `world_seed` until the loader takes the world. `running` is as in config_source. */
struct config *recipe_load(const struct simulation *simulation, struct recipe *recipe,
                           const struct settings *running);

/* For recipe.c. The world is likely to be valid, but a wall may have shut something in. */
void recipe_write_world(FILE *file, uint64_t seed);

#endif
