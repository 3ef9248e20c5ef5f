#include "proto/geometry.h"

double segment_nearest(struct segment path, struct vec2 point) {
    struct vec2 along = vec2_sub(path.to, path.from);
    double length_squared = vec2_dot(along, along);
    if (length_squared == 0)
        return 0;
    return clamp(vec2_dot(vec2_sub(point, path.from), along) / length_squared, 0, 1);
}

double segments_nearest(struct segment a, struct segment b) {
    struct segment relative = {vec2_sub(a.from, b.from), vec2_sub(a.to, b.to)};
    return segment_nearest(relative, (struct vec2){0, 0});
}

struct passage {
    double enter, leave;
};

/* Divides, rather than multiply by a reciprocal, so that a path through a corner ties exactly. */
static inline struct passage passage_between(double from, double to, double least, double most) {
    double along = to - from;
    if (along > 0)
        return (struct passage){(least - from) / along, (most - from) / along};
    if (along < 0)
        return (struct passage){(most - from) / along, (least - from) / along};
    if (from > least && from < most)
        return (struct passage){-HUGE_VAL, HUGE_VAL};
    return (struct passage){HUGE_VAL, -HUGE_VAL};
}

bool segment_crosses(struct segment path, struct box box, struct crossing *crossing) {
    if (segment_passes_beside(path, box))
        return false;

    struct passage x = passage_between(path.from.x, path.to.x, box.min.x, box.max.x);
    struct passage z = passage_between(path.from.z, path.to.z, box.min.z, box.max.z);
    double enter = x.enter > z.enter ? x.enter : z.enter;
    double leave = x.leave < z.leave ? x.leave : z.leave;
    if (enter >= leave || enter >= 1 || leave <= 0)
        return false;
    *crossing = (struct crossing){clamp(enter, 0, 1), clamp(leave, 0, 1), x.enter > z.enter};
    return true;
}
