/* For seeded property tests: a cheap assertion, and random maps. */
#ifndef TESTS_PROTO_PROPERTY_H
#define TESTS_PROTO_PROPERTY_H

#include "proto/terrain.h"
#include "server/game/rng.h"
#include "tests/support/test.h"

/* For inner loops: Check logs each of its own assertions, even one that holds. */
#define require(condition)                                                                         \
    do {                                                                                           \
        if (!(condition))                                                                          \
            ck_abort_msg("%s does not hold", #condition);                                          \
    } while (0)

/* On a coarse grid, boxes often touch, share corners and line up: the cases that go wrong. */
static inline struct vec2 any_point(struct rng *rng, struct box area, double grid) {
    double x = rng_between(rng, area.min.x, area.max.x);
    double z = rng_between(rng, area.min.z, area.max.z);
    return box_clamp(area, (struct vec2){floor(x / grid) * grid, floor(z / grid) * grid});
}

static inline struct box any_box(struct rng *rng, struct box area, double longest, double grid) {
    struct vec2 corner = any_point(rng, area, grid);
    struct vec2 size = any_point(rng, (struct box){{grid, grid}, {longest, longest}}, grid);
    return (struct box){corner, vec2_add(corner, size)};
}

static inline struct vec2 any_free_point(struct rng *rng, const struct box_set *boxes,
                                         struct box area, double grid) {
    for (;;) {
        struct vec2 point = any_point(rng, area, grid);
        if (!box_set_encloses(boxes, point))
            return point;
    }
}

/* Alternates between the coarse grid and the finest. */
static inline double grid_for_row(int row) {
    return row % 2 ? 2 : 1.0 / GRID_PER_STUD;
}

#endif
