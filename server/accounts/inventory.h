/* Between a member and their profile: deliveries, orders and earnings in, and word of them out. */
#ifndef SERVER_ACCOUNTS_INVENTORY_H
#define SERVER_ACCOUNTS_INVENTORY_H

#include "server/core/state.h"

/* On each new connection, before its Welcome: sets the member's clock, and their eggs by it. */
void inventory_arrive(struct server *server, struct member *member);

void inventory_deliver(struct server *server, struct member *member, const struct egg *egg);
void inventory_order(struct server *server, struct member *member, const Nest__Order *order);

/* Once a tick. It counts as play unless the link is lost. Earnings are added up once a second, and
 * saved less often. */
void inventory_tick(struct server *server, struct member *member);

/* Adds up the ticks counted so far. False if they earned nothing. */
bool inventory_settle(struct server *server, struct member *member);

/* The write is durable: tells the player, if they are there to hear. */
void inventory_confirm(struct server *server, const struct account *account,
                       const struct profile_write *write, struct write_cause cause);

void inventory_send_progress(struct server *server, const struct member *member);

/* For a Welcome. It lists only the items that are durable. */
Nest__Profile *inventory_describe(struct arena *arena, const struct settings *settings,
                                  const struct account *account);

#endif
