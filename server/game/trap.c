#include "server/game/rules.h"

#include <assert.h>
#include <string.h>

static void announce(struct room *room, const struct trap *trap, enum trap_change change,
                     uint32_t victim) {
    room_emit(room, (struct game_event){EVENT_TRAP, trap->owner, victim, .trap = {change, *trap}});
}

static void take_away(struct room *room, struct trap *trap, enum trap_change why, uint32_t victim) {
    announce(room, trap, why, victim);
    const struct trap *last = &room->traps[--room->trap_count];
    memmove(trap, trap + 1, (size_t)(last - trap) * sizeof *trap);
}

/* Leaves the owner with only their newest `keep`. */
static void thin_out(struct room *room, uint32_t owner, uint32_t keep) {
    uint32_t seen = 0;
    for (uint32_t i = room->trap_count; i-- > 0;)
        if (room->traps[i].owner == owner && ++seen > keep)
            take_away(room, &room->traps[i], TRAP_REMOVED, 0);
}

void traps_remove_owned(struct room *room, uint32_t owner) {
    thin_out(room, owner, 0);
}

void traps_expire(struct room *room) {
    for (uint32_t i = room->trap_count; i-- > 0;)
        if (room->tick >= room->traps[i].set_until)
            take_away(room, &room->traps[i], TRAP_REMOVED, 0);
}

enum outcome trap_place(struct room *room, struct player *player) {
    const struct settings *settings = room->settings;
    if (player_hindrance(room, player) != OUTCOME_DONE)
        return player_hindrance(room, player);
    if (world_is_safe(room->world, player->body.position))
        return OUTCOME_IN_SAFE_ZONE;
    if (settings->trap.requires_carried_egg && !player->carrying)
        return OUTCOME_NOT_CARRYING;
    if (settings->trap.requires_chased && player->chased_by == 0)
        return OUTCOME_NOT_CHASED;
    if (room->tick < player->trap_ready_tick)
        return OUTCOME_COOLING_DOWN;
    player->trap_ready_tick = room_after(room, settings->trap.cooldown);

    thin_out(room, player->id, settings->trap.max_per_player - 1);
    assert(room->trap_count < TRAPS_MAX);
    struct trap *trap = &room->traps[room->trap_count++];
    *trap = (struct trap){
        .id = ++room->last_trap_id,
        .owner = player->id,
        .position = player->body.position,
        .armed_tick = room_after(room, settings->trap.arm_seconds),
        .set_until = room_after(room, settings->trap.lifetime),
    };
    announce(room, trap, TRAP_PLACED, 0);
    return OUTCOME_DONE;
}

/* Fires the first armed trap that the body has come by since `from`, and stops the body there. */
static bool spring(struct room *room, uint32_t victim, struct body *body, struct vec2 from) {
    struct segment path = {from, body->position};
    double radius = room->settings->trap.trigger_radius;
    double half_width = fabs(path.to.x - path.from.x) + radius;
    struct trap *first = NULL;
    double first_share = HUGE_VAL;

    for (struct trap *trap = room->traps; trap < room->traps + room->trap_count; trap++) {
        if (fabs(trap->position.x - from.x) > half_width || room->tick < trap->armed_tick)
            continue;
        double share = segment_nearest(path, trap->position);
        struct vec2 nearest = segment_at(path, share);
        if (share < first_share && !world_is_safe(room->world, nearest) &&
            room_reaches(room, trap->position, nearest, radius)) {
            first = trap;
            first_share = share;
        }
    }
    if (!first)
        return false;

    const struct terrain *terrain = &room->world->terrain;
    struct vec2 step = vec2_sub(segment_at(path, first_share), from);
    body->position = terrain_slide(terrain, terrain->floor, from, step);
    body->push = (struct vec2){0, 0};
    body->push_ticks = 0;
    take_away(room, first, TRAP_FIRED, victim);
    return true;
}

void traps_meet_player(struct room *room, struct player *player) {
    if (room->tick < player->trap_proof_until ||
        !spring(room, player->id, &player->body, player->step_from))
        return;
    double seconds = room->settings->trap.stun_seconds;
    player_stun(room, player, seconds);
    player->trap_proof_until = room->tick + 2 * settings_ticks(room->settings, seconds);
}

bool traps_meet_guardian(struct room *room, struct guardian *guardian, struct vec2 from) {
    if (!guardian_can_be_stunned(room, guardian) ||
        !spring(room, guardian->id, &guardian->body, from))
        return false;
    guardian_stun(room, guardian, room->settings->trap.stun_seconds);
    return true;
}

bool traps_meet_creature(struct room *room, struct creature *creature, struct vec2 from) {
    if (!spring(room, creature->id, &creature->body, from))
        return false;
    creature_stun(room, creature, room->settings->trap.stun_seconds);
    return true;
}
