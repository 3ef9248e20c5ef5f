/* What every client of a room is told, hashed so that the two sides are quick to compare. Each
 * topic is a sum of hashes, in which the order does not matter. */
#ifndef TESTS_SIMULATION_CHECKS_DIGEST_H
#define TESTS_SIMULATION_CHECKS_DIGEST_H

#include "proto/terms.h"
#include "tests/simulation/state.h"

/* Longer than the simulated network can hold a message back. */
enum { DELAY_SECONDS_MAX = 15 };

enum topic { TOPIC_ROSTER, TOPIC_CARRYING, TOPIC_CHASED, TOPIC_KNOCKED, TOPIC_EGGS, TOPIC_COUNT };

struct digest {
    uint64_t topics[TOPIC_COUNT];
};

static inline void digest_add_player(struct digest *digest, uint32_t id, bool is_carrying,
                                     bool is_chased, int64_t knocked_until_ms) {
    uint64_t hash = hash_pair(id, 1);
    digest->topics[TOPIC_ROSTER] += hash;
    digest->topics[TOPIC_CARRYING] += is_carrying ? hash : 0;
    digest->topics[TOPIC_CHASED] += is_chased ? hash : 0;
    digest->topics[TOPIC_KNOCKED] += (hash | 1) * (uint64_t)knocked_until_ms;
}

static inline void digest_add_egg(struct digest *digest, uint32_t id, uint32_t state,
                                  uint32_t holder) {
    if (state != EGG_GONE)
        digest->topics[TOPIC_EGGS] += hash_pair(
            (uint64_t)id << 3 | state, state == EGG_CARRIED || state == EGG_HAULED ? holder : 0);
}

#endif
