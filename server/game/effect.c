/* What a mod does to a body (M1 to M5). Nothing in an effect is trusted. */
#include "server/game/rules.h"

#include <sys/param.h>

/* The next tick that the player with this id, and whatever is after them, will play (L1). */
static uint32_t next_tick_of(struct room *room, uint32_t id) {
    const struct player *player = room_player(room, id);
    return player && player->ticks_behind > 0 ? player_tick(room, player) + 1 : room->tick;
}

/* Each of these that returns a bool is false if the effect does nothing. */

static bool change_speed(struct speed_changes *changes, const struct effect *effect,
                         uint32_t from_tick) {
    bool was_changed = speed_next_end(changes, from_tick) != 0;
    struct speed_change change = {0};
    if (effect->ticks > 0)
        change = (struct speed_change){effect->speed_thousandths, from_tick + effect->ticks};

    if (effect->speed_thousandths > SPEED_USUAL_THOUSANDTHS)
        changes->up = change;
    else if (effect->speed_thousandths < SPEED_USUAL_THOUSANDTHS)
        changes->down = change;
    else
        *changes = (struct speed_changes){0};
    return was_changed || speed_next_end(changes, from_tick) != 0;
}

static void throw_body(struct body *body, const struct effect *effect) {
    struct vec2 offset = {studs_from_grid(effect->throw_x), studs_from_grid(effect->throw_z)};
    body_push(body, offset, effect->ticks);
}

static bool stun(struct body *body, uint32_t ticks, uint32_t from_tick) {
    if (ticks == 0 || from_tick + ticks <= body->stunned_until)
        return false;
    body->stunned_until = from_tick + ticks;
    return true;
}

static bool affect_player(struct room *room, struct player *player, const struct effect *effect) {
    uint32_t from_tick = next_tick_of(room, player->id);
    if (effect->kind == EFFECT_SPEED) {
        bool is_news = change_speed(&player->speed_changes, effect, from_tick);
        player_update_speed(player);
        return is_news;
    }
    if (!player_is_alive(player))
        return false;
    if (effect->kind == EFFECT_THROW) {
        throw_body(&player->body, effect);
        return true;
    }
    return effect->kind == EFFECT_STUN && stun(&player->body, effect->ticks, from_tick);
}

/* The second look is that of G3, so it is an alarm like any other. */
static bool lose_sight(struct room *room, struct guardian *guardian, uint32_t ticks,
                       uint32_t from_tick) {
    uint32_t thief = guardian_quarry(guardian);
    if (thief == 0)
        return false;
    if (guardian->state == GUARDIAN_CHASING) {
        chase_end(room, &room->players[entity_index(thief)], CHASE_GAVE_UP);
        guardian->alarm.egg = room->eggs[guardian_spec(room, guardian)->nest].id;
        guardian->alarm.tick = 0;
    }
    guardian->alarm.thief = ticks > 0 ? thief : 0;
    guardian->alarm.tick = MAX(guardian->alarm.tick, from_tick + ticks);
    return true;
}

static bool affect_guardian(struct room *room, struct guardian *guardian,
                            const struct effect *effect) {
    uint32_t from_tick = next_tick_of(room, guardian_quarry(guardian));
    if (effect->kind == EFFECT_SPEED)
        return change_speed(&guardian->speed_changes, effect, from_tick);
    if (effect->kind == EFFECT_LOSE_SIGHT)
        return lose_sight(room, guardian, effect->ticks, from_tick);
    if (guardian->state == GUARDIAN_SLEEPING)
        return false;

    if (effect->kind == EFFECT_THROW)
        throw_body(&guardian->body, effect);
    if (!stun(&guardian->body, effect->ticks, from_tick))
        return effect->kind == EFFECT_THROW;
    guardian->is_stun_uncounted = true;
    route_forget(&guardian->route);
    return true;
}

static bool affect_creature(struct room *room, struct creature *creature,
                            const struct effect *effect) {
    if (effect->kind == EFFECT_SPEED)
        return change_speed(&creature->speed_changes, effect,
                            next_tick_of(room, creature_quarry(creature)));
    if (effect->kind == EFFECT_LOSE_SIGHT || !creature->is_awake || creature->hidden_until != 0)
        return false;

    if (effect->kind == EFFECT_THROW)
        throw_body(&creature->body, effect);
    if (!stun(&creature->body, effect->ticks, room->tick))
        return effect->kind == EFFECT_THROW;
    creature_interrupt(creature);
    return true;
}

static bool affect(struct room *room, const struct effect *effect) {
    uint32_t index = entity_index(effect->entity);
    if (index < room->seat_count && room_player(room, effect->entity))
        return affect_player(room, &room->players[index], effect);
    if (index < room->world->guardian_count && room->guardians[index].id == effect->entity)
        return affect_guardian(room, &room->guardians[index], effect);
    if (index < room->creature_count && room->creatures[index].id == effect->entity)
        return affect_creature(room, &room->creatures[index], effect);
    return false;
}

void effect_apply(struct room *room, struct effect effect) {
    const int32_t reach = EFFECT_THROW_MAX_STUDS * GRID_PER_STUD;
    effect.throw_x = MAX(-reach, MIN(effect.throw_x, reach));
    effect.throw_z = MAX(-reach, MIN(effect.throw_z, reach));
    effect.speed_thousandths =
        MAX(SPEED_MIN_THOUSANDTHS, MIN(effect.speed_thousandths, SPEED_MAX_THOUSANDTHS));
    effect.ticks = effect.kind == EFFECT_THROW
                       ? throw_ticks(room->settings)
                       : MIN(effect.ticks, EFFECT_MAX_SECONDS * room->settings->server.tick_rate);

    if ((uint32_t)effect.kind <= EFFECT_LOSE_SIGHT && affect(room, &effect))
        room_emit(room, (struct game_event){EVENT_EFFECT, effect.entity, .effect = effect});
}
