/* Tells a match's clients about the step that it has just taken. */
#ifndef SERVER_NET_PUBLISH_H
#define SERVER_NET_PUBLISH_H

#include "server/net/state.h"

void publish(struct server *server, struct match *match, const struct events *events);

/* Shows one client a room that stands still. Repeat it until the viewer has seen the snapshot. */
void publish_briefing(struct server *server, struct connection *connection);

#endif
