/* A heist from start to end: a player takes an egg, is chased, and delivers it, drops it or is
 * caught. */
#include "server/game/rules.h"

#include <sys/param.h>

/* ---- The chase: its start and its end (G3, G6). guardian.c does the running. */

void chase_begin(struct room *room, struct guardian *guardian, struct player *thief) {
    struct egg *hauled = guardian_hauled_egg(room, guardian);
    if (hauled)
        egg_drop(room, hauled, guardian->body.position);

    guardian_enter(guardian, GUARDIAN_CHASING);
    guardian->alarm.thief = 0;
    guardian->thief = thief->id;
    guardian->chase_began_tick = room->tick;
    guardian->may_be_outside = true;
    thief->chased_by = guardian->id;
    room_emit(room,
              (struct game_event){EVENT_CHASE, thief->id, guardian->id, .chase = CHASE_BEGAN});
    player_announce(room, thief, ATTRIBUTE_CHASED);
}

void chase_end(struct room *room, struct player *thief, enum chase_change ending) {
    if (thief->chased_by == 0)
        return;
    struct guardian *guardian = &room->guardians[entity_index(thief->chased_by)];
    guardian_enter(guardian, GUARDIAN_RETURNING);
    guardian->thief = 0;
    if (ending == CHASE_EGG_LOST)
        guardian->ticks_behind = thief->ticks_behind + (thief == room->late_player);
    thief->chased_by = 0;
    room_emit(room, (struct game_event){EVENT_CHASE, thief->id, guardian->id, .chase = ending});
    player_announce(room, thief, ATTRIBUTE_CHASED);
}

/* If the egg is a guardian's, taking it raises the alarm or starts a chase. */
static void alert_guardian(struct room *room, struct player *thief, const struct egg *egg,
                           bool from_ground) {
    const struct nest *nest = &room->world->nests[egg->nest];
    if (!nest->guarded)
        return;
    struct guardian *guardian = &room->guardians[nest->guardian];

    /* A stun that is still running counts, or one timed for the theft would be an extra. */
    if (!from_ground) {
        guardian->stuns_taken =
            room->tick < guardian->body.stunned_until && !guardian->is_stun_uncounted;
        guardian->drops_outside = 0;
    }

    /* With no wait, or dropping the egg and taking it again would shake off any guardian. */
    if (from_ground && room->settings->guardian.pursue_ground_claims) {
        if (!world_is_safe(room->world, thief->body.position))
            chase_begin(room, guardian, thief);
        return;
    }
    guardian->alarm.thief = thief->id;
    guardian->alarm.egg = egg->id;
    guardian->alarm.tick = room_after(room, room->settings->guardian.awake_delay);
}

/* Counts a drop of the thief's egg. False if it is one too many, and goes back to its nest (C9).
 * Without guardian.fetch_own_egg a guardian leaves it lying outside its biome and walks home, so
 * each drop there buys a new head start. */
static bool chase_allow_drop(struct room *room, const struct player *thief) {
    const struct nest *nest = &room->world->nests[thief->carried_nest];
    if (!nest->guarded || biome_contains(&room->world->biomes[nest->biome], thief->body.position))
        return true;
    uint32_t limit = room->settings->guardian.drops_per_theft;
    return limit == 0 || ++room->guardians[nest->guardian].drops_outside <= limit;
}

/* ---- Carrying, delivery and the catch (C5 to C9, G7, G8) */

static double penalty_for(const struct room *room, const struct egg *egg) {
    const struct settings *settings = room->settings;
    if (!settings->eggs.carry_penalty)
        return 0;
    double ratio = egg->weight_grams / (room->world->pets[egg->pet].usual_weight_kg * 1000);
    return clamp(settings->eggs.carry_penalty_per_ratio * (ratio - 1), 0,
                 settings->eggs.carry_penalty_max);
}

static void carry_begin(struct room *room, struct player *player, struct egg *egg) {
    bool from_ground = egg->state == EGG_DROPPED;
    egg_carry(room, egg, player->id);
    player->carrying = true;
    player->most_behind = 0;
    player->carried_nest = egg->nest;
    player->carry_penalty = penalty_for(room, egg);
    player_update_speed(player);
    player_announce(room, player, ATTRIBUTE_CARRYING);
    alert_guardian(room, player, egg, from_ground);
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
    player->most_behind = 0;
    return true;
}

void carry_lose(struct room *room, struct player *player, bool may_fall) {
    if (!player->carrying || deliver_if_safe(room, player))
        return;
    if (may_fall && room->settings->carry.drop_on_loss && chase_allow_drop(room, player))
        egg_drop(room, empty_hands(room, player, CHASE_EGG_LOST), player->body.position);
    else
        egg_return(room, empty_hands(room, player, CHASE_EGG_LOST));
}

void deliveries_step(struct room *room) {
    uint32_t period = settings_ticks(room->settings, 1 / room->settings->eggs.delivery_rate);
    if (period > 1 && room->tick % period != 0)
        return;
    for (uint32_t seat = 0; seat < room->seat_count; seat++)
        if (room->players[seat].carrying)
            deliver_if_safe(room, &room->players[seat]);
}

void player_catch(struct room *room, struct player *thief, uint32_t catcher, struct vec2 from,
                  struct vec2 catcher_facing) {
    room_emit(room,
              (struct game_event){.kind = EVENT_CATCH, .subject = thief->id, .other = catcher});
    if (catcher == thief->chased_by)
        chase_end(room, thief, CHASE_CAUGHT);
    if (room->settings->guardian.drop_egg_on_catch)
        egg_return(room, empty_hands(room, thief, CHASE_EGG_LOST));
    player_knock_over(room, thief, from, catcher_facing);
    thief->most_behind = 0;

    double down_seconds =
        fmax(room->settings->guardian.stun_seconds, room->settings->guardian.flop_seconds);
    thief->catch_proof_until = room_after(room, 2 * down_seconds);
}

/* ---- Taking: the hold, which the server times (C1 to C4) */

uint32_t take_hold_ticks(const struct settings *settings) {
    uint32_t ticks = settings_ticks(settings, settings->eggs.hold_seconds);
    return ticks > 0 ? ticks : 1;
}

/* Asked on every tick of a hold, the first and the last included. `egg` is NULL if it is gone. */
static enum outcome take_refusal(const struct room *room, const struct player *player,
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
    if (egg_is_reserved(room, egg, player))
        return OUTCOME_RESERVED;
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
    enum outcome outcome = take_refusal(room, player, egg);
    if (!egg || outcome != OUTCOME_DONE)
        return outcome;

    /* Late inputs are chosen with hindsight, so they must win no race. No hold begins in the past,
     * and one who caught up on the way here waits that out (L3). */
    uint32_t tick = room->tick + MAX(player->ticks_behind, player->most_behind);
    player->ticks_behind = 0;
    player->hold = (struct hold){
        .active = true,
        .action = action->id,
        .egg = egg->id,
        .nest = egg->nest,
        .done_tick = tick + take_hold_ticks(room->settings),
    };
    return OUTCOME_HOLDING;
}

static bool hold_is_done(const struct room *room, const struct player *player) {
    return player->hold.active && room->tick >= player->hold.done_tick &&
           player_has_turn(room, player);
}

/* Holds that end on the same tick draw lots, so that no seat is favoured. */
static void finish_holds(struct room *room, struct player *first) {
    struct egg *egg = &room->eggs[first->hold.nest];
    struct player *end = room->players + room->seat_count;

    struct player *winner = first;
    uint32_t tied = 1;
    for (struct player *rival = first + 1; rival < end; rival++)
        if (hold_is_done(room, rival) && rival->hold.egg == egg->id &&
            rng_below(&room->rng, ++tied) == 0)
            winner = rival;

    winner->pickup_ready_tick = room_after(room, room->settings->eggs.pickup_cooldown);
    carry_begin(room, winner, egg);

    for (struct player *player = room->players; player < end; player++)
        if (player->hold.active && player->hold.egg == egg->id)
            end_hold(room, player, player == winner ? OUTCOME_DONE : OUTCOME_SOMEONE_WAS_FASTER);
}

void takes_step(struct room *room) {
    struct player *end = room->players + room->seat_count;
    bool any_done = false;

    for (struct player *player = room->players; player < end; player++) {
        if (!player->hold.active || !player_has_turn(room, player))
            continue;
        const struct egg *egg = &room->eggs[player->hold.nest];
        enum outcome outcome = take_refusal(room, player, egg->id == player->hold.egg ? egg : NULL);
        if (outcome != OUTCOME_DONE)
            end_hold(room, player, outcome);
        any_done |= hold_is_done(room, player);
    }

    for (struct player *player = room->players; any_done && player < end; player++)
        if (hold_is_done(room, player))
            finish_holds(room, player);
}
