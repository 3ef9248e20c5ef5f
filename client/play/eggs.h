/* Draws eggs and pets, in the room and among your inventory. Colour tells rarity, size tells
 * weight, and a marked one shines. */
#ifndef CLIENT_PLAY_EGGS_H
#define CLIENT_PLAY_EGGS_H

#include "client/play/game.h"

/* In points, at the camera's zoom. */
double egg_radius(const struct game *game, const struct nest_egg *egg);

/* `foot` is what it rests on. */
void egg_draw(const struct game *game, const struct nest_egg *egg, struct spot foot);

void item_draw(const struct game *game, const struct nest_item *item, struct spot centre,
               double radius);

/* These fall back on the id, for one that the map no longer has. */
const char *item_pet_name(const struct nest_map *map, const struct nest_item *item);
const char *item_mark_name(const struct nest_map *map, const struct nest_item *item);

/* Until an egg in a slot can hatch; 0 or less once it can. */
double item_growing_seconds(const struct game *game, const struct nest_item *item);

#endif
