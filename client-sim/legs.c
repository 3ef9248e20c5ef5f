#include "client-sim/legs.h"

#include "client/map_terrain.h"

#define STRAYED_STUDS 0.05
#define TRAP_BERTH_STUDS 0.5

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
        if (steer_is_safe_step(footing->chart->ways, from, vec2_add(from, swerve)))
            return swerve;
    }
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
        step = skirt_traps(footing, step);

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
