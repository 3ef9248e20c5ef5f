/* How guardians and creatures run at a player, and what stops them. The server runs this to decide,
 * and a client runs the very same code to draw whatever is after its player. */
#ifndef PROTO_PURSUIT_H
#define PROTO_PURSUIT_H

#include "proto/nav.h"

/* Whether an arm, a claw or a bat at `from` gets to `to`: near enough, and no wall between. */
static inline bool terrain_reaches(const struct terrain *terrain, struct vec2 from, struct vec2 to,
                                   double reach) {
    return vec2_within(from, to, reach) && !box_set_blocks(&terrain->walls, from, to);
}

/* Whether two things that moved through a tick together came within reach at any moment (W7). */
bool paths_meet(const struct terrain *terrain, struct segment a, struct segment b, double reach);

/* Whether `line` ends in the cone around `look`, which is a unit vector (T1). */
static inline bool is_in_swing_cone(struct segment line, struct vec2 look, double cone_dot) {
    return vec2_dot(vec2_unit(vec2_sub(line.to, line.from), look), look) >= cone_dot;
}

/* The share of `path` at which it springs an armed trap (T5); HUGE_VAL if it does not. */
double trap_share(const struct terrain *terrain, double safe_x, struct segment path,
                  struct vec2 trap, double radius);

/* Keeps `route` leading to something that moves, inside `area` (G5): straight there while the line
 * is clear, and otherwise by a path that is searched again on the ticks in `repath`. */
struct repath {
    uint32_t *due_tick;
    uint32_t tick, period_ticks;
};

void route_head_for(struct route *route, const struct nav *nav, struct box area,
                    struct segment trip, struct repath repath);

/* A lunge is aimed at where its victim is going, if they keep up the step that they just took. */
struct vec2 lunge_aim(struct vec2 from, struct segment victim, double stride, uint32_t ticks);

#endif
