#include "server/game/rules.h"

#include "server/nav/walk.h"

enum { TRIES_PER_RING = 12 };

void relocate_begin(struct room *room, struct creature *creature) {
    struct span seconds = creature_species(room, creature)->relocate.hidden_seconds;
    creature->hidden_until = room_after(room, rng_between(&room->rng, seconds.least, seconds.most));
    creature->lunge_ticks = 0;
    route_forget(&creature->route);
}

static bool is_good_spot(const struct room *room, const struct creature *creature,
                         struct vec2 spot) {
    const struct world *world = room->world;
    const struct creature_spec *spec = creature_spec(room, creature);
    struct box floor = world_biome_floor(world, spec->biome);
    if (!box_contains(floor, spot) || box_set_encloses(&world->terrain.solids, spot) ||
        box_set_encloses(&world->terrain.deadly, spot))
        return false;

    double clearance = creature_species(room, creature)->watching_range * spec->scale;
    for (uint32_t seat = 0; seat < room->seat_count; seat++)
        if (player_is_alive(&room->players[seat]) &&
            vec2_within(room->players[seat].body.position, spot, clearance))
            return false;

    /* Not into some walled yard that it could never leave. */
    struct route route;
    return nav_route(world->guardian_nav, floor, creature->body.position, spot, &route);
}

static struct vec2 choose_spot(struct room *room, const struct creature *creature) {
    const struct species *species = creature_species(room, creature);
    double scale = creature_spec(room, creature)->scale;
    for (uint32_t i = 0; i < species->relocate.ring_count; i++) {
        struct span ring = {species->relocate.rings[i].least * scale,
                            species->relocate.rings[i].most * scale};
        for (int tries = 0; tries < TRIES_PER_RING; tries++) {
            struct vec2 spot = room_spot_around(room, creature->body.position, ring);
            if (is_good_spot(room, creature, spot))
                return spot;
        }
    }
    return creature->body.position;
}

void relocate_step(struct room *room, struct creature *creature) {
    if (room->tick < creature->hidden_until)
        return;
    creature->hidden_until = 0;
    creature->body.position = choose_spot(room, creature);
    creature->trail.newest_tick = 0;
    creature->nearest_player_studs = HUGE_VAL; /* it was measured from the old spot */
}
