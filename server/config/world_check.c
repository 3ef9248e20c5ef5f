/* Checks that a world can be played: everything is in its zone, clear of walls and reachable. */
#include "server/config/world_file.h"

#include "server/config/read.h"

/* Where something has to be. */
struct zone {
    const char *name;
    struct box floor;
};

static bool boxes_overlap(struct box a, struct box b) {
    return a.min.x < b.max.x && b.min.x < a.max.x && a.min.z < b.max.z && b.min.z < a.max.z;
}

static struct zone safe_zone(const struct world *world, struct box extent) {
    extent.max.x = world->safe_x;
    return (struct zone){"the safe zone", extent};
}

static struct zone biome_zone(const struct world *world, uint32_t biome) {
    return (struct zone){world->biomes[biome].name, world_biome_floor(world, biome)};
}

static bool check_in_zone(const struct world_draft *draft, const config_setting_t *node,
                          struct vec2 point, struct zone zone) {
    return box_contains(zone.floor, point) ||
           report_error(draft->report, node,
                        "[%g, %g] is outside %s; keep to x from %g to %g and z from %g to %g",
                        point.x, point.z, zone.name, zone.floor.min.x, zone.floor.max.x,
                        zone.floor.min.z, zone.floor.max.z);
}

/* A point is an area with no size. */
static bool check_clear(const struct world_draft *draft, const config_setting_t *node,
                        struct box area) {
    const struct terrain *terrain = &draft->world->terrain;
    for (uint32_t i = 0; i < terrain->obstacle_count; i++)
        if (boxes_overlap(area, box_grow(terrain->obstacles[i].box, BODY_RADIUS_STUDS)))
            return report_error(draft->report, node,
                                "is inside the obstacle on line %u; move it at least %g stud clear",
                                draft->obstacles[i]->line, BODY_RADIUS_STUDS);
    for (uint32_t i = 0; i < terrain->hazard_count; i++)
        if (boxes_overlap(area, terrain->hazards[i]))
            return report_error(draft->report, node,
                                "is inside the hazard on line %u; move one of them",
                                draft->hazards[i]->line);
    return true;
}

static bool check_reachable(const struct world_draft *draft, const config_setting_t *node,
                            struct vec2 point) {
    const struct world *world = draft->world;
    /* A misplaced first spawn is reported once, not as everything being out of its reach. */
    struct vec2 start = world->spawns[0];
    if (!box_contains(world->terrain.floor, start) ||
        !nav_is_clear(world->player_nav, start, start))
        return true;
    return world_is_reachable(world, point) ||
           report_error(draft->report, node,
                        "is out of reach from the first spawn point; open a way over %g studs "
                        "wide between the obstacles and hazards",
                        2 * BODY_RADIUS_STUDS);
}

static bool check_spot(const struct world_draft *draft, const config_setting_t *node,
                       struct vec2 point, struct zone zone) {
    return check_in_zone(draft, node, point, zone) &&
           check_clear(draft, node, (struct box){point, point}) &&
           check_reachable(draft, node, point);
}

bool world_check_spot(const struct world_draft *draft, const config_setting_t *node,
                      struct vec2 point, uint32_t biome) {
    return check_spot(draft, node, point, biome_zone(draft->world, biome));
}

static void check_safe_area(const struct world_draft *draft, const config_setting_t *node,
                            struct box area) {
    struct zone zone = safe_zone(draft->world, draft->world->terrain.bounds);
    if (check_in_zone(draft, node, area.min, zone) && check_in_zone(draft, node, area.max, zone) &&
        check_clear(draft, node, area))
        check_reachable(draft, node, box_centre(area));
}

static void check_safe_zone(const struct world_draft *draft) {
    const struct world *world = draft->world;
    for (uint32_t i = 0; i < world->spawn_count; i++)
        check_spot(draft, draft->spawns[i], world->spawns[i],
                   safe_zone(world, world->terrain.floor));
    for (uint32_t i = 0; i < world->base_count; i++)
        check_safe_area(draft, draft->bases[i], world->bases[i]);
    check_safe_area(draft, draft->treadmill, world->treadmill);
}

static void check_on_map(const struct world_draft *draft, const config_setting_t *node,
                         struct box box) {
    if (!boxes_overlap(box, draft->world->terrain.bounds))
        report_error(draft->report, node, "is outside the bounds; move it or widen world.bounds");
}

static void check_terrain(const struct world_draft *draft) {
    const struct world *world = draft->world;
    for (uint32_t i = 0; i < world->terrain.obstacle_count; i++) {
        check_on_map(draft, draft->obstacles[i], world->terrain.obstacles[i].box);
        /* A guardian may not enter the safe zone, so it could not walk around such a one. */
        struct box solid = box_grow(world->terrain.obstacles[i].box, BODY_RADIUS_STUDS);
        if (solid.min.x < world->wilds.min.x && solid.max.x > world->safe_x)
            report_error(
                draft->report, draft->obstacles[i],
                "is on the edge of the safe zone; end it by x = %g or start it from x = %g",
                world->safe_x - BODY_RADIUS_STUDS, world->wilds.min.x + BODY_RADIUS_STUDS);
    }
    for (uint32_t i = 0; i < world->terrain.hazard_count; i++) {
        check_on_map(draft, draft->hazards[i], world->terrain.hazards[i]);
        if (world_is_safe(world, world->terrain.hazards[i].min))
            report_error(draft->report, draft->hazards[i],
                         "reaches into the safe zone; start it beyond x = %g", world->safe_x);
    }
}

static void check_biome_extent(const struct world_draft *draft, uint32_t index) {
    const struct world *world = draft->world;
    const struct biome *biome = &world->biomes[index];
    const char *before = index > 0 ? biome[-1].name : "the safe zone";
    double start_x = index > 0 ? biome[-1].max_x : world->safe_x;
    if (biome->min_x < start_x)
        report_error(draft->report, draft->biomes[index],
                     "%s overlaps or comes before %s; start it at x = %g or beyond", biome->name,
                     before, start_x);
    if (biome->max_x > world->terrain.bounds.max.x)
        report_error(draft->report, draft->biomes[index],
                     "%s ends outside the bounds; end it by x = %g or widen world.bounds",
                     biome->name, world->terrain.bounds.max.x);
}

static void check_pool(const struct world_draft *draft, uint32_t index) {
    const struct biome *biome = &draft->world->biomes[index];
    for (uint32_t i = 0; i < biome->pet_count; i++) {
        const struct pet *pet = &draft->world->pets[biome->first_pet + i];
        if (pet->source == PET_SOURCE_WORLD && draft->settings->rarity_weights[pet->rarity] > 0)
            return;
    }
    report_error(draft->report, draft->biomes[index],
                 "the pool of %s is empty; give it a pet whose source is \"world\" and whose "
                 "rarity has a weight above 0",
                 biome->name);
}

static void check_home(const struct world_draft *draft, uint32_t index, bool nest_is_valid) {
    const struct world *world = draft->world;
    const struct guardian_spec *guardian = &world->guardians[index];
    const config_setting_t *node = config_setting_get_member(draft->guardians[index], "home");
    struct zone zone = biome_zone(world, guardian->biome);
    if (!check_spot(draft, node, guardian->home, zone) || !nest_is_valid)
        return;

    struct vec2 nest = world->nests[guardian->nest].position;
    double radius = draft->settings->guardian.patrol_radius;
    struct route route;
    if (!vec2_within(guardian->home, nest, radius) &&
        !report_has_refused(draft->report, "guardian.patrol_radius"))
        report_error(draft->report, node,
                     "is %g studs from its nest; move it within %g or raise guardian.patrol_radius",
                     vec2_distance(guardian->home, nest), radius);
    else if (!nav_route(world->guardian_nav, zone.floor, guardian->home, nest, &route))
        report_error(draft->report, node,
                     "has no way to its nest that stays inside %s; move it or open a way",
                     zone.name);
}

/* W5 and G3: the world works, but a chase in it is no contest. */
static void warn_of_unfair_chase(const struct world_draft *draft, uint32_t index) {
    const struct settings *settings = draft->settings;
    const struct guardian_spec *guardian = &draft->world->guardians[index];
    const struct biome *biome = &draft->world->biomes[guardian->biome];
    if (guardian->speed_studs_s >= settings->movement.max_walk_speed &&
        !report_has_refused(draft->report, "movement.max_walk_speed"))
        report_warning(draft->report, draft->guardians[index],
                       "nobody can outrun the guardian of %s; slow it from %g to below "
                       "movement.max_walk_speed, %g",
                       biome->name, guardian->speed_studs_s, settings->movement.max_walk_speed);

    double x = draft->world->nests[guardian->nest].position.x;
    double room = fmin(x - biome->min_x, biome->max_x - x);
    double needed = settings->eggs.pickup_distance + settings->eggs.pickup_tolerance +
                    guardian->speed_studs_s * settings->guardian.awake_delay;
    if (room >= 0 && room < needed && !report_has_refused(draft->report, "guardian.awake_delay") &&
        !report_has_refused(draft->report, "eggs.pickup_distance") &&
        !report_has_refused(draft->report, "eggs.pickup_tolerance"))
        report_warning(
            draft->report, draft->nests[guardian->nest],
            "this big nest is %g studs from an end of %s, so a thief can be gone before "
            "the guardian wakes; keep it %g from both ends or lower guardian.awake_delay",
            room, biome->name, needed);
}

void world_check(const struct world_draft *draft) {
    const struct world *world = draft->world;
    const struct box *floor = &world->terrain.floor;
    if (world->safe_x < floor->min.x || world->wilds.min.x >= floor->max.x ||
        floor->min.z > floor->max.z) {
        report_error(draft->report, draft->safe_zone,
                     "the bounds leave no room to stand on one side of edge_x; move it or widen "
                     "world.bounds");
        return;
    }

    check_safe_zone(draft);
    check_terrain(draft);
    for (uint32_t i = 0; i < world->biome_count; i++) {
        check_biome_extent(draft, i);
        check_pool(draft, i);
    }
    for (uint32_t i = 0; i < world->nest_count; i++) {
        const struct nest *nest = &world->nests[i];
        bool is_valid =
            check_spot(draft, draft->nests[i], nest->position, biome_zone(world, nest->biome));
        if (!nest->guarded)
            continue;
        check_home(draft, nest->guardian, is_valid);
        warn_of_unfair_chase(draft, nest->guardian);
    }
}
