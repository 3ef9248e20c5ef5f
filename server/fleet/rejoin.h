/* What a server does when a failover or a restore has taken back some of its commits: it checks
 * each profile in memory against the database, and puts out those players whom that no longer bears
 * out. They log in again to what is stored. */
#ifndef SERVER_FLEET_REJOIN_H
#define SERVER_FLEET_REJOIN_H

#include "server/core/state.h"

/* Nothing is stored until it has worked. If it fails, the next heartbeat asks for it again. */
void rejoin_begin(struct server *server);

#endif
