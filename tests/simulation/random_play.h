/* Play with no plan: runs at things, into walls and hazards, and does whatever can be done, whether
 * or not it makes sense. */
#ifndef TESTS_SIMULATION_RANDOM_PLAY_H
#define TESTS_SIMULATION_RANDOM_PLAY_H

#include "client/nestclient.h"
#include "tests/simulation/random.h"

/* Starts as all zeros. */
struct random_play {
    struct nest_point goal;
    double throttle;
    uint32_t ticks_left;
};

/* One tick of a client that is playing. */
void random_play_tick(struct random_play *random_play, struct nest_client *client, struct rng *rng);

/* One action or order, which a bot with a plan can do too. */
void random_play_action(struct nest_client *client, struct rng *rng);

#endif
