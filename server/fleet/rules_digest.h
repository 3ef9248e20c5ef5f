/* A server's world and game settings, in a form that the servers of a fleet can compare. */
#ifndef SERVER_FLEET_RULES_DIGEST_H
#define SERVER_FLEET_RULES_DIGEST_H

#include "server/config/config.h"
#include "server/store/fleet.h"

/* GROUP=HASH for the world and for each group of rules that is not at its defaults, so that a
 * release which adds a setting agrees with the one before. False when out of memory. */
bool rules_digest(const struct settings *settings, const struct world *world,
                  char digest[RULES_DIGEST_SIZE]);

#endif
