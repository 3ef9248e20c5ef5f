/* Tells a match's clients about the step that it has just taken. */
#ifndef SERVER_NET_PUBLISH_H
#define SERVER_NET_PUBLISH_H

#include "server/net/state.h"

void publish(struct server *server, struct match *match, const struct events *events);

#endif
