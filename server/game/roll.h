/* What a new egg turns out to be (N2, N3). */
#ifndef SERVER_GAME_ROLL_H
#define SERVER_GAME_ROLL_H

#include "server/game/room.h"

/* A pet's weight in its biome's pool; 0 if it is not in the pool. */
double roll_pool_weight(const struct room *room, uint32_t pet);

/* Chooses the pet and the weight of an egg for its nest. The biome's pool must not be empty. */
void roll_egg(struct room *room, struct egg *egg);

#endif
