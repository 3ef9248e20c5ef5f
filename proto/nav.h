/* Shortest paths around boxes. Such a path bends only at corners, so the graph is the corners and
 * the clear lines between them. It is built once and then only read; a search allocates nothing. */
#ifndef PROTO_NAV_H
#define PROTO_NAV_H

#include "proto/body.h"

enum { ROUTE_POINTS_MAX = 8 };

/* The start of a path, as plain data. The last point is the goal, unless the path has more bends
 * than fit; search again from there. */
struct route {
    uint32_t count, next;
    struct vec2 points[ROUTE_POINTS_MAX];
    double length; /* of the whole path */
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

/* Finds the shortest path inside `area`. False, with an empty route, if there is none. */
bool nav_route(const struct nav *nav, struct box area, struct vec2 from, struct vec2 to,
               struct route *route);

/* ---- Following a route, for all that no player steers */

static inline bool route_is_done(const struct route *route) {
    return route->next >= route->count;
}

static inline void route_forget(struct route *route) {
    route->count = route->next = 0;
}

static inline void route_straight_to(struct route *route, struct vec2 goal) {
    route->next = 0;
    route->count = 1;
    route->points[0] = goal;
}

/* Moves the body up to `studs` along the route, round as many bends as that takes, and turns
 * `facing` the way it goes. If anything gets in the way the route is forgotten, so that the owner
 * plans afresh instead of pushing at a wall. */
void walk_route(struct body *body, struct vec2 *facing, struct route *route,
                const struct terrain *terrain, struct box floor, double studs);

#endif
