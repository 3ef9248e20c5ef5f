/* Gaps in a link, as Wi-Fi and mobile networks have them: for 200 to 500 ms, every datagram is lost
 * both ways. Each period has one, at a moment of its own. */
#ifndef CLIENT_SIM_GAP_H
#define CLIENT_SIM_GAP_H

#include "server/game/rng.h"

enum { GAP_LEAST_MS = 200, GAP_MOST_MS = 500, GAP_PERIOD_LEAST_MS = 1000 };

/* With a period of 0 there are none. */
static inline bool is_in_gap(uint64_t seed, uint32_t period_ms, uint64_t now_ms) {
    if (period_ms < GAP_PERIOD_LEAST_MS)
        return false;
    struct rng rng = {seed << 32 ^ now_ms / period_ms};
    uint32_t length_ms = GAP_LEAST_MS + rng_below(&rng, GAP_MOST_MS - GAP_LEAST_MS + 1);
    uint32_t start_ms = rng_below(&rng, period_ms - GAP_PERIOD_LEAST_MS + 1);
    return now_ms % period_ms - start_ms < length_ms;
}

#endif
