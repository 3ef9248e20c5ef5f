/* Makes up configuration files, and has the real loader read them. */
#ifndef TESTS_SIMULATION_RANDOM_CONFIG_H
#define TESTS_SIMULATION_RANDOM_CONFIG_H

#include "server/config/config.h"
#include "tests/simulation/state.h"

enum { RANDOM_NESTS_MAX = 16, RANDOM_GUARDIANS_MAX = 6 };

/* The same spec gives the same file. Each seed can be changed without the others. */
struct config_spec {
    uint64_t restart_seed; /* for the settings that need a restart */
    uint64_t reload_seed;  /* for the rest */
    uint64_t world_seed;
    uint32_t room_size, tick_rate;
};

/* Moves on from `world_seed` until the loader takes the world. `running` is as in config_source. */
struct config *random_config_load(const struct simulation *simulation, struct config_spec *spec,
                                  const struct settings *running);

/* For random_config.c. The world is likely to be valid, but a wall may have shut something in. */
void random_world_write(FILE *file, uint64_t seed);

#endif
