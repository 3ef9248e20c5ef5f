/* What the live map is told, as JSON. It holds no secret and no player's address. Each function
 * returns a new reference, or NULL when out of memory. */
#ifndef SERVER_HTTP_LIVE_MAP_H
#define SERVER_HTTP_LIVE_MAP_H

#include <jansson.h>

#include "server/core/observe.h"

/* The rooms, and totals for the charts. `tick_ns` is the time that all ticks so far have taken. */
json_t *live_map_overview(const struct server *server, uint64_t tick_ns);

/* All that stays the same while the room is open. */
json_t *live_map_world(const struct room_sight *sight);

/* All that moves, and the lines of its story from number `since` on. */
json_t *live_map_room(struct server *server, const struct room_sight *sight, uint64_t since);

#endif
