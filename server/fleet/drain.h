/* Emptying a server by a deadline, at no cost to whoever can get home in time. */
#ifndef SERVER_FLEET_DRAIN_H
#define SERVER_FLEET_DRAIN_H

#include "server/core/state.h"

/* After the rooms have stepped, so that nobody who is moved has a pickup on its way, and after the
 * logins, so that nobody who is put out can come back before their character has gone. */
void drain_step(struct server *server);

/* In a fleet, a player who was sent away before the others knew of the drain could be sent straight
 * back for their room. */
bool drain_is_unannounced(const struct server *server);

#endif
