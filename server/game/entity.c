/* What the rules do alike to players, guardians and creatures. It calls no other rule. */
#include "server/game/rules.h"

#include <assert.h>

void room_emit(struct room *room, struct game_event event) {
    if (!room->events)
        return;
    assert(room->events->count < EVENTS_MAX);
    room->events->list[room->events->count++] = event;
}

uint32_t pursuer_after(struct room *room, uint32_t quarry, double seconds) {
    const struct player *player = room_player(room, quarry);
    uint32_t tick = room_after(room, seconds);
    return player && !room->late_player ? tick - player->ticks_behind : tick;
}

/* ---- Moving */

uint32_t throw_ticks(const struct settings *settings) {
    uint32_t ticks = settings_ticks(settings, settings->movement.knockback_seconds);
    return ticks > 0 ? ticks : 1;
}

void room_throw(const struct room *room, struct body *body, struct vec2 source,
                struct vec2 fallback, double studs) {
    struct vec2 away = vec2_unit(vec2_sub(body->position, source), vec2_unit(fallback, fallback));
    body_push(body, vec2_scale(away, studs), throw_ticks(room->settings));
}

void room_head_for(const struct room *room, struct route *route, uint32_t *repath_tick,
                   struct box area, struct segment trip) {
    uint32_t period = settings_ticks(room->settings, room->settings->guardian.repath_interval);
    route_head_for(route, room->world->guardian_nav, area, trip,
                   (struct repath){repath_tick, room->tick, period});
}

struct vec2 room_spot_around(struct room *room, struct vec2 centre, struct span ring) {
    /* A point in a disc gives an even spread of directions, with no sine. */
    struct vec2 direction;
    do {
        direction.x = rng_between(&room->rng, -1, 1);
        direction.z = rng_between(&room->rng, -1, 1);
    } while (vec2_dot(direction, direction) > 1);

    double studs = rng_between(&room->rng, ring.least, ring.most);
    return vec2_snap(
        vec2_add(centre, vec2_scale(vec2_unit(direction, (struct vec2){1, 0}), studs)));
}

struct vec2 creature_nearest_ground(const struct room *room, const struct creature *creature,
                                    struct vec2 point) {
    struct box floor = creature_floor(room, creature);
    return nav_nearest_free(room->world->guardian_nav, floor, vec2_snap(box_clamp(floor, point)));
}

/* ---- Past positions, for lag compensation */

static void trail_put(struct trail *trail, uint32_t tick, struct vec2 position) {
    trail->points[tick % TRAIL_TICKS].x = grid_from_studs(position.x);
    trail->points[tick % TRAIL_TICKS].z = grid_from_studs(position.z);
}

void trail_record(struct trail *trail, uint32_t tick, struct vec2 position) {
    struct vec2 last = trail_at(trail, trail->newest_tick, position);
    uint32_t gap = trail->newest_tick == 0 ? TRAIL_TICKS : tick - trail->newest_tick;
    for (uint32_t ago = 1; ago < gap && ago < TRAIL_TICKS; ago++)
        trail_put(trail, tick - ago, last);
    trail_put(trail, tick, position);
    trail->newest_tick = tick;
}

struct vec2 trail_at(const struct trail *trail, uint32_t tick, struct vec2 now) {
    if (trail->newest_tick == 0 || tick > trail->newest_tick)
        return now;
    return (struct vec2){studs_from_grid(trail->points[tick % TRAIL_TICKS].x),
                         studs_from_grid(trail->points[tick % TRAIL_TICKS].z)};
}

/* ---- What bats and traps do */

void player_stun(const struct room *room, struct player *player, double seconds) {
    uint32_t until = room_after(room, seconds);
    if (until > player->body.stunned_until)
        player->body.stunned_until = until;
}

bool guardian_is_enraged(const struct room *room, const struct guardian *guardian) {
    uint32_t limit = room->settings->guardian.stuns_per_theft;
    return limit > 0 && guardian->stuns_taken >= limit;
}

bool guardian_can_be_stunned(const struct room *room, const struct guardian *guardian) {
    return guardian->state != GUARDIAN_SLEEPING && body_is_free(&guardian->body, room->tick) &&
           !guardian_is_enraged(room, guardian);
}

void guardian_stun(struct room *room, struct guardian *guardian, double seconds) {
    guardian->body.stunned_until = pursuer_after(room, guardian_quarry(guardian), seconds);
    guardian->stuns_taken++;
    guardian->is_stun_uncounted = false;
    route_forget(&guardian->route);
    if (guardian_is_enraged(room, guardian))
        room_emit(room, (struct game_event){.kind = EVENT_ENRAGED, .subject = guardian->id});
}

bool creature_can_be_stunned(const struct room *room, const struct creature *creature) {
    return creature->hidden_until == 0 && body_is_free(&creature->body, room->tick);
}

void creature_stun(struct room *room, struct creature *creature, double seconds) {
    creature->body.stunned_until = room_after(room, seconds);
    creature_interrupt(creature);
}

void creature_interrupt(struct creature *creature) {
    creature->lunge_ticks = 0;
    creature->brain = (struct brain){0};
    creature->intent = (struct intent){.activity = CREATURE_IDLE};
    route_forget(&creature->route);
}

void chassis_set_worn(struct room *room, uint32_t index, struct creature *creature, bool is_worn) {
    room->chassis[index] = (struct chassis){creature->body.position, is_worn ? creature->id : 0};
    creature->is_possessing = is_worn;
    room_emit(room, (struct game_event){EVENT_CHASSIS, creature->id,
                                        .chassis = {index, room->chassis[index]}});
}
