/* Play with no plan: runs at things, into walls and hazards, and does whatever can be done, whether
 * or not it makes sense. */
#ifndef TESTS_SIMULATION_ERRATIC_H
#define TESTS_SIMULATION_ERRATIC_H

#include "client/nestclient.h"
#include "tests/simulation/chance.h"

/* Starts as all zeros. */
struct erratic {
    struct nest_point goal;
    double throttle;
    uint32_t ticks_left;
};

/* One tick of a client that is playing. */
void erratic_play(struct erratic *erratic, struct nest_client *client, struct rng *rng);

/* One action or order, which a bot with a plan can do too. */
void erratic_whim(struct nest_client *client, struct rng *rng);

#endif
