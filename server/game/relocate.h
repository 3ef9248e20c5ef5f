/* A creature vanishes, and turns up a little way off (B7). */
#ifndef SERVER_GAME_RELOCATE_H
#define SERVER_GAME_RELOCATE_H

#include "server/game/room.h"

void relocate_begin(struct room *room, struct creature *creature);

/* While it is hidden. With nowhere to go, it reappears where it was. */
void relocate_step(struct room *room, struct creature *creature);

#endif
