/* Each heist in words, for the log. */
#ifndef SERVER_NET_STORY_H
#define SERVER_NET_STORY_H

#include "server/net/state.h"

/* Logs a line if the event is worth one. Any player that it names must still be a member. */
void story_log(const struct match *match, const struct event *event);

#endif
