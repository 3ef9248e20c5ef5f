/* A room in service: turns its members' inputs into commands, steps it, and passes on the events.
 */
#ifndef SERVER_MATCH_MATCH_H
#define SERVER_MATCH_MATCH_H

#include "server/core/state.h"

/* NULL when out of memory. */
struct match *match_open(struct server *server, const char *name, bool is_public);

/* Puts a match that has its room, scene and world version into service. */
void match_enlist(struct server *server, struct match *match);

/* Steps every match once, and closes those that are empty. */
void matches_step(struct server *server);

void matches_destroy(struct server *server);

#endif
