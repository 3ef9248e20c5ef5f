#include "client/map_terrain.h"

#include <assert.h>

static struct box box_from_public(struct nest_box box) {
    return (struct box){vec2_from_point(box.min), vec2_from_point(box.max)};
}

void terrain_from_map(struct terrain *terrain, const struct nest_map *map) {
    assert(map->obstacle_count <= OBSTACLES_MAX && map->hazard_count <= HAZARDS_MAX);
    terrain->bounds = box_from_public(map->bounds);
    terrain->obstacle_count = map->obstacle_count;
    terrain->hazard_count = map->hazard_count;
    for (uint32_t i = 0; i < map->obstacle_count; i++)
        terrain->obstacles[i] = (struct obstacle){.box = box_from_public(map->obstacles[i].box),
                                                  .height = map->obstacles[i].height};
    for (uint32_t i = 0; i < map->hazard_count; i++)
        terrain->hazards[i] = box_from_public(map->hazards[i]);
    terrain_prepare(terrain);
}
