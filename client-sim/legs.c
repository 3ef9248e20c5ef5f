#include "client-sim/legs.h"

#include "client/map_terrain.h"

#define STRAYED_STUDS 0.05
#define TRAP_BERTH_STUDS 0.5

/* False, leaving the step as it is, if there is no room that way. */
static bool turn(const struct footing *footing, struct vec2 direction, struct vec2 *step) {
    struct vec2 turned = vec2_scale(vec2_unit(direction, direction), vec2_length(*step));
    struct vec2 end = vec2_add(footing->position, turned);
    if (!box_contains(box_grow(footing->chart->terrain.bounds, -BODY_RADIUS_STUDS), end) ||
        !steer_is_safe_step(footing->chart->ways, footing->position, end))
        return false;
    *step = turned;
    return true;
}

/* Turns the step aside if the spot lies just ahead, and says whether it did. */
static bool skirt(const struct footing *footing, struct vec2 spot, double berth,
                  struct vec2 *step) {
    struct vec2 ahead = vec2_unit(*step, *step);
    struct vec2 to_spot = vec2_sub(spot, footing->position);
    double along = vec2_dot(to_spot, ahead);
    double across = to_spot.z * ahead.x - to_spot.x * ahead.z;
    if (along <= 0 || along > 3 * fmax(berth, footing->stride) || fabs(across) >= berth)
        return false;
    double side = across > 0 ? -berth : berth;
    return turn(footing, vec2_add(to_spot, (struct vec2){-ahead.z * side, ahead.x * side}), step);
}

static struct vec2 avoid_trouble(const struct footing *footing, struct vec2 step) {
    if (vec2_is_zero(footing->sidestep) || !turn(footing, footing->sidestep, &step))
        skirt(footing, footing->danger, footing->danger_berth, &step);
    for (uint32_t i = 0; i < footing->trap_count; i++)
        if (skirt(footing, vec2_from_point(footing->traps[i].position),
                  footing->trap_radius + TRAP_BERTH_STUDS, &step))
            break;
    return step;
}

bool legs_step(struct legs *legs, const struct footing *footing, struct vec2 goal,
               struct nest_input *input) {
    struct ways ways = footing->chart->ways;
    if ((steer_needs_more(&legs->route) || !vec2_equal(goal, legs->goal) ||
         !vec2_within(footing->position, legs->expected, STRAYED_STUDS)) &&
        !steer_find_route(ways, footing->position, goal, &legs->route))
        return false;
    legs->goal = goal;
    legs->expected = footing->position;

    struct vec2 step = steer_step(ways, &legs->route, footing->position, footing->stride);
    if (vec2_length(step) <= STEER_ARRIVED_STUDS)
        return true;
    if (!vec2_within(footing->position, goal, footing->stride))
        step = avoid_trouble(footing, step);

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
