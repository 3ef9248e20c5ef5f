/* The `world` group of a file: reading it, and checking that it can be played. */
#ifndef SERVER_CONFIG_WORLD_FILE_H
#define SERVER_CONFIG_WORLD_FILE_H

#include "server/config/report.h"

/* etc/world.conf, compiled in and ended with a NUL. */
extern const unsigned char builtin_world_text[];

/* By enum pet_source, and ended with NULL. */
extern const char *const pet_source_names[];

/* A world being loaded, and the node that each part came from, for the line in a message. */
struct world_draft {
    struct world *world;
    const struct settings *settings;
    struct report *report;
    bool has_holes; /* some place could not be read, so the map as a whole cannot be judged */

    const config_setting_t *safe_zone, *treadmill;
    const config_setting_t *spawns[SPAWNS_MAX], *bases[BASES_MAX];
    const config_setting_t *obstacles[OBSTACLES_MAX], *hazards[HAZARDS_MAX];
    const config_setting_t *biomes[BIOMES_MAX], *nests[NESTS_MAX];
    const config_setting_t *pets[PETS_MAX], *guardians[GUARDIANS_MAX];
};

/* Fills in the draft's empty world, reporting what is malformed. */
void world_read(struct world_draft *draft, const config_setting_t *node);

/* Reports what is impossible or unwise in a prepared world with no holes. */
void world_check(const struct world_draft *draft);

#endif
