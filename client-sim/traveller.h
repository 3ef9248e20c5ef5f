/* Takes one actor round the servers of a fleet: to the next when a login fails for a temporary
 * cause, and under --hop to another after each stay. Like the actor it has no socket or clock of
 * its own.
 */
#ifndef CLIENT_SIM_TRAVELLER_H
#define CLIENT_SIM_TRAVELLER_H

#include "client-sim/actor.h"
#include "transport/transport.h"

/* The pointers are borrowed, but for those in `client`, which has no token. */
struct traveller_options {
    struct actor *actor;        /* just created, with `client`, at servers[server] */
    struct nest_socket *socket; /* with a link to spare */
    struct nest_options client;
    const struct address *servers;
    uint32_t server_count, server; /* two or more */
    double hop_seconds;            /* the mean stay; 0: for good */
    uint64_t seed;
    struct tally *tally;
};

/* NULL when out of memory. Destroy it before its socket. */
struct traveller *traveller_create(const struct traveller_options *options, uint64_t now_ms);
void traveller_destroy(struct traveller *traveller);

/* Call in place of actor_step. False when out of memory. */
bool traveller_step(struct traveller *traveller, uint64_t now_ms);

/* Neither begins another hop. To stop also gives up the one that is under way. */
void traveller_settle(struct traveller *traveller);
void traveller_stop(struct traveller *traveller);

bool traveller_is_hopping(const struct traveller *traveller);

/* The client of a hop that the last step saw refused for good, or NULL. */
const struct nest_client *traveller_refused_client(const struct traveller *traveller);

#endif
