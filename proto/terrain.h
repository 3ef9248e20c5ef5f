/* The solid and the deadly parts of a map, and the questions that movement and sight ask of them.
 * Plain data: fill in `bounds`, `obstacles` and `hazards`, then call terrain_prepare. */
#ifndef PROTO_TERRAIN_H
#define PROTO_TERRAIN_H

#include "proto/geometry.h"

enum { OBSTACLES_MAX = 192, HAZARDS_MAX = 64, BOX_SET_MAX = OBSTACLES_MAX + HAZARDS_MAX };
enum { TAG_SIZE = 32 };

/* No coordinate is further from the origin than this, so each fits an int32 on the grid. */
#define MAP_EXTENT_STUDS 100000.0

/* Every body keeps this far from walls, on each axis. */
#define BODY_RADIUS_STUDS 1.0

/* A line may run along an edge, so walls that only touched would have a slit between them. */
#define WALL_SEAM_STUDS (0.5 / GRID_PER_STUD)

/* Boxes in order along the corridor, so that a query looks only at those near it. */
struct box_set {
    uint32_t count;
    struct box boxes[BOX_SET_MAX];
    double reach_x[BOX_SET_MAX]; /* the greatest max.x among the boxes up to this one */
};

void box_set_add(struct box_set *set, struct box box);
bool box_set_encloses(const struct box_set *set, struct vec2 point);
bool box_set_blocks(const struct box_set *set, struct vec2 from, struct vec2 to);

/* Where `path` first enters a box, or NULL if it enters none. */
const struct box *box_set_first_hit(const struct box_set *set, struct segment path,
                                    struct crossing *first);

struct obstacle {
    struct box box;
    double height;
    char tag[TAG_SIZE];
};

struct terrain {
    struct box bounds;
    uint32_t obstacle_count, hazard_count;
    struct obstacle obstacles[OBSTACLES_MAX];
    struct box hazards[HAZARDS_MAX];

    /* Worked out by terrain_prepare. */
    struct box floor;      /* where the centre of a body can be */
    struct box_set walls;  /* the obstacles, which block a reach */
    struct box_set solids; /* the obstacles grown by a body's radius, which block its centre */
    struct box_set deadly; /* the hazards */
};

/* Snaps the boxes to the grid and indexes them. Coordinates must be within MAP_EXTENT_STUDS. */
void terrain_prepare(struct terrain *terrain);

/* Where a body at `from` ends up when it tries to move by `step` without leaving `floor`. It slides
 * along what it meets. From a free spot on the grid it always reaches another. */
struct vec2 terrain_slide(const struct terrain *terrain, struct box floor, struct vec2 from,
                          struct vec2 step);

#endif
