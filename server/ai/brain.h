/* Runs a creature's behaviour tree (B1 to B4). Nodes only say what the creature means to do on this
 * tick, in its `intent`; creature.c carries that out. */
#ifndef SERVER_AI_BRAIN_H
#define SERVER_AI_BRAIN_H

#include "server/game/room.h"

/* One visit of the root. A node that has finished starts afresh when it is next visited. */
enum node_status brain_think(struct room *room, struct creature *creature);

#endif
