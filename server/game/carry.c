#include "server/game/rules.h"

static double penalty_for(const struct room *room, const struct egg *egg) {
    const struct settings *settings = room->settings;
    if (!settings->eggs.carry_penalty)
        return 0;
    double ratio = egg->weight_grams / (room->world->pets[egg->pet].usual_weight_kg * 1000);
    return clamp(settings->eggs.carry_penalty_per_ratio * (ratio - 1), 0,
                 settings->eggs.carry_penalty_max);
}

void carry_begin(struct room *room, struct player *player, struct egg *egg) {
    bool from_ground = egg->state == EGG_DROPPED;
    egg_carry(room, egg, player->id);
    player->carrying = true;
    player->carried_nest = egg->nest;
    player->carry_penalty = penalty_for(room, egg);
    player_update_speed(player);
    player_announce(room, player, ATTRIBUTE_CARRYING);
    chase_hear_claim(room, player, egg, from_ground);
}

/* Returns the egg that was in them, for the caller to put somewhere. */
static struct egg *empty_hands(struct room *room, struct player *player, enum chase_change ending) {
    struct egg *egg = &room->eggs[player->carried_nest];
    chase_end(room, player, ending);
    player->carrying = false;
    player->carried_nest = 0;
    player->carry_penalty = 0;
    player_update_speed(player);
    player_announce(room, player, ATTRIBUTE_CARRYING);
    return egg;
}

static bool deliver_if_safe(struct room *room, struct player *player) {
    if (!world_is_safe(room->world, player->body.position))
        return false;
    egg_deliver(room, empty_hands(room, player, CHASE_ESCAPED));
    return true;
}

void carry_forfeit(struct room *room, struct player *player) {
    egg_return(room, empty_hands(room, player, CHASE_EGG_LOST));
}

void carry_lose(struct room *room, struct player *player, bool may_fall) {
    if (!player->carrying || deliver_if_safe(room, player))
        return;
    if (may_fall && room->settings->carry.drop_on_loss && chase_allow_drop(room, player))
        egg_drop(room, empty_hands(room, player, CHASE_EGG_LOST), player->body.position);
    else
        carry_forfeit(room, player);
}

enum outcome carry_drop(struct room *room, struct player *player) {
    if (!player->carrying)
        return OUTCOME_NOT_CARRYING;
    carry_lose(room, player, true);
    return OUTCOME_DONE;
}

void carry_sample(struct room *room) {
    uint32_t period = settings_ticks(room->settings, 1 / room->settings->eggs.delivery_rate);
    if (period > 1 && room->tick % period != 0)
        return;
    for (uint32_t seat = 0; seat < room->seat_count; seat++)
        if (room->players[seat].carrying)
            deliver_if_safe(room, &room->players[seat]);
}
