#include "proto/pursuit.h"

bool paths_meet(const struct terrain *terrain, struct segment a, struct segment b, double reach) {
    double nearest = segments_nearest(a, b);
    /* A wall may stand between them at their nearest, and yet be behind them by the end. */
    return terrain_reaches(terrain, segment_at(a, nearest), segment_at(b, nearest), reach) ||
           terrain_reaches(terrain, a.to, b.to, reach);
}

double trap_share(const struct terrain *terrain, double safe_x, struct segment path,
                  struct vec2 trap, double radius) {
    if (fabs(trap.x - path.from.x) > fabs(path.to.x - path.from.x) + radius)
        return HUGE_VAL;
    double share = segment_nearest(path, trap);
    struct vec2 nearest = segment_at(path, share);
    return nearest.x > safe_x && terrain_reaches(terrain, trap, nearest, radius) ? share : HUGE_VAL;
}

void route_head_for(struct route *route, const struct nav *nav, struct box area,
                    struct segment trip, struct repath repath) {
    if (nav_is_clear(nav, trip.from, trip.to)) {
        route_straight_to(route, trip.to);
        *repath.due_tick = 0; /* plan at once when the line is lost */
    } else if (route_is_done(route) || repath.tick >= *repath.due_tick) {
        *repath.due_tick = repath.tick + repath.period_ticks;
        if (!nav_route(nav, area, trip.from, trip.to, route))
            route_straight_to(route, trip.to);
    }
}

struct vec2 lunge_aim(struct vec2 from, struct segment victim, double stride, uint32_t ticks) {
    struct vec2 gap = vec2_sub(victim.to, from);
    double lead = fmin(ticks, vec2_length(gap) / stride);
    return vec2_add(gap, vec2_scale(vec2_sub(victim.to, victim.from), lead));
}
