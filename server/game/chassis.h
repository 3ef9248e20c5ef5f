/* Empty shells, which a creature can wear to go faster (B7). */
#ifndef SERVER_GAME_CHASSIS_H
#define SERVER_GAME_CHASSIS_H

#include "server/game/room.h"

void chassis_open(struct room *room);

/* The nearest in its biome that nobody wears. NULL if there is none, or it wears one itself. */
const struct chassis *chassis_nearest_free(const struct room *room,
                                           const struct creature *creature);

/* Puts on the nearest free one, if that is within its reach. */
void chassis_possess(struct room *room, struct creature *creature);

/* What it wears, if anything, falls where it stands. */
void chassis_knock_off(struct room *room, struct creature *creature);

#endif
