/* A room's only source of chance: SplitMix64, whose whole state is one number. */
#ifndef SERVER_GAME_RNG_H
#define SERVER_GAME_RNG_H

#include <stdbool.h>
#include <stdint.h>

struct rng {
    uint64_t state;
};

static inline uint64_t rng_next(struct rng *rng) {
    uint64_t bits = rng->state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

/* From 0 up to, but never, 1. */
static inline double rng_unit(struct rng *rng) {
    return (double)(rng_next(rng) >> 11) / (double)(UINT64_C(1) << 53);
}

static inline double rng_between(struct rng *rng, double least, double most) {
    return least + (most - least) * rng_unit(rng);
}

static inline uint32_t rng_below(struct rng *rng, uint32_t count) {
    return (uint32_t)(rng_next(rng) % count);
}

#endif
