/* Walking along a route, for everything that is not steered by a player. */
#ifndef SERVER_NAV_WALK_H
#define SERVER_NAV_WALK_H

#include "proto/body.h"
#include "server/nav/nav.h"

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
