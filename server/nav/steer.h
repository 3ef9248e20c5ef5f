/* Following a route as a player must: one straight step a tick, clear of hazards too. The bots and
 * the scripted thief that judges a world's balance both run this way. */
#ifndef SERVER_NAV_STEER_H
#define SERVER_NAV_STEER_H

#include "proto/nav.h"

/* Inputs are rounded, so a player cannot hold the very edge of a wall or a hazard. */
#define STEER_MARGIN_STUDS 0.25
#define STEER_ARRIVED_STUDS 0.02

struct ways {
    const struct terrain *terrain;
    struct nav *nav; /* from nav_create_for_player, with STEER_MARGIN_STUDS */
};

/* False if there is no path. */
bool steer_find_route(struct ways ways, struct vec2 from, struct vec2 to, struct route *route);

/* A long path comes in parts, and the next is wanted before this one's last bend. */
static inline bool steer_needs_more(const struct route *route) {
    return route->count == 0 ||
           (route->count == ROUTE_POINTS_MAX && route->next + 1 == route->count);
}

/* The spot just inside the safe zone that is the shortest walk from `from`. */
struct vec2 steer_find_home(struct ways ways, double safe_x, struct vec2 from);

/* The spot up to `studs` from a nest that is furthest along the way home. */
struct vec2 steer_towards_home(struct ways ways, double safe_x, struct vec2 nest, double studs);

bool steer_is_safe_step(struct ways ways, struct vec2 from, struct vec2 to);

/* The next step, of at most `stride`. A bend that is nearer than that is cut, if it can be, to keep
 * up speed. */
struct vec2 steer_step(struct ways ways, struct route *route, struct vec2 from, double stride);

#endif
