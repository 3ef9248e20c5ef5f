#include "server/game/rules.h"

uint32_t take_hold_ticks(const struct settings *settings) {
    uint32_t ticks = settings_ticks(settings, settings->eggs.hold_seconds);
    return ticks > 0 ? ticks : 1;
}

/* Asked on every tick of a hold, the first and the last included. `egg` is NULL if it is gone. */
static enum outcome refusal(const struct room *room, const struct player *player,
                            const struct egg *egg) {
    const struct settings *settings = room->settings;
    if (!player_is_alive(player))
        return OUTCOME_DEAD;
    if (player_hindrance(room, player) != OUTCOME_DONE)
        return player_hindrance(room, player);
    if (player->carrying)
        return OUTCOME_HANDS_FULL;
    if (room->tick < player->pickup_ready_tick)
        return OUTCOME_COOLING_DOWN;
    if (!egg || !egg_is_free(egg))
        return OUTCOME_SOMEONE_WAS_FASTER;
    if (!vec2_within(player->body.position, egg->position,
                     settings->eggs.pickup_distance + settings->eggs.pickup_tolerance))
        return OUTCOME_TOO_FAR;
    return player->stats.pickup_refusal;
}

static void end_hold(struct room *room, struct player *player, enum outcome outcome) {
    player_answer(room, player, player->hold.action, outcome);
    player->hold = (struct hold){0};
}

enum outcome take_cancel(struct room *room, struct player *player) {
    if (!player->hold.active)
        return OUTCOME_NOT_HOLDING;
    end_hold(room, player, OUTCOME_CANCELLED);
    return OUTCOME_DONE;
}

enum outcome take_begin(struct room *room, struct player *player, const struct action *action) {
    take_cancel(room, player);

    const struct egg *egg = egg_find(room, action->egg);
    enum outcome outcome = refusal(room, player, egg);
    if (!egg || outcome != OUTCOME_DONE)
        return outcome;

    player->hold = (struct hold){
        .active = true,
        .action = action->id,
        .egg = egg->id,
        .nest = egg->nest,
        .done_tick = room->tick + take_hold_ticks(room->settings),
    };
    return OUTCOME_HOLDING;
}

static bool hold_is_done(const struct room *room, const struct player *player) {
    return player->hold.active && room->tick >= player->hold.done_tick;
}

/* Holds that end on the same tick draw lots, so that no seat is favoured. */
static void claim(struct room *room, struct player *first) {
    struct egg *egg = &room->eggs[first->hold.nest];
    struct player *end = room->players + room->seat_count;

    struct player *winner = first;
    uint32_t tied = 1;
    for (struct player *rival = first + 1; rival < end; rival++)
        if (hold_is_done(room, rival) && rival->hold.egg == egg->id &&
            rng_below(&room->rng, ++tied) == 0)
            winner = rival;

    /* "Within the cooldown" includes its last instant. */
    winner->pickup_ready_tick = room_after(room, room->settings->eggs.pickup_cooldown) + 1;
    carry_begin(room, winner, egg);

    for (struct player *player = room->players; player < end; player++)
        if (player->hold.active && player->hold.egg == egg->id)
            end_hold(room, player, player == winner ? OUTCOME_DONE : OUTCOME_SOMEONE_WAS_FASTER);
}

void takes_step(struct room *room) {
    struct player *end = room->players + room->seat_count;
    bool any_done = false;

    for (struct player *player = room->players; player < end; player++) {
        if (!player->hold.active)
            continue;
        const struct egg *egg = &room->eggs[player->hold.nest];
        enum outcome outcome = refusal(room, player, egg->id == player->hold.egg ? egg : NULL);
        if (outcome != OUTCOME_DONE)
            end_hold(room, player, outcome);
        any_done |= hold_is_done(room, player);
    }

    for (struct player *player = room->players; any_done && player < end; player++)
        if (hold_is_done(room, player))
            claim(room, player);
}
