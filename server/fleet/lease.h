/* In a fleet, an account in memory is a profile that this server holds. Here it lets them go. */
#ifndef SERVER_FLEET_LEASE_H
#define SERVER_FLEET_LEASE_H

#include "server/core/state.h"

/* After any writes that are waiting. Out of memory, it is left until somebody release request us.
 */
void lease_release(struct server *server, uint64_t player, uint64_t fence);

/* Whether a release has been queued behind this login, so that what it loaded is not ours to keep.
 * Submitting it again puts that right. */
bool lease_is_ending(const struct server *server, const struct store_job *login);

void lease_answer_release_request(struct server *server,
                                  const struct release_request *release_request);

#endif
