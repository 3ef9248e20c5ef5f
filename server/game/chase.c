#include "server/game/rules.h"

static void begin(struct room *room, struct guardian *guardian, struct player *thief) {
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
    thief->chased_by = 0;
    room_emit(room, (struct game_event){EVENT_CHASE, thief->id, guardian->id, .chase = ending});
    player_announce(room, thief, ATTRIBUTE_CHASED);
}

void chase_hear_claim(struct room *room, struct player *thief, const struct egg *egg,
                      bool from_ground) {
    const struct nest *nest = &room->world->nests[egg->nest];
    if (!nest->guarded)
        return;
    struct guardian *guardian = &room->guardians[nest->guardian];

    /* A stun that is still running counts, or one timed for the claim would be an extra. */
    if (!from_ground) {
        guardian->stuns_taken = room->tick < guardian->body.stunned_until;
        guardian->drops_outside = 0;
    }

    /* With no wait, or dropping the egg and taking it again would shake off any guardian. */
    if (from_ground && room->settings->guardian.pursue_ground_claims) {
        if (!world_is_safe(room->world, thief->body.position))
            begin(room, guardian, thief);
        return;
    }
    guardian->alarm.thief = thief->id;
    guardian->alarm.egg = egg->id;
    guardian->alarm.tick = room_after(room, room->settings->guardian.awake_delay);
}

bool chase_allow_drop(struct room *room, const struct player *thief) {
    const struct nest *nest = &room->world->nests[thief->carried_nest];
    if (!nest->guarded || biome_contains(&room->world->biomes[nest->biome], thief->body.position))
        return true;
    uint32_t limit = room->settings->guardian.drops_per_theft;
    return limit == 0 || ++room->guardians[nest->guardian].drops_outside <= limit;
}

void chase_answer_alarm(struct room *room, struct guardian *guardian) {
    const struct guardian_spec *spec = guardian_spec(room, guardian);
    const struct biome *biome = &room->world->biomes[spec->biome];
    const struct egg *egg = &room->eggs[spec->nest];
    struct player *thief = room_player(room, guardian->alarm.thief);
    guardian->alarm.thief = 0;
    if (egg->id != guardian->alarm.egg)
        return;

    if (thief && egg->state == EGG_CARRIED && egg->holder == thief->id) {
        struct vec2 where = thief->body.position;
        if (biome_contains(biome, where) && !world_is_safe(room->world, where))
            begin(room, guardian, thief);
    } else if (egg->state == EGG_DROPPED && biome_contains(biome, egg->position) &&
               guardian->state != GUARDIAN_HAULING) {
        guardian_fetch(guardian, egg);
    }
}

static bool has_had_enough(const struct room *room, const struct guardian *guardian) {
    const struct settings *settings = room->settings;
    if (settings->guardian.chase_whole_zone)
        return false;
    double from_home = vec2_distance(guardian->body.position, guardian_spec(room, guardian)->home);
    return from_home >= settings->guardian.chase_radius ||
           room->tick - guardian->chase_began_tick >=
               settings_ticks(settings, settings->guardian.give_up_seconds);
}

void chase_review(struct room *room, struct guardian *guardian) {
    struct player *thief = &room->players[entity_index(guardian->thief)];
    if (world_is_safe(room->world, thief->body.position))
        chase_end(room, thief, CHASE_ESCAPED);
    else if (has_had_enough(room, guardian))
        chase_end(room, thief, CHASE_GAVE_UP);
}
