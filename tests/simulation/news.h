/* What every client of a room is told, boiled down so that the two sides are quick to compare. Each
 * topic is a sum of hashes, in which the order does not matter. */
#ifndef TESTS_SIMULATION_NEWS_H
#define TESTS_SIMULATION_NEWS_H

#include "proto/terms.h"
#include "tests/simulation/state.h"

/* Longer than the simulated network can hold a message back. */
enum { NEWS_SECONDS_MAX = 15 };

enum topic { TOPIC_ROSTER, TOPIC_CARRYING, TOPIC_CHASED, TOPIC_KNOCKED, TOPIC_EGGS, TOPIC_COUNT };

struct news {
    uint64_t topics[TOPIC_COUNT];
};

static inline void news_add_player(struct news *news, uint32_t id, bool is_carrying, bool is_chased,
                                   int64_t knocked_until_ms) {
    uint64_t hash = hash_pair(id, 1);
    news->topics[TOPIC_ROSTER] += hash;
    news->topics[TOPIC_CARRYING] += is_carrying ? hash : 0;
    news->topics[TOPIC_CHASED] += is_chased ? hash : 0;
    news->topics[TOPIC_KNOCKED] += (hash | 1) * (uint64_t)knocked_until_ms;
}

static inline void news_add_egg(struct news *news, uint32_t id, uint32_t state, uint32_t holder) {
    if (state != EGG_GONE)
        news->topics[TOPIC_EGGS] += hash_pair(
            (uint64_t)id << 3 | state, state == EGG_CARRIED || state == EGG_HAULED ? holder : 0);
}

#endif
