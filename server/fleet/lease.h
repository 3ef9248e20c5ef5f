/* In a fleet, an account in memory is a lease on its profile. This is how one is lost. */
#ifndef SERVER_FLEET_LEASE_H
#define SERVER_FLEET_LEASE_H

#include "server/accounts/account.h"

/* Another server wants the profile or has taken it, says the heartbeat that was sent at `sent_ms`.
 * True if a character is given up for it. */
bool lease_answer_request(struct accounts *accounts, const struct release_request *request,
                          uint64_t sent_ms);

/* When a failover or a restore has taken back some of our commits, each lease is checked against
 * the database. Players whose profile went back are put out, and log in again to what is stored. */

/* For a STORE_REJOIN. False when out of memory. */
bool leases_list(const struct accounts *accounts, struct rejoin *rejoin);

/* Once it is answered. Frees the list. */
void leases_drop_lost(const struct context *context, struct accounts *accounts,
                      const struct store_job *job);

#endif
