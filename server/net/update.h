/* The room's events in the protocol's words. The messages live in the arena. */
#ifndef SERVER_NET_UPDATE_H
#define SERVER_NET_UPDATE_H

#include "server/net/state.h"

/* What everybody may know of one step. Action results are private, and left out. */
Nest__Update *update_from_events(struct arena *arena, const struct match *match,
                                 const struct events *events);

/* The events that would bring a newcomer up to date. */
Nest__Update *update_from_state(struct arena *arena, const struct match *match);

#endif
