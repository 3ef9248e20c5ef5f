/* An egg in a player's hands, until it is delivered or lost (C5 to C9). */
#ifndef SERVER_GAME_CARRY_H
#define SERVER_GAME_CARRY_H

#include "server/game/room.h"

void carry_begin(struct room *room, struct player *player, struct egg *egg);

/* The dropEgg action. */
enum outcome carry_drop(struct room *room, struct player *player);

/* The player loses their egg, if they have one. In the safe zone that is a delivery. Elsewhere it
 * falls if `may_fall` and the settings allow, and goes back to its nest if not. */
void carry_lose(struct room *room, struct player *player, bool may_fall);

/* The egg that they carry goes back to its nest, wherever they are. */
void carry_forfeit(struct room *room, struct player *player);

/* On a sampling tick, delivers every carrier who is in the safe zone. */
void carry_sample(struct room *room);

#endif
