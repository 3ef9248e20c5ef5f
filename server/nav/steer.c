#include "server/nav/steer.h"

#define INSIDE_SAFE_ZONE_STUDS 2.0

bool steer_find_route(struct ways ways, struct vec2 from, struct vec2 to, struct route *route) {
    struct box floor = ways.terrain->floor;
    return nav_route(ways.nav, floor, nav_nearest_free(ways.nav, floor, from),
                     nav_nearest_free(ways.nav, floor, box_clamp(floor, to)), route);
}

struct vec2 steer_find_home(struct ways ways, double safe_x, struct vec2 from) {
    struct vec2 home = {safe_x - INSIDE_SAFE_ZONE_STUDS, from.z};
    struct route route;
    while (steer_find_route(ways, from, home, &route) && route.count == ROUTE_POINTS_MAX)
        from = route.points[ROUTE_POINTS_MAX - 2];

    /* From the last bend, the way home is straight down the corridor. */
    home.z = route.count > 1 ? route.points[route.count - 2].z : from.z;
    return home;
}

struct vec2 steer_towards_home(struct ways ways, double safe_x, struct vec2 nest, double studs) {
    struct route route;
    if (!steer_find_route(ways, nest, steer_find_home(ways, safe_x, nest), &route))
        return nest;
    struct vec2 leg = vec2_sub(route.points[0], nest);
    return vec2_add(nest, vec2_scale(vec2_unit(leg, leg), fmin(studs, vec2_length(leg))));
}

bool steer_is_safe_step(struct ways ways, struct vec2 from, struct vec2 to) {
    return !box_set_blocks(&ways.terrain->solids, from, to) &&
           !box_set_blocks(&ways.terrain->deadly, from, to);
}

static struct vec2 next_point(struct ways ways, struct route *route, struct vec2 from,
                              double stride) {
    while (route->next + 1 < route->count &&
           (vec2_within(from, route->points[route->next], STEER_ARRIVED_STUDS) ||
            (vec2_within(from, route->points[route->next], stride) &&
             steer_is_safe_step(ways, from, route->points[route->next + 1]))))
        route->next++;

    struct vec2 point = route->points[route->next];
    double short_of_stride = stride - vec2_distance(from, point);
    if (short_of_stride <= 0 || route->next + 1 == route->count)
        return point;

    struct vec2 onward = vec2_sub(route->points[route->next + 1], point);
    struct vec2 beyond = vec2_add(
        point, vec2_scale(vec2_unit(onward, onward), fmin(short_of_stride, vec2_length(onward))));
    if (!steer_is_safe_step(ways, from, beyond))
        return point;
    route->next++;
    return beyond;
}

struct vec2 steer_step(struct ways ways, struct route *route, struct vec2 from, double stride) {
    struct vec2 step = vec2_sub(next_point(ways, route, from, stride), from);
    double length = vec2_length(step);
    return length > stride ? vec2_scale(step, stride / length) : step;
}
