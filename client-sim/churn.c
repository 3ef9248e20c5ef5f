#include "client-sim/churn.h"

#include "server/game/rng.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { NEW_GUEST_ONE_IN = 3, NAMED_ROOM_ONE_IN = 8, PARTY_SIZE = 4 };

struct churn {
    struct rng rng;
    double mean_seconds;
    uint64_t seed, party_members;
    uint32_t away_count;
    struct identity away[]; /* guests who may come back; all zeros is one who has yet to come */
};

struct churn *churn_create(uint32_t bots, double mean_seconds, uint64_t seed) {
    struct churn *churn = calloc(1, sizeof *churn + bots * sizeof churn->away[0]);
    if (churn) {
        churn->rng.state = churn->seed = seed;
        churn->mean_seconds = mean_seconds;
        churn->away_count = bots;
    }
    return churn;
}

void churn_destroy(struct churn *churn) {
    free(churn);
}

enum churn_move churn_next_move(struct churn *churn, uint32_t tick_rate) {
    static const enum churn_move moves[] = {CHURN_QUIT, CHURN_QUIT, CHURN_DROP, CHURN_VANISH};
    if (rng_unit(&churn->rng) * churn->mean_seconds * tick_rate >= 1)
        return CHURN_STAY;
    return moves[rng_below(&churn->rng, sizeof moves / sizeof *moves)];
}

void churn_replace(struct churn *churn, struct identity *identity, char room[ROOM_NAME_SIZE]) {
    struct identity *place = &churn->away[rng_below(&churn->rng, churn->away_count)];
    struct identity returning = *place;
    *place = *identity;
    *identity = rng_below(&churn->rng, NEW_GUEST_ONE_IN) == 0 ? (struct identity){0} : returning;

    /* Each party has a name of its own, so its room closes behind it. */
    room[0] = '\0';
    if (rng_below(&churn->rng, NAMED_ROOM_ONE_IN) == 0)
        snprintf(room, ROOM_NAME_SIZE, "party-%" PRIu32 "-%" PRIu32, (uint32_t)churn->seed,
                 (uint32_t)(churn->party_members++ / PARTY_SIZE));
}
