/* G4 and G5 on random maps. The scenario's audit watches the walls, the safe zone and the bounds.
 */
#include "tests/game/support/scenario.h"

static const struct box ground = {{2, -98}, {480, 98}};

static void clutter(struct rng *rng, double grid) {
    while (world->terrain.obstacle_count < 60) {
        struct box box = any_box(rng, box_grow(ground, 10), 44, grid);
        struct box solid = box_grow(box, BODY_RADIUS_STUDS);
        if (!box_contains(solid, big_egg->position) && !box_contains(solid, warden->body.position))
            world->terrain.obstacles[world->terrain.obstacle_count++].box = box;
    }
}

/* The ticks that the warden needs for the shortest way there, with some to spare. 0: no way. */
static uint32_t ticks_to(struct vec2 goal) {
    struct route route;
    if (!nav_route(world->guardian_nav, world->wilds, warden->body.position, goal, &route))
        return 0;
    return (uint32_t)(route.length * SECOND / warden->body.speed_studs_s) + 5;
}

TEST_EACH(a_guardian_reaches_a_standing_thief_in_good_time_and_gets_home, 24) {
    struct rng rng = {row};
    double grid = grid_for_row(row);
    open_room();
    clutter(&rng, grid);
    world->guardians[0].speed_studs_s = snap(rng_between(&rng, 25, 142));
    reopen_room(1);

    for (int trip = 0; trip < 8; trip++) {
        struct vec2 spot = any_free_point(&rng, &world->terrain.solids, ground, grid);
        uint32_t allowed = ticks_to(spot), catches = times_heard(EVENT_CATCH);
        if (allowed == 0)
            continue;
        struct player *thief = chased_thief();
        place(thief, spot.x, spot.z);
        place_guardian(warden, 220, 0);
        while (allowed-- > 0 && warden->state == GUARDIAN_CHASING)
            advance(1);
        require(times_heard(EVENT_CATCH) == catches + 1);
        leave(thief);
        advance_until(warden, GUARDIAN_SLEEPING);
    }
    ck_assert_uint_gt(times_heard(EVENT_CATCH), 0);
}

TEST_EACH(a_guardian_brings_back_its_egg_from_anywhere_in_its_biome, 12) {
    struct rng rng = {100 + row};
    double grid = grid_for_row(row);
    open_room();
    clutter(&rng, grid);
    world->guardians[0].speed_studs_s = 90;
    reopen_room(1);

    for (int trip = 0; trip < 8; trip++) {
        struct vec2 spot =
            any_free_point(&rng, &world->terrain.solids, world_biome_floor(world, 0), grid);
        leave(drop_at(big_egg, spot.x, spot.z));
        advance(SECOND);
        advance_until(warden, GUARDIAN_SLEEPING);
        require(big_egg->state == EGG_NEST);
    }
}
