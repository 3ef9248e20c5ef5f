/* Tells a match's clients about the step that it has just taken. */
#ifndef SERVER_MATCH_PUBLISH_H
#define SERVER_MATCH_PUBLISH_H

#include "server/core/state.h"

void publish(struct server *server, struct match *match, const struct game_events *events);

/* Shows one client a room that stands still. Repeat it until the viewer has seen the snapshot. */
void publish_briefing(struct server *server, struct connection *connection);

#endif
