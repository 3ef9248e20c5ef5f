#include "server/game/world.h"

#include <stdlib.h>
#include <string.h>

/* Enough that a snapshot, which rounds positions, still shows a guardian outside the safe zone. */
#define SAFE_ZONE_MARGIN_STUDS 0.125

struct world *world_create(void) {
    return calloc(1, sizeof(struct world));
}

void world_destroy(struct world *world) {
    if (!world)
        return;
    nav_destroy(world->player_nav);
    nav_destroy(world->guardian_nav);
    free(world);
}

static void snap_to_grid(struct world *world) {
    world->safe_x = snap(world->safe_x);
    for (uint32_t i = 0; i < world->spawn_count; i++)
        world->spawns[i] = vec2_snap(world->spawns[i]);
    for (uint32_t i = 0; i < world->nest_count; i++)
        world->nests[i].position = vec2_snap(world->nests[i].position);
    for (uint32_t i = 0; i < world->guardian_count; i++)
        world->guardians[i].home = vec2_snap(world->guardians[i].home);
    for (uint32_t i = 0; i < world->creature_count; i++)
        world->creatures[i].position = vec2_snap(world->creatures[i].position);
    for (uint32_t i = 0; i < world->chassis_count; i++)
        world->chassis[i].position = vec2_snap(world->chassis[i].position);
    for (uint32_t i = 0; i < world->biome_count; i++) {
        world->biomes[i].min_x = snap(world->biomes[i].min_x);
        world->biomes[i].max_x = snap(world->biomes[i].max_x);
    }
}

bool world_prepare(struct world *world) {
    snap_to_grid(world);
    terrain_prepare(&world->terrain);
    world->wilds = world->terrain.floor;
    world->wilds.min.x = world->safe_x + SAFE_ZONE_MARGIN_STUDS;

    for (uint32_t i = 0; i < world->guardian_count; i++) {
        struct nest *nest = &world->nests[world->guardians[i].nest];
        nest->guarded = true;
        nest->guardian = i;
    }

    nav_destroy(world->player_nav);
    nav_destroy(world->guardian_nav);
    world->player_nav = nav_create_for_player(&world->terrain, 0);
    world->guardian_nav = nav_create(&world->terrain.solids);
    return world->player_nav && world->guardian_nav;
}

struct box world_biome_floor(const struct world *world, uint32_t biome) {
    struct box floor = world->wilds;
    floor.min.x = clamp(world->biomes[biome].min_x, world->wilds.min.x, world->wilds.max.x);
    floor.max.x = clamp(world->biomes[biome].max_x, world->wilds.min.x, world->wilds.max.x);
    return floor;
}

bool world_is_reachable(const struct world *world, struct vec2 point) {
    struct route route;
    return !box_set_encloses(&world->terrain.deadly, point) &&
           nav_route(world->player_nav, world->terrain.floor, world->spawns[0], point, &route);
}

const struct pet *world_find_pet(const struct world *world, const char *id) {
    for (uint32_t i = 0; i < world->pet_count; i++)
        if (strcmp(world->pets[i].id, id) == 0)
            return &world->pets[i];
    return NULL;
}

const char *guardian_display_name(const struct guardian_spec *guardian) {
    return guardian->name[0] ? guardian->name : guardian->id;
}

const char *world_display_name(const struct world *world, uint32_t entity) {
    if (entity_kind(entity) == ENTITY_GUARDIAN)
        return guardian_display_name(&world->guardians[entity_index(entity)]);
    const struct species *species = &world->species[world->creatures[entity_index(entity)].species];
    return species->name[0] ? species->name : species->id;
}

uint32_t world_permanent_special_events(const struct world *world) {
    uint32_t special_events = 0;
    for (uint32_t i = 0; i < world->special_event_count; i++)
        special_events |= (uint32_t)(world->special_events[i].trigger == TRIGGER_ALWAYS) << i;
    return special_events;
}
