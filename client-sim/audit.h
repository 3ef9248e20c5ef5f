/* Checks that a server keeps to "an egg is yours for good, once". Unlike the checker, which knows
 * one visit to one room, it follows a player through every reconnect and from server to server. */
#ifndef CLIENT_SIM_AUDIT_H
#define CLIENT_SIM_AUDIT_H

#include "client-sim/counters.h"
#include "client/nestclient.h"

/* `is_returning`: they have played before. `violations` is borrowed. NULL when out of memory. */
struct audit *audit_create(bool is_returning, struct violations *violations);
void audit_destroy(struct audit *audit);

/* Pass on each event in order, and check the profile once no more are waiting. False when out of
 * memory. */
bool audit_handle_event(struct audit *audit, const struct nest_event *event);
bool audit_check_profile(struct audit *audit, const struct nest_profile *profile,
                         const struct nest_status *status);

/* The same player goes on through another client, whose counts start from 0. */
void audit_change_client(struct audit *audit);

/* A sale has been ordered, so this item may go even if no answer ever comes. */
void audit_expect_sale(struct audit *audit, const char *item);

/* True while an egg delivered on this connection has yet to be confirmed. */
bool audit_awaits_confirmation(const struct audit *audit);

bool audit_has_item(const struct nest_profile *profile, const char *item);

#endif
