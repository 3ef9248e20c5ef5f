/* Nobody outruns their speed or stands in a wall, and no guardian is stuck or in the safe zone. */
#include <sys/param.h>

#include "server/core/server.h"
#include "tests/simulation/checks/room_model.h"

#define MUST(condition, ...) ROOM_REQUIRE(simulation, model, condition, __VA_ARGS__)

/* A step is rounded to the grid, once for each corner on its way. */
#define ROUNDING_STUDS (8.0 / GRID_PER_STUD)

enum { HASTY_TICKS_MAX = 4 };

static double studs_between(struct vec2 a, struct vec2 b) {
    return sqrt((a.x - b.x) * (a.x - b.x) + (a.z - b.z) * (a.z - b.z));
}

/* W3: a body keeps one stud from the obstacles and the bounds. */
bool is_in_wall(const struct world *world, struct vec2 point) {
    struct box bounds = world->terrain.bounds;
    bool is_inside = !(point.x >= bounds.min.x + 1 && point.x <= bounds.max.x - 1 &&
                       point.z >= bounds.min.z + 1 && point.z <= bounds.max.z - 1);
    for (uint32_t i = 0; i < world->terrain.obstacle_count; i++) {
        const struct box *box = &world->terrain.obstacles[i].box;
        is_inside |= point.x > box->min.x - 1 && point.x < box->max.x + 1 &&
                     point.z > box->min.z - 1 && point.z < box->max.z + 1;
    }
    return is_inside;
}

static bool is_held(const struct body *body, uint32_t tick) {
    return tick < body->stunned_until || tick < body->knocked_until;
}

static double throw_studs_a_tick(const struct room_model *model, const struct settings *settings) {
    double studs = fmax(model->throw_studs, settings->bat.knockback);
    return studs / (settings->movement.knockback_seconds * settings->server.tick_rate);
}

/* M3. */
static double factor_of(struct speed_change change, uint32_t tick) {
    return tick < change.until ? change.thousandths / 1000.0 : 1;
}

struct factors {
    double least, most;
};

/* For a body that may have played any of the ticks from the first to the last. */
static struct factors speed_factors(const struct speed_changes *was,
                                    const struct speed_changes *now, uint32_t first_tick,
                                    uint32_t last_tick) {
    return (struct factors){
        fmin(factor_of(was->up, last_tick), factor_of(now->up, last_tick)) *
            fmin(factor_of(was->down, first_tick), factor_of(now->down, first_tick)),
        fmax(factor_of(was->up, first_tick), factor_of(now->up, first_tick)) *
            fmax(factor_of(was->down, last_tick), factor_of(now->down, last_tick)),
    };
}

/* ---- Players */

/* W5. */
static double walk_studs_a_tick(const struct settings *settings, int64_t speed) {
    double studs_s = settings->movement.base_walk_speed +
                     settings->movement.speed_per_decade * log10(1 + (double)speed / 10);
    return fmin(studs_s, settings->movement.max_walk_speed) / settings->server.tick_rate;
}

/* A throw that a trap or a hazard ends in its first tick leaves no push behind. */
static bool may_be_thrown(const struct room_model *model, const struct room *room,
                          const struct player_model *was, const struct player *player) {
    return was->body.push_ticks > 0 ||
           (was->ticks_behind > 0 && player->body.knocked_until != was->body.knocked_until) ||
           (was->ticks_behind > 0 && player->body.push_ticks > 0) ||
           ((room->settings->bat.hits_players || model->mod_throw_tick == room->tick) &&
            (player->body.push_ticks > 0 || player->respawn_tick != was->respawn_tick ||
             player->trap_proof_until != was->trap_proof_until));
}

/* One who catches up on late inputs can die and be back within one of the room's ticks. */
static bool may_have_spawned(const struct room *room, const struct player_model *was,
                             const struct player *player) {
    return was->id != player->id || (was->respawn_tick != 0 && was->respawn_tick <= room->tick) ||
           room->settings->player.respawn_seconds * room->settings->server.tick_rate <=
               was->ticks_behind;
}

static void check_player(struct simulation *simulation, struct room_model *model,
                         const struct match_info *match, uint32_t seat) {
    const struct room *room = match->room;
    const struct player *player = &room->players[seat];
    struct player_model *was = &model->players[seat];
    struct vec2 position = player->body.position;
    double studs = studs_between(was->body.position, position);
    if (studs == 0 && was->id == player->id)
        return;
    MUST(!is_in_wall(room->world, position), "player %u is in a wall at [%g, %g]", player->id,
         position.x, position.z);

    /* L2: a step for each tick, however late it is taken. */
    uint32_t steps = 1 + was->ticks_behind - player->ticks_behind;
    MUST(was->id != player->id || player->ticks_behind <= was->ticks_behind + 1,
         "player %u fell behind faster than time goes", player->id);
    /* A mod may have debited some since the step. */
    int64_t speed = MAX(was->speed, match->roster.profiles[seat]->progress.speed);
    double stride = walk_studs_a_tick(room->settings, speed) *
                    speed_factors(&was->speed_changes, &player->speed_changes,
                                  room->tick - was->ticks_behind, room->tick)
                        .most;
    double load = fmin(was->carry_penalty, player->carry_penalty);
    bool is_still =
        is_held(&was->body, room->tick - player->ticks_behind) || was->respawn_tick != 0;
    double allowed = is_still ? 0 : stride * (1 - load);
    if (may_be_thrown(model, room, was, player))
        allowed = fmax(allowed, throw_studs_a_tick(model, room->settings));
    if (was->id == player->id && studs <= (allowed + ROUNDING_STUDS) * steps)
        return;
    struct vec2 spawn = room->world->spawns[seat % room->world->spawn_count];
    MUST(may_have_spawned(room, was, player) &&
             studs_between(spawn, position) <= (stride + ROUNDING_STUDS) * (1 + was->ticks_behind),
         "player %u went %.3f studs in a tick, and can go %.3f", player->id, studs, allowed);
}

/* ---- Guardians */

uint32_t guardian_ticks_behind(const struct room *room, const struct guardian *guardian) {
    uint32_t thief = guardian->thief != 0 ? guardian->thief : guardian->alarm.thief;
    for (uint32_t seat = 0; thief != 0 && seat < room->seat_count; seat++)
        if (room->players[seat].id == thief)
            return room->players[seat].ticks_behind;
    return 0;
}

static uint32_t most_ticks_behind(const struct room_model *model) {
    uint32_t most = 0;
    for (uint32_t seat = 0; seat < model->seat_count; seat++)
        if (model->players[seat].id != 0 && model->players[seat].ticks_behind > most)
            most = model->players[seat].ticks_behind;
    return most;
}

static bool has_new_goal(const struct room_model *model, const struct room *room, uint32_t index) {
    const struct guardian *guardian = &room->guardians[index];
    const struct guardian_model *was = &model->guardians[index];
    if (guardian->state != was->state || guardian->target_nest != was->target_nest ||
        was->body.push_ticks > 0)
        return true;
    for (uint32_t seat = 0; guardian->state == GUARDIAN_CHASING && seat < room->seat_count; seat++)
        if (room->players[seat].id == guardian->thief)
            return studs_between(model->players[seat].body.position,
                                 room->players[seat].body.position) > 0;
    return false;
}

/* It is stuck if it stands still for a second, or runs in circles and so never arrives. */
static void check_progress(struct simulation *simulation, struct room_model *model,
                           const struct room *room, uint32_t index, double stride) {
    const struct guardian *guardian = &room->guardians[index];
    struct guardian_model *was = &model->guardians[index];
    if (guardian->state == GUARDIAN_SLEEPING || has_new_goal(model, room, index))
        was->errand_studs = 0;
    else if (!is_held(&guardian->body, room->tick))
        was->errand_studs += stride;
    bool is_idle = guardian->state != GUARDIAN_SLEEPING && !is_held(&guardian->body, room->tick) &&
                   guardian->body.push_ticks == 0 &&
                   studs_between(was->body.position, guardian->body.position) == 0;
    was->idle_ticks = is_idle ? was->idle_ticks + 1 : 0;
    MUST(was->idle_ticks <= model->tick_rate && was->errand_studs <= model->errand_studs,
         "guardian %u is stuck at [%g, %g] in state %d", guardian->id, guardian->body.position.x,
         guardian->body.position.z, guardian->state);
}

static void check_guardian(struct simulation *simulation, struct room_model *model,
                           const struct room *room, uint32_t index) {
    const struct guardian *guardian = &room->guardians[index];
    const struct guardian_spec *spec = &room->world->guardians[index];
    const struct body *was = &model->guardians[index].body;
    struct vec2 position = guardian->body.position;
    double stride = spec->speed_studs_s / room->settings->server.tick_rate;
    bool is_hurrying = guardian->state == GUARDIAN_CHASING || guardian->state == GUARDIAN_FETCHING;
    uint32_t behind = guardian_ticks_behind(room, guardian);
    uint32_t was_behind = model->guardians[index].ticks_behind;
    struct factors factors =
        speed_factors(&model->guardians[index].speed_changes, &guardian->speed_changes,
                      room->tick - most_ticks_behind(model), room->tick);
    if (behind == 0)
        check_progress(simulation, model, room, index,
                       stride * factors.least *
                           (is_hurrying ? 1 : room->settings->guardian.return_speed_mul));
    stride *= factors.most;
    MUST(guardian->state != GUARDIAN_SLEEPING || studs_between(position, spec->home) == 0,
         "guardian %u sleeps away from home", guardian->id);

    /* A chase or a fetch can begin and end within one tick, so it takes a few to tell. */
    double studs = studs_between(was->position, position);
    uint32_t *hasty_ticks = &model->guardians[index].hasty_ticks;
    bool is_hasty = !is_hurrying && was_behind == 0 && was->push_ticks == 0 &&
                    studs > stride * room->settings->guardian.return_speed_mul + ROUNDING_STUDS;
    *hasty_ticks = is_hasty ? *hasty_ticks + 1 : 0;
    MUST(*hasty_ticks <= HASTY_TICKS_MAX, "guardian %u goes home too fast", guardian->id);
    if (studs == 0)
        return;
    MUST(position.x > room->world->safe_x && !is_in_wall(room->world, position),
         "guardian %u is in the safe zone or a wall at [%g, %g]", guardian->id, position.x,
         position.z);
    /* On taking up with a thief who is behind, it steps on their ticks as well as the room's. */
    bool may_take_up = was_behind == 0 || guardian->state != model->guardians[index].state;
    uint32_t steps = 1 + was_behind - behind;
    /* A whole chase can pass in the ticks that its thief stands through at once (L3). */
    bool has_begun_chase = guardian->chase_began_tick != model->guardians[index].chase_began_tick;
    if (may_take_up && most_ticks_behind(model) > 0)
        steps = 3 + (has_begun_chase ? most_ticks_behind(model) : was_behind);
    double allowed = is_held(was, room->tick - (was_behind > 0 ? behind : 0)) ? 0 : stride;
    if (was->push_ticks > 0 || guardian->body.push_ticks > 0)
        allowed = fmax(allowed, throw_studs_a_tick(model, room->settings));
    MUST(studs <= (allowed + ROUNDING_STUDS) * steps,
         "guardian %u went %.3f studs in a tick, and can go %.3f", guardian->id, studs, allowed);
}

static void check_creature(struct simulation *simulation, struct room_model *model,
                           const struct room *room, uint32_t index) {
    const struct biome *biome = &room->world->biomes[room->world->creatures[index].biome];
    struct vec2 position = room->creatures[index].body.position;
    MUST(position.x > room->world->safe_x && position.x >= biome->min_x &&
             position.x <= biome->max_x && !is_in_wall(room->world, position),
         "creature %u is out of its biome or in a wall at [%g, %g]", room->creatures[index].id,
         position.x, position.z);
}

void check_bodies(struct simulation *simulation, struct room_model *model,
                  const struct match_info *match) {
    const struct room *room = match->room;
    for (uint32_t seat = 0; seat < room->seat_count; seat++)
        if (room->players[seat].id != 0)
            check_player(simulation, model, match, seat);
    for (uint32_t i = 0; i < room->world->guardian_count; i++)
        check_guardian(simulation, model, room, i);
    for (uint32_t i = 0; i < room->creature_count; i++)
        check_creature(simulation, model, room, i);
}
