/* What newcomers wait for in a crowd, and what a veteran gains by changing rooms. Both are played
 * in the built-in world. `setting` is one override, or NULL. */
#ifndef TESTS_CROWDS_GAMES_H
#define TESTS_CROWDS_GAMES_H

#include <stdbool.h>
#include <stdint.h>

/* They join one named room, go for the nearest egg, and come back for more. */
struct crowd {
    uint32_t newcomers, ticks_apart, games;
    const char *setting;
};

/* From connecting to delivering a first egg, over all newcomers of all games. */
struct waits {
    double median_seconds, p90_seconds;
    double median_races_lost;
};

struct waits crowd_play(struct crowd crowd);

/* The eggs that one newcomer delivers in ten minutes, with idle guests out in the first biome. */
uint32_t eggs_among_idlers(uint32_t idlers, const char *setting);

enum hopping {
    STAY_PUT,
    OPEN_NAMED_ROOMS,
    REJOIN_PUBLIC_ROOM, /* as its only player, so that it closes and another opens */
    /* Idle guests keep 20 rooms open, whose resets are spread evenly. */
    COME_FOR_EACH_RESET,
    WAIT_FOR_EACH_RESET, /* for just as long as its rare eggs need */
    HOPPING_COUNT,
};

/* A player whom no guardian catches, and whom no limit for an address holds back. They want eggs
 * that are Epic or better, marked or of an event, and move on when their room has none left. */
struct farm {
    enum hopping hopping;
    bool wants_big;          /* big eggs from anywhere; or else any from the first two biomes */
    bool is_busy;            /* meanwhile it takes plainer ones, to have their nests restocked */
    bool is_under_old_rules; /* no eggs.open_plain or eggs.reserve_rare */
    uint32_t minutes;
};

double rare_eggs_an_hour(struct farm farm);

#endif
