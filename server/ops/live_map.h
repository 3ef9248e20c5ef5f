/* What the live map is told, as JSON. It holds no secret and no player's address. Each function
 * returns a new reference, or NULL when out of memory. */
#ifndef SERVER_OPS_LIVE_MAP_H
#define SERVER_OPS_LIVE_MAP_H

#include <jansson.h>

#include "server/net/observe.h"

json_t *live_map_rooms(const struct server *server);

/* All that stays the same while the room is open. */
json_t *live_map_world(const struct room_sight *sight);

/* All that moves, and the lines of its story from number `since` on. */
json_t *live_map_room(struct server *server, const struct room_sight *sight, uint64_t since);

#endif
