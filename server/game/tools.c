/* The bat and the trap, and what all tools share. TOOLS, in state.h, lists them. */
#include "server/game/rules.h"

#include <assert.h>
#include <string.h>

/* ---- The bat (T1 to T3). A swing strikes everything in its cone. */

struct swing {
    const struct player *player;
    struct vec2 look;
    uint32_t hits;
};

static bool in_arc(const struct room *room, const struct swing *swing, struct vec2 target,
                   double pad) {
    struct vec2 from = swing->player->body.position;
    return is_in_swing_cone((struct segment){from, target}, swing->look,
                            room->settings->bat.cone_dot) &&
           room_reaches(room, from, target, room->settings->bat.range + pad);
}

/* In range now, or where the player saw it. */
static bool connects(const struct room *room, const struct swing *swing, const struct body *body,
                     const struct trail *trail, double pad) {
    return in_arc(room, swing, body->position, pad) ||
           in_arc(room, swing, player_saw(room, swing->player, trail, body->position), pad);
}

static void strike(struct room *room, struct swing *swing, uint32_t target, struct body *body) {
    swing->hits++;
    room_emit(room, (struct game_event){
                        .kind = EVENT_HIT, .subject = swing->player->id, .other = target});
    room_throw(room, body, swing->player->body.position, swing->look,
               room->settings->bat.knockback);
}

static void strike_guardians(struct room *room, struct swing *swing) {
    for (uint32_t i = 0; i < room->world->guardian_count; i++) {
        struct guardian *guardian = &room->guardians[i];
        if (guardian_can_be_stunned(room, guardian) &&
            connects(room, swing, &guardian->body, &guardian->trail,
                     guardian_spec(room, guardian)->pad_studs)) {
            strike(room, swing, guardian->id, &guardian->body);
            guardian_stun(room, guardian, room->settings->bat.stun_seconds);
        }
    }
}

static void chassis_knock_off(struct room *room, struct creature *creature) {
    for (uint32_t i = 0; i < room->chassis_count; i++)
        if (room->chassis[i].wearer == creature->id)
            chassis_set_worn(room, i, creature, false);
}

static void strike_creatures(struct room *room, struct swing *swing) {
    for (uint32_t i = 0; i < room->awake_count; i++) {
        struct creature *creature = &room->creatures[room->awake[i]];
        if (creature_can_be_stunned(room, creature) &&
            connects(room, swing, &creature->body, &creature->trail,
                     creature_reach_studs(room, creature))) {
            strike(room, swing, creature->id, &creature->body);
            creature_stun(room, creature, room->settings->bat.stun_seconds);
            chassis_knock_off(room, creature);
        }
    }
}

/* The safe zone is no place to be hit, and none to hit from. Nobody is juggled in mid-air. */
static void strike_players(struct room *room, struct swing *swing) {
    if (world_is_safe(room->world, swing->player->body.position))
        return;
    for (uint32_t seat = 0; seat < room->seat_count; seat++) {
        struct player *victim = &room->players[seat];
        if (victim != swing->player && player_is_alive(victim) && victim->body.push_ticks == 0 &&
            !world_is_safe(room->world, victim->body.position) &&
            connects(room, swing, &victim->body, &victim->trail, 0)) {
            strike(room, swing, victim->id, &victim->body);
            carry_lose(room, victim, true);
        }
    }
}

static enum outcome bat_refusal(const struct room *room, const struct player *player) {
    bool is_allowed = !player->carrying || room->settings->bat.usable_while_carrying;
    return is_allowed ? OUTCOME_DONE : OUTCOME_HANDS_FULL;
}

static enum outcome bat_swing(struct room *room, struct player *player) {
    struct swing swing = {.player = player, .look = player_look(player)};
    room_emit(room, (struct game_event){EVENT_SWING, player->id, .swing_direction = swing.look});
    strike_guardians(room, &swing);
    strike_creatures(room, &swing);
    if (room->settings->bat.hits_players)
        strike_players(room, &swing);
    return swing.hits > 0 ? OUTCOME_DONE : OUTCOME_MISSED;
}

/* ---- The trap (T4, T5) */

static void announce_trap(struct room *room, const struct trap *trap, enum trap_change change,
                          uint32_t victim) {
    room_emit(room, (struct game_event){EVENT_TRAP, trap->owner, victim, .trap = {change, *trap}});
}

static void remove_trap(struct room *room, struct trap *trap, enum trap_change why,
                        uint32_t victim) {
    announce_trap(room, trap, why, victim);
    const struct trap *last = &room->traps[--room->trap_count];
    memmove(trap, trap + 1, (size_t)(last - trap) * sizeof *trap);
}

void traps_remove_owned(struct room *room, uint32_t owner, uint32_t keep) {
    uint32_t seen = 0;
    for (uint32_t i = room->trap_count; i-- > 0;)
        if (room->traps[i].owner == owner && ++seen > keep)
            remove_trap(room, &room->traps[i], TRAP_REMOVED, 0);
}

void traps_expire(struct room *room) {
    for (uint32_t i = room->trap_count; i-- > 0;)
        if (room->tick >= room->traps[i].set_until)
            remove_trap(room, &room->traps[i], TRAP_REMOVED, 0);
}

static enum outcome trap_refusal(const struct room *room, const struct player *player) {
    const struct settings *settings = room->settings;
    if (world_is_safe(room->world, player->body.position))
        return OUTCOME_IN_SAFE_ZONE;
    if (settings->trap.requires_carried_egg && !player->carrying)
        return OUTCOME_NOT_CARRYING;
    if (settings->trap.requires_chased && player->chased_by == 0)
        return OUTCOME_NOT_CHASED;
    return OUTCOME_DONE;
}

static enum outcome trap_place(struct room *room, struct player *player) {
    const struct settings *settings = room->settings;
    traps_remove_owned(room, player->id, settings->trap.max_per_player - 1);
    assert(room->trap_count < TRAPS_MAX);
    struct trap *trap = &room->traps[room->trap_count++];
    *trap = (struct trap){
        .id = ++room->last_trap_id,
        .owner = player->id,
        .position = player->body.position,
        .armed_tick = room_after(room, settings->trap.arm_seconds),
        .set_until = room_after(room, settings->trap.lifetime),
        .late_ticks = player->ticks_behind,
    };
    announce_trap(room, trap, TRAP_PLACED, 0);
    return OUTCOME_DONE;
}

/* Fires the first armed trap that the body has come by since `from`, and stops the body there. */
static bool spring_trap(struct room *room, uint32_t victim, struct body *body, struct vec2 from) {
    struct segment path = {from, body->position};
    const struct terrain *terrain = &room->world->terrain;
    struct trap *first = NULL;
    double first_share = HUGE_VAL;

    for (struct trap *trap = room->traps; trap < room->traps + room->trap_count; trap++) {
        double share = trap_share(terrain, room->world->safe_x, path, trap->position,
                                  room->settings->trap.trigger_radius);
        bool is_rival = entity_kind(victim) == ENTITY_PLAYER && victim != trap->owner;
        if (share < first_share && room->tick >= trap->armed_tick + is_rival * trap->late_ticks) {
            first = trap;
            first_share = share;
        }
    }
    if (!first)
        return false;

    struct vec2 step = vec2_sub(segment_at(path, first_share), from);
    body->position = terrain_slide(terrain, terrain->floor, from, step);
    body->push = (struct vec2){0, 0};
    body->push_ticks = 0;
    remove_trap(room, first, TRAP_FIRED, victim);
    return true;
}

void traps_meet_player(struct room *room, struct player *player) {
    if (room->tick < player->trap_proof_until ||
        !spring_trap(room, player->id, &player->body, player->step_from))
        return;
    double seconds = room->settings->trap.stun_seconds;
    player_stun(room, player, seconds);
    player->trap_proof_until = room->tick + 2 * settings_ticks(room->settings, seconds);
}

bool traps_meet_guardian(struct room *room, struct guardian *guardian, struct vec2 from) {
    if (!guardian_can_be_stunned(room, guardian) ||
        !spring_trap(room, guardian->id, &guardian->body, from))
        return false;
    guardian_stun(room, guardian, room->settings->trap.stun_seconds);
    return true;
}

bool traps_meet_creature(struct room *room, struct creature *creature, struct vec2 from) {
    if (!spring_trap(room, creature->id, &creature->body, from))
        return false;
    creature_stun(room, creature, room->settings->trap.stun_seconds);
    return true;
}

/* ---- Any tool */

/* NOLINTBEGIN(bugprone-macro-parentheses): `group` names a member */
#define TOOL_ROW(tool, action, group, refusal, use)                                                \
    [tool] = {action, offsetof(struct settings, group.cooldown), refusal, use},
/* NOLINTEND(bugprone-macro-parentheses) */

static const struct {
    enum action_kind action;
    size_t cooldown_offset;
    enum outcome (*refusal)(const struct room *room, const struct player *player);
    enum outcome (*use)(struct room *room, struct player *player);
} tools[TOOL_COUNT] = {TOOLS(TOOL_ROW)};

enum outcome tool_use(struct room *room, struct player *player, enum action_kind action) {
    enum tool tool = 0;
    while (tool < TOOL_COUNT && tools[tool].action != action)
        tool++;
    if (tool == TOOL_COUNT)
        return OUTCOME_UNKNOWN_ACTION;

    enum outcome refusal = player_hindrance(room, player);
    if (refusal == OUTCOME_DONE)
        refusal = tools[tool].refusal(room, player);
    if (refusal != OUTCOME_DONE)
        return refusal;
    if (room->tick < player->tool_ready_tick[tool])
        return OUTCOME_COOLING_DOWN;

    double seconds;
    memcpy(&seconds, (const char *)room->settings + tools[tool].cooldown_offset, sizeof seconds);
    player->tool_ready_tick[tool] = room_after(room, seconds);
    return tools[tool].use(room, player);
}
