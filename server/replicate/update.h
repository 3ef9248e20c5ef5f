/* The room's events in the protocol's words. The messages live in the arena. */
#ifndef SERVER_REPLICATE_UPDATE_H
#define SERVER_REPLICATE_UPDATE_H

#include "server/core/state.h"

/* What everybody may know of one step. Action results are private, and left out. */
Nest__Update *update_from_events(struct arena *arena, const struct match *match,
                                 const struct game_events *events);

/* The events that would bring a newcomer up to date. */
Nest__Update *update_from_state(struct arena *arena, const struct match *match);

#endif
