/* The rules and the map, as a client is told them when it joins. The messages live in the arena and
 * borrow their text from the world. */
#ifndef SERVER_REPLICATE_DESCRIBE_H
#define SERVER_REPLICATE_DESCRIBE_H

#include "proto/wire.h"
#include "server/game/balance.h"
#include "server/game/room.h"

Nest__Rules *describe_rules(struct arena *arena, const struct settings *settings);
Nest__Map *describe_map(struct arena *arena, const struct room *room, const struct escape *escapes);

#endif
