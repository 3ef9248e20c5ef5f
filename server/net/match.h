/* A room in service: turns its members' inputs into commands, steps it, and passes on the events.
 */
#ifndef SERVER_NET_MATCH_H
#define SERVER_NET_MATCH_H

#include "server/net/state.h"

/* NULL when out of memory. */
struct match *match_open(struct server *server, const char *name, bool is_public);

/* The match must have a free seat. False when out of memory. */
bool match_seat(struct server *server, struct match *match, struct connection *connection,
                const char *name);

/* The member leaves on the next step. */
void match_dismiss(struct server *server, struct member *member);

/* Steps every match once, and closes those that are empty. */
void matches_step(struct server *server);

void matches_destroy(struct server *server);

#endif
