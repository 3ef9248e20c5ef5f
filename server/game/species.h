/* The creatures of a world (B1 to B11), as a designer wrote them. */
#ifndef SERVER_GAME_SPECIES_H
#define SERVER_GAME_SPECIES_H

#include "proto/terms.h"
#include "server/ai/watched_options.h"

enum { SPECIES_MAX = 16, CREATURES_MAX = 256, CHASSIS_MAX = 64, RELOCATE_RINGS_MAX = 4 };

/* Every speed and distance but `height` is for scale 1, and multiplied by a creature's own. */
struct species {
    char id[WORLD_NAME_SIZE], name[WORLD_NAME_SIZE];
    double height; /* it is looked at halfway up */
    double walk_speed, run_speed;
    double chassis_speed_mul;

    /* Its level is 3 for a carrier within the one, else 2 for anybody within the other, else 1. */
    double attack_range, watching_range;

    double reach, attack_cooldown_seconds;
    struct {
        double range, speed, seconds; /* 0 seconds: it attacks by touch as it runs */
    } lunge;

    struct {
        struct span hidden_seconds;
        uint32_t ring_count;
        struct span rings[RELOCATE_RINGS_MAX]; /* how far it goes, in order of preference */
    } relocate;

    uint32_t watch_count, variable_count;
    struct watched_options watches[WATCHES_MAX];
    struct {
        char name[LABEL_SIZE];
        double initial;
    } variables[VARIABLES_MAX];

    struct tree tree;
};

struct creature_spec {
    uint32_t species, biome;
    struct vec2 position;
    double scale;
};

struct chassis_spec {
    uint32_t biome;
    struct vec2 position;
};

#endif
