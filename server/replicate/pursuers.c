#include "server/replicate/pursuers.h"

#include "server/game/rules.h"

/* Further off than this many reaches of the bat, a sixteenth of a stud decides nothing. */
#define NEAR_REACHES 2.0

/* Times are by the player's clock, which their pursuers share. */
static uint32_t ticks_until(const struct room *room, const struct player *player, uint32_t tick) {
    return tick > player_tick(room, player) ? tick - player_tick(room, player) : 0;
}

static Nest__Pursuer describe(const struct room *room, const struct player *player, uint32_t id,
                              const struct body *body) {
    Nest__Pursuer out = NEST__PURSUER__INIT;
    out.entity = id;
    out.x = grid_from_studs(body->position.x - player->body.position.x);
    out.z = grid_from_studs(body->position.z - player->body.position.z);
    out.wait_ticks = ticks_until(room, player, body->stunned_until);
    out.push_x = grid_from_studs(body->push.x);
    out.push_z = grid_from_studs(body->push.z);
    out.push_ticks = body->push_ticks;
    return out;
}

static void describe_detour(Nest__Pursuer *out, const struct player *player,
                            const struct route *route, uint32_t repath_ticks) {
    if (route_is_done(route) || repath_ticks == 0)
        return;
    struct vec2 goal = vec2_sub(route->points[route->count - 1], player->body.position);
    out->goal_x = grid_from_studs(goal.x);
    out->goal_z = grid_from_studs(goal.z);
    out->repath_ticks = repath_ticks;
}

static void describe_speed(Nest__Pursuer *out, const struct speed_changes *changes,
                           uint32_t next_tick) {
    uint32_t end_tick = speed_next_end(changes, next_tick);
    if (end_tick == 0)
        return;
    out->speed_thousandths = speed_thousandths(changes, next_tick);
    out->speed_ticks = end_tick - next_tick;
}

static void write_guardian(const struct room *room, const struct player *player,
                           const struct guardian *guardian, struct snapshot_writer *writer) {
    bool is_waking = guardian->state == GUARDIAN_SLEEPING && guardian->alarm.thief == player->id;
    if (!is_waking && guardian->thief != player->id)
        return;
    Nest__Pursuer out = describe(room, player, guardian->id, &guardian->body);
    describe_detour(&out, player, &guardian->route,
                    ticks_until(room, player, guardian->repath_tick));
    describe_speed(&out, &guardian->speed_changes, player_tick(room, player) + 1);
    if (is_waking)
        out.wait_ticks = ticks_until(room, player, guardian->alarm.tick);

    /* Mostly its pose says enough: it runs straight at them, or will stand for a second yet. */
    double reach = room->settings->bat.range + guardian_spec(room, guardian)->pad_studs;
    if (out.push_ticks > 0 || out.repath_ticks > 0 || out.speed_ticks > 0 ||
        (out.wait_ticks > 0
             ? out.wait_ticks <= room->settings->server.tick_rate
             : vec2_within(guardian->body.position, player->body.position, NEAR_REACHES * reach)))
        snapshot_writer_add_pursuer(writer, &out);
}

/* One that a bat has thrown is followed until it lands, so that it is not drawn flying twice. */
static void write_creature(const struct room *room, const struct player *player,
                           const struct creature *creature, struct snapshot_writer *writer) {
    bool is_thrown = creature->body.push_ticks > 0 &&
                     box_contains(creature_floor(room, creature), player->body.position);
    if (!is_thrown && creature_quarry(creature) != player->id)
        return;
    Nest__Pursuer out = describe(room, player, creature->id, &creature->body);
    describe_detour(&out, player, &creature->route,
                    ticks_until(room, player, creature->repath_tick));
    describe_speed(&out, &creature->speed_changes, player_tick(room, player) + 1);
    out.attack_ticks = ticks_until(room, player, creature->attack_ready_tick);
    if (creature->lunge_ticks > 0) {
        struct vec2 step = creature_lunge_step(room, creature);
        out.push_x = grid_from_studs(step.x);
        out.push_z = grid_from_studs(step.z);
        out.push_ticks = creature->lunge_ticks;
    }
    snapshot_writer_add_pursuer(writer, &out);
}

void pursuers_write(const struct room *room, const struct player *player,
                    struct snapshot_writer *writer) {
    if (!player->carrying)
        return;
    const struct nest *nest = &room->world->nests[player->carried_nest];
    if (nest->guarded)
        write_guardian(room, player, &room->guardians[nest->guardian], writer);
    for (uint32_t i = 0; i < room->awake_count; i++)
        write_creature(room, player, &room->creatures[room->awake[i]], writer);
}
