/* Gets a bot from here to there: round obstacles and hazards, and past traps and creatures. */
#ifndef CLIENT_SIM_LEGS_H
#define CLIENT_SIM_LEGS_H

#include "client-sim/atlas.h"

/* Starts as all zeros. */
struct legs {
    struct route route;
    struct vec2 goal;
    struct vec2 expected; /* where the last step should have ended */
};

/* The bot and what it can see, on this tick. */
struct footing {
    const struct chart *chart;
    struct vec2 position;
    double stride; /* studs in a tick at full throttle */
    const struct nest_trap *traps;
    uint32_t trap_count;
    double trap_radius;
    struct vec2 danger;
    double danger_berth;  /* how far to keep from it; 0: there is none */
    struct vec2 sidestep; /* unless zero, the way to go at once, if there is room */
};

/* Sets the movement of `input`. False if there is no way there. */
bool legs_step(struct legs *legs, const struct footing *footing, struct vec2 goal,
               struct nest_input *input);

#endif
