/* Shortest ways around boxes. Such a way bends only at corners, so the graph is the corners and
 * the clear lines between them. It is built once and then only read; a search allocates nothing. */
#ifndef SERVER_NAV_NAV_H
#define SERVER_NAV_NAV_H

#include "proto/terrain.h"

enum { ROUTE_POINTS_MAX = 8 };

/* The start of a way, as plain data. The last point is the goal, unless the way has more bends than
 * fit; search again from there. */
struct route {
    uint32_t count, next;
    struct vec2 points[ROUTE_POINTS_MAX];
    double length; /* of the whole way */
};

struct nav;

/* `blockers` are what the centre of a body must stay out of; they are copied. NULL when out of
 * memory. */
struct nav *nav_create(const struct box_set *blockers);

/* For a walker who keeps `margin` further from obstacles than it must, and out of hazards. */
struct nav *nav_create_for_player(const struct terrain *terrain, double margin);

void nav_destroy(struct nav *nav);

bool nav_is_clear(const struct nav *nav, struct vec2 from, struct vec2 to);

/* `point` if it is free. Otherwise a free spot inside `area` on the edge of the box that it is in,
 * or `point` again when there is none. */
struct vec2 nav_nearest_free(const struct nav *nav, struct box area, struct vec2 point);

/* Finds the shortest way that stays inside `area`. False, with an empty route, if there is none. */
bool nav_route(const struct nav *nav, struct box area, struct vec2 from, struct vec2 to,
               struct route *route);

#endif
