#include "client-sim/checker_state.h"

#include "proto/snapshot.h"

/* Other bodies are rounded on the wire, at both ends of a move and on both axes. Our own is exact.
 */
#define ROUNDING_STUDS (3.0 / POSE_PER_STUD)
#define EXACT_STUDS (3.0 / GRID_PER_STUD)

/* A throw can outlast the flop, and a client is not told by how much. */
enum { THROW_MAX_SECONDS = 10 };

static struct vec2 vec2_of(struct nest_point point) {
    return (struct vec2){point.x, point.z};
}

static struct box box_of(struct nest_box box) {
    return (struct box){vec2_of(box.min), vec2_of(box.max)};
}

static double studs_in(const struct checker *checker, uint32_t ticks, double speed) {
    return speed * ticks / checker->given.rules->tick_rate;
}

/* The furthest that a body with this top speed can go, whether it walks or is thrown. */
static double reach_studs(const struct checker *checker, uint32_t ticks, double speed) {
    return studs_in(checker, ticks, fmax(speed, checker->max_push_speed)) + ROUNDING_STUDS;
}

/* How far the player can be, at the newest update, from where they were last seen. */
static double doubt_studs(const struct checker *checker, const struct checked_player *player) {
    uint32_t tick = player->seen.tick;
    if (tick == 0 || tick > checker->tick || tick < player->respawned_tick)
        return INFINITY;
    return reach_studs(checker, checker->tick - tick, checker->given.rules->max_walk_speed);
}

bool checker_may_be_safe(const struct checker *checker, const struct checked_player *player) {
    return player->seen.position.x - doubt_studs(checker, player) <= checker->given.map->safe_x;
}

bool checker_may_be_outside(const struct checker *checker, const struct checked_player *player) {
    return player->seen.position.x + doubt_studs(checker, player) > checker->given.map->safe_x;
}

static bool is_in_wall(const struct nest_map *map, struct vec2 position) {
    double margin = BODY_RADIUS_STUDS - ROUNDING_STUDS;
    for (uint32_t i = 0; i < map->obstacle_count; i++)
        if (box_encloses(box_grow(box_of(map->obstacles[i].box), margin), position))
            return true;
    return !box_contains(box_grow(box_of(map->bounds), -margin), position);
}

static double moved_studs(const struct sighting *before, const struct sighting *now) {
    return before->tick ? vec2_distance(vec2_of(before->position), vec2_of(now->position)) : 0;
}

/* Takes in the new sighting. A body that stays where it may not be is reported as it gets there. */
static void check_place(struct checker *checker, uint32_t entity, struct sighting *seen,
                        struct sighting now) {
    const struct nest_map *map = checker->given.map;
    now.misplaced = seen->misplaced;
    if (seen->tick == 0 || moved_studs(seen, &now) > 0) {
        bool in_wall = is_in_wall(map, vec2_of(now.position));
        bool trespasses =
            now.position.x < map->safe_x - ROUNDING_STUDS && nest_map_find_guardian(map, entity);
        if (in_wall && !seen->misplaced)
            checker_report(checker, VIOLATION_IN_WALL, now.tick,
                           "entity %u is inside a wall at %.0f, %.0f", entity, now.position.x,
                           now.position.z);
        if (trespasses && !seen->misplaced)
            checker_report(checker, VIOLATION_GUARDIAN_IN_SAFE_ZONE, now.tick,
                           "guardian %u is in the safe zone", entity);
        now.misplaced = in_wall || trespasses;
    }
    *seen = now;
}

static void see_player(struct checker *checker, uint32_t entity, struct sighting now) {
    struct checked_player *player = checker_find_player(checker, entity);
    if (!player || now.tick <= player->seen.tick)
        return;
    const struct sighting *before = &player->seen;
    uint32_t ticks = now.tick - before->tick;
    double limit =
        ticks == 1 && before->walk_speed > 0 && now.walk_speed > 0
            ? studs_in(checker, 1, fmax(before->walk_speed, now.walk_speed)) + EXACT_STUDS
            : reach_studs(checker, ticks, checker->given.rules->max_walk_speed);
    if (moved_studs(before, &now) > limit && player->respawned_tick <= before->tick &&
        player->leap_tick == 0) {
        player->leap_tick = now.tick;
        checker->unsettled = true;
    }
    check_place(checker, entity, &player->seen, now);
}

void checker_see_self(struct checker *checker, const struct nest_self *self) {
    const struct checked_player *player = checker_find_player(checker, self->entity);
    const struct nest_rules *rules = checker->given.rules;
    uint32_t tick = self->server_tick;
    bool just_caught = player && player->caught_tick &&
                       tick <= player->caught_tick + THROW_MAX_SECONDS * rules->tick_rate;
    bool may_be_thrown = just_caught || self->knocked_until > tick || checker->bat_hits_players;
    see_player(checker, self->entity,
               (struct sighting){.tick = tick,
                                 .position = self->server_position,
                                 .walk_speed = may_be_thrown ? 0 : self->speed});
}

static void note_hurry(struct checker *checker, uint32_t entity, uint32_t tick) {
    if (checker->hurried.tick != 0)
        return;
    checker->hurried.entity = entity;
    checker->hurried.tick = tick;
    checker->unsettled = true;
}

static void see_guardian(struct checker *checker, const struct nest_guardian *guardian,
                         struct sighting now) {
    struct sighting *seen = &checker_find_guardian(checker, guardian->entity)->seen;
    if (now.tick <= seen->tick)
        return;
    if (moved_studs(seen, &now) > reach_studs(checker, now.tick - seen->tick, guardian->speed))
        note_hurry(checker, guardian->entity, now.tick);
    check_place(checker, guardian->entity, seen, now);
}

static bool is_in_biome(const struct nest_biome *biome, struct nest_point position) {
    return position.x >= biome->min_x - ROUNDING_STUDS &&
           position.x <= biome->max_x + ROUNDING_STUDS;
}

/* In any tick that we missed it may have hidden, to reappear anywhere in its biome (B7). So only
 * two sightings in a row say how fast it goes. */
static void see_creature(struct checker *checker, const struct nest_creature *creature,
                         struct sighting now) {
    const struct nest_map *map = checker->given.map;
    struct sighting *seen = &checker->creatures[creature - map->creatures];
    if (now.tick <= seen->tick)
        return;
    if (now.tick == seen->tick + 1 && !seen->hidden &&
        moved_studs(seen, &now) > reach_studs(checker, 1, creature->top_speed))
        note_hurry(checker, creature->entity, now.tick);

    const struct nest_biome *biome = &map->biomes[creature->biome];
    if (!is_in_biome(biome, now.position) &&
        (seen->tick == 0 || is_in_biome(biome, seen->position)))
        checker_report(checker, VIOLATION_CREATURE_STRAYED, now.tick,
                       "creature %u has left its biome", creature->entity);
    check_place(checker, creature->entity, seen, now);
}

void checker_see_body(struct checker *checker, const struct nest_body *body) {
    const struct nest_guardian *guardian = nest_map_find_guardian(checker->given.map, body->entity);
    const struct nest_creature *creature = nest_map_find_creature(checker->given.map, body->entity);
    struct sighting now = {.tick = body->tick,
                           .position = body->position,
                           .hidden = creature && body->activity == NEST_CREATURE_HIDDEN};
    if (guardian)
        see_guardian(checker, guardian, now);
    else if (creature)
        see_creature(checker, creature, now);
    else
        see_player(checker, body->entity, now);
}
