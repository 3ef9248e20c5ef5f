#include "server/game/rules.h"

struct swing {
    const struct player *player;
    struct vec2 look;
    uint32_t hits;
};

static bool in_arc(const struct room *room, const struct swing *swing, struct vec2 target,
                   double pad) {
    struct vec2 from = swing->player->body.position;
    struct vec2 towards = vec2_unit(vec2_sub(target, from), swing->look);
    return vec2_dot(towards, swing->look) >= room->settings->bat.cone_dot &&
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

enum outcome bat_swing(struct room *room, struct player *player) {
    const struct settings *settings = room->settings;
    if (player_hindrance(room, player) != OUTCOME_DONE)
        return player_hindrance(room, player);
    if (player->carrying && !settings->bat.usable_while_carrying)
        return OUTCOME_HANDS_FULL;
    if (room->tick < player->bat_ready_tick)
        return OUTCOME_COOLING_DOWN;
    player->bat_ready_tick = room_after(room, settings->bat.cooldown);

    struct swing swing = {.player = player, .look = player_look(player)};
    room_emit(room, (struct game_event){EVENT_SWING, player->id, .swing_direction = swing.look});
    strike_guardians(room, &swing);
    strike_creatures(room, &swing);
    if (settings->bat.hits_players)
        strike_players(room, &swing);
    return swing.hits > 0 ? OUTCOME_DONE : OUTCOME_MISSED;
}
