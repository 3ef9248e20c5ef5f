/* From the public types to those of the movement step. */
#ifndef CLIENT_MAP_TERRAIN_H
#define CLIENT_MAP_TERRAIN_H

#include "client/nestclient.h"
#include "proto/terrain.h"

static inline struct vec2 vec2_from_point(struct nest_point point) {
    return (struct vec2){point.x, point.z};
}

static inline struct nest_point point_from_vec2(struct vec2 v) {
    return (struct nest_point){v.x, v.z};
}

static inline struct box box_from_public(struct nest_box box) {
    return (struct box){vec2_from_point(box.min), vec2_from_point(box.max)};
}

/* Fills in and prepares the terrain, which comes out the same as the server's. */
void terrain_from_map(struct terrain *terrain, const struct nest_map *map);

#endif
