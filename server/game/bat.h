/* The bat (T1 to T3). A swing strikes everything in its cone. */
#ifndef SERVER_GAME_BAT_H
#define SERVER_GAME_BAT_H

#include "server/game/room.h"

/* OUTCOME_DONE if it hit something, OUTCOME_MISSED if not, or why there was no swing. */
enum outcome bat_swing(struct room *room, struct player *player);

#endif
