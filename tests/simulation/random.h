/* Ways to draw from a seeded generator. C leaves the order of a call's arguments open, so draw at
 * most once in each, or a seed would mean one thing to gcc and another to clang. */
#ifndef TESTS_SIMULATION_RANDOM_H
#define TESTS_SIMULATION_RANDOM_H

#include <stdbool.h>

#include "server/game/rng.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

static inline bool one_in(struct rng *rng, uint32_t count) {
    return rng_below(rng, count) == 0;
}

/* Both ends are possible. */
static inline int random_between(struct rng *rng, int least, int most) {
    return least + (int)rng_below(rng, (uint32_t)(most - least + 1));
}

/* Mostly short, and now and then up to `most_ms`. */
static inline uint32_t random_duration_ms(struct rng *rng, uint32_t most_ms) {
    double share = rng_unit(rng);
    return 1 + (uint32_t)(share * share * most_ms);
}

#endif
