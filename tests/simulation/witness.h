/* A checker of one client: what it has been told must be what was so on the server at the time,
 * and must not stay behind for long. */
#ifndef TESTS_SIMULATION_WITNESS_H
#define TESTS_SIMULATION_WITNESS_H

#include "client/nestclient.h"
#include "tests/simulation/news.h"

/* Starts as all zeros. */
struct witness {
    uint64_t room_instance;
    uint32_t news_tick; /* of the last change that it heard of */
    bool has_news;      /* since `news` was worked out */
    struct news news;
    uint32_t next_slot;
};

/* Pass on each event, and check once none is waiting. */
void witness_notice(struct simulation *simulation, struct witness *witness,
                    const struct nest_client *client, const struct nest_event *event);
void witness_check(struct simulation *simulation, struct witness *witness,
                   const struct nest_client *client);

#endif
