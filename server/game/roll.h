/* What a new egg turns out to be (N2, N3, N6). */
#ifndef SERVER_GAME_ROLL_H
#define SERVER_GAME_ROLL_H

#include "server/game/room.h"

/* A pet's weight in a biome's pool while the given occasions run; 0 if it is not in the pool. */
double roll_pool_weight(const struct world *world, const struct settings *settings,
                        uint32_t occasions, uint32_t biome, uint32_t pet);

/* Chooses the pet, the weight and the mark of an egg for its nest. The biome's own pool must not be
 * empty; should modifiers empty it, they are ignored. */
void roll_egg(struct room *room, struct egg *egg);

/* Whether the egg could still be rolled: the occasions that gave it its pet and its mark run yet.
 */
bool roll_is_current(const struct room *room, const struct egg *egg);

#endif
