/* A restored room stands still until its players can act, so that the restart gets nobody caught.
 *
 * First it gathers them, in silence: a client that was welcomed early would run on alone, and be
 * pulled back. Then it briefs them all with a Welcome and a snapshot, and waits for their first
 * inputs, which are a round trip away. */
#ifndef SERVER_MATCH_PAUSE_H
#define SERVER_MATCH_PAUSE_H

#include "server/core/state.h"

void pause_begin(struct server *server, struct match *match);

/* Once a tick. False if the room is to take its step. */
bool pause_holds(struct server *server, struct match *match);

#endif
