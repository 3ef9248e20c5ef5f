/* When bots were out of play, to hold against the time of a fault. Plain data; start from all
 * zeros. */
#ifndef CLIENT_SIM_OUTAGES_H
#define CLIENT_SIM_OUTAGES_H

#include <stdint.h>

enum { OUTAGES_KEPT = 32768, OUTAGE_LISTED_MS = 1000 };

#define OUTAGE_NEVER_ENDED UINT64_MAX

enum outage_cause { OUTAGE_CUT, OUTAGE_MOVE, OUTAGE_HOP };

struct outage {
    uint32_t bot;
    enum outage_cause cause;
    uint64_t from_ms, until_ms; /* the last snapshot, and the next Welcome */
};

struct outages {
    uint64_t count;                     /* of those that lasted OUTAGE_LISTED_MS or more */
    uint64_t longest_ms;                /* of all that ended */
    struct outage latest[OUTAGES_KEPT]; /* the nth is at n % OUTAGES_KEPT */
};

void outages_add(struct outages *outages, struct outage outage);

/* How many have made way for later ones. */
uint64_t outages_omitted(const struct outages *outages);

const char *outage_cause_name(enum outage_cause cause);

#endif
