#include "client-sim/legs.h"

#include "client/map_terrain.h"

#define ARRIVED_STUDS 0.02
#define STRAYED_STUDS 0.05
#define TRAP_BERTH_STUDS 0.5
#define INSIDE_SAFE_ZONE_STUDS 2.0

static bool find_route(const struct chart *chart, struct vec2 from, struct vec2 to,
                       struct route *route) {
    struct box floor = chart->terrain.floor;
    return nav_route(chart->nav, floor, nav_nearest_free(chart->nav, floor, from),
                     nav_nearest_free(chart->nav, floor, box_clamp(floor, to)), route);
}

struct vec2 legs_find_home(const struct chart *chart, double safe_x, struct vec2 from,
                           struct route *route) {
    struct vec2 home = {safe_x - INSIDE_SAFE_ZONE_STUDS, from.z};
    /* From the last bend, the way home is straight down the corridor. */
    if (find_route(chart, from, home, route) && route->count > 1 && route->count < ROUTE_POINTS_MAX)
        home.z = route->points[route->count - 2].z;
    return home;
}

static bool is_safe_step(const struct footing *footing, struct vec2 to) {
    const struct terrain *terrain = &footing->chart->terrain;
    return !box_set_blocks(&terrain->solids, footing->position, to) &&
           !box_set_blocks(&terrain->deadly, footing->position, to);
}

/* Where to make for. A bend that is less than a stride off is cut, if it can be, to keep up speed.
 */
static struct vec2 next_point(struct route *route, const struct footing *footing) {
    while (route->next + 1 < route->count &&
           vec2_within(footing->position, route->points[route->next], footing->stride) &&
           is_safe_step(footing, route->points[route->next + 1]))
        route->next++;
    if (route->next + 1 < route->count &&
        vec2_within(footing->position, route->points[route->next], ARRIVED_STUDS))
        route->next++;

    struct vec2 point = route->points[route->next];
    double short_of_stride = footing->stride - vec2_distance(footing->position, point);
    if (short_of_stride <= 0 || route->next + 1 == route->count)
        return point;

    struct vec2 onward = vec2_sub(route->points[route->next + 1], point);
    struct vec2 beyond = vec2_add(
        point, vec2_scale(vec2_unit(onward, onward), fmin(short_of_stride, vec2_length(onward))));
    if (!is_safe_step(footing, beyond))
        return point;
    route->next++;
    return beyond;
}

/* Turns the step aside if a trap lies just ahead. */
static struct vec2 skirt_traps(const struct footing *footing, struct vec2 step) {
    struct vec2 from = footing->position;
    struct vec2 ahead = vec2_unit(step, step);
    double berth = footing->trap_radius + TRAP_BERTH_STUDS;

    for (uint32_t i = 0; i < footing->trap_count; i++) {
        struct vec2 to_trap = vec2_sub(vec2_from_point(footing->traps[i].position), from);
        double along = vec2_dot(to_trap, ahead);
        double across = to_trap.z * ahead.x - to_trap.x * ahead.z;
        if (along <= 0 || along > 3 * fmax(berth, footing->stride) || fabs(across) >= berth)
            continue;
        double side = across > 0 ? -berth : berth;
        struct vec2 beside = vec2_add(to_trap, (struct vec2){-ahead.z * side, ahead.x * side});
        struct vec2 swerve = vec2_scale(vec2_unit(beside, ahead), vec2_length(step));
        if (is_safe_step(footing, vec2_add(from, swerve)))
            return swerve;
    }
    return step;
}

static bool needs_route(const struct legs *legs, const struct footing *footing, struct vec2 goal) {
    const struct route *route = &legs->route;
    if (route->count == 0 || !vec2_equal(goal, legs->goal) ||
        !vec2_within(footing->position, legs->expected, STRAYED_STUDS))
        return true;
    /* A long way comes in parts; the next is wanted before this one's last bend. */
    return route->count == ROUTE_POINTS_MAX && route->next + 1 == route->count;
}

bool legs_step(struct legs *legs, const struct footing *footing, struct vec2 goal,
               struct nest_input *input) {
    if (needs_route(legs, footing, goal) &&
        !find_route(footing->chart, footing->position, goal, &legs->route))
        return false;
    legs->goal = goal;
    legs->expected = footing->position;

    struct vec2 step = vec2_sub(next_point(&legs->route, footing), footing->position);
    double length = vec2_length(step);
    if (length <= ARRIVED_STUDS)
        return true;
    if (length > footing->stride)
        step = skirt_traps(footing, vec2_scale(step, footing->stride / length));

    /* A swerve can leave a hazard between it and the next bend. */
    if (box_set_blocks(&footing->chart->terrain.deadly, footing->position,
                       vec2_add(footing->position, step))) {
        legs->route.count = 0;
        return true;
    }
    legs->expected = vec2_add(footing->position, step);
    input->move_x = step.x;
    input->move_z = step.z;
    input->throttle = vec2_length(step) / footing->stride;
    return true;
}
