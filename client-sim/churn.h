/* Decides how bots come and go under --churn. It has no socket or clock, and a seed settles it. */
#ifndef CLIENT_SIM_CHURN_H
#define CLIENT_SIM_CHURN_H

#include "client-sim/identity.h"
#include "proto/terms.h"

enum churn_move {
    CHURN_STAY,
    CHURN_QUIT,   /* it says goodbye, and somebody takes its place */
    CHURN_DROP,   /* it loses its link, and resumes */
    CHURN_VANISH, /* it loses its link for good, and somebody takes its place */
};

/* A bot does something other than stay every `mean_seconds`, on average. NULL when out of memory.
 */
struct churn *churn_create(uint32_t bots, double mean_seconds, uint64_t seed);
void churn_destroy(struct churn *churn);

/* Ask once a tick for each bot that is playing. */
enum churn_move churn_next_move(struct churn *churn, uint32_t tick_rate);

/* Swaps the identity of a bot that has gone for that of a new guest, or of one who went earlier.
 * `room` gets the room that they ask for: empty for a public one. */
void churn_replace(struct churn *churn, struct identity *identity, char room[ROOM_NAME_SIZE]);

#endif
