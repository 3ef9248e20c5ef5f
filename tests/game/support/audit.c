#include "tests/game/support/audit.h"

#include <string.h>

#include "server/game/rules.h"

static const char *hear(struct audit *audit, const struct game_event *event) {
    if (event->kind == EVENT_PLAYER && event->player.change == PLAYER_JOINED)
        memset(audit->attributes[entity_index(event->subject)], 0, sizeof audit->attributes[0]);
    if (event->kind == EVENT_TRAP)
        audit->trap_count += event->trap.change == TRAP_PLACED ? 1 : UINT32_MAX;
    if (event->kind == EVENT_CATCH &&
        !audit->attributes[entity_index(event->subject)][ATTRIBUTE_CARRYING])
        return "a player with empty hands was caught";

    if (event->kind == EVENT_ATTRIBUTE) {
        int64_t *value = &audit->attributes[entity_index(event->subject)][event->attribute.name];
        if (*value == event->attribute.value)
            return "an attribute was announced without changing";
        *value = event->attribute.value;
    }
    if (event->kind == EVENT_EGG) {
        audit->eggs[event->egg.now.nest] = event->egg.now;
        if (event->egg.change == EGG_STOCKED && event->egg.now.id <= audit->newest_egg_id)
            return "an egg id was used again";
        if (event->egg.now.id > audit->newest_egg_id)
            audit->newest_egg_id = event->egg.now.id;
    }
    return NULL;
}

static bool is_on_free_ground(const struct room *room, struct vec2 point) {
    const struct terrain *terrain = &room->world->terrain;
    return box_contains(terrain->floor, point) && !box_set_encloses(&terrain->solids, point) &&
           vec2_equal(point, vec2_snap(point));
}

static const char *check_player(const struct audit *audit, const struct room *room,
                                const struct player *player) {
    for (enum attribute name = 0; name < ATTRIBUTE_COUNT; name++)
        if (audit->attributes[entity_index(player->id)][name] !=
            player_attribute(room, player, name))
            return "an attribute changed unannounced";
    if (!is_on_free_ground(room, player->body.position))
        return "a player is not on free ground";

    const struct egg *egg = &room->eggs[player->carried_nest];
    if (player->carrying && (egg->state != EGG_CARRIED || egg->holder != player->id))
        return "a player carries an egg that is elsewhere";
    if (player->carrying && !player_is_alive(player))
        return "a dead player carries an egg";
    if (player->chased_by != 0 &&
        room->guardians[entity_index(player->chased_by)].thief != player->id)
        return "a player is chased by a guardian that is not after them";
    return NULL;
}

static const char *check_guardian(struct room *room, const struct guardian *guardian) {
    const struct guardian_spec *spec = guardian_spec(room, guardian);
    const struct player *thief = room_player(room, guardian->thief);
    if (!is_on_free_ground(room, guardian->body.position))
        return "a guardian is not on free ground";
    if (world_is_safe(room->world, guardian->body.position))
        return "a guardian is in the safe zone";
    if (guardian_is_out_of_bounds(room, guardian))
        return "a guardian is out of bounds";
    if (guardian->state == GUARDIAN_SLEEPING && !vec2_equal(guardian->body.position, spec->home))
        return "a guardian sleeps away from home";
    if (guardian->state == GUARDIAN_CHASING &&
        (!thief || thief->chased_by != guardian->id || room->eggs[spec->nest].holder != thief->id))
        return "a guardian chases somebody who does not have its egg";
    return NULL;
}

static const char *check_creature(const struct room *room, const struct creature *creature) {
    const struct biome *biome = &room->world->biomes[creature_spec(room, creature)->biome];
    if (!is_on_free_ground(room, creature->body.position))
        return "a creature is not on free ground";
    if (!biome_contains(biome, creature->body.position) ||
        world_is_safe(room->world, creature->body.position))
        return "a creature is outside its biome";

    uint32_t times_listed = 0;
    for (uint32_t i = 0; i < room->awake_count; i++)
        times_listed += room->awake[i] == entity_index(creature->id);
    if (times_listed != creature->is_awake)
        return "the list of awake creatures is wrong";

    uint32_t shells = 0;
    for (uint32_t i = 0; i < room->chassis_count; i++)
        shells += room->chassis[i].wearer == creature->id;
    return shells == creature->is_possessing ? NULL : "a creature and the shells disagree";
}

static bool is_added_by_a_special_event(const struct room *room, uint32_t pet) {
    for (uint32_t i = 0; i < room->world->special_event_count; i++) {
        const struct special_event *special_event = &room->world->special_events[i];
        for (uint32_t k = 0; (room->special_events >> i & 1) && k < special_event->modifier_count;
             k++)
            if (special_event->modifiers[k].kind == MODIFIER_ADD_PET &&
                special_event->modifiers[k].pet == pet)
                return true;
    }
    return false;
}

static const char *check_egg(const struct audit *audit, struct room *room, const struct egg *egg) {
    const struct egg *told = &audit->eggs[egg->nest];
    const struct player *carrier = room_player(room, egg->holder);
    const struct guardian *hauler = &room->guardians[entity_index(egg->holder) % GUARDIANS_MAX];
    if (told->id == 0
            ? egg->state != (room->world->nests[egg->nest].is_spare ? EGG_GONE : EGG_NEST)
            : told->id != egg->id || told->state != egg->state || told->holder != egg->holder)
        return "an egg changed unannounced";
    if (egg->state == EGG_CARRIED &&
        (!carrier || !carrier->carrying || carrier->carried_nest != egg->nest))
        return "a carried egg is in nobody's hands";
    if (egg->state == EGG_HAULED &&
        (hauler->state != GUARDIAN_HAULING || guardian_hauled_egg(room, hauler) != egg))
        return "a hauled egg is over no guardian's head";
    if (egg->state == EGG_NEST &&
        !vec2_equal(egg->position, room->world->nests[egg->nest].position))
        return "an egg in its nest is somewhere else";
    if (egg->state == EGG_DROPPED && world_is_safe(room->world, egg->position))
        return "an egg lies in the safe zone";
    if (egg->state == EGG_NEST && room->world->pets[egg->pet].rarity == RARITY_EVENT &&
        !is_added_by_a_special_event(room, egg->pet))
        return "an Event egg is in a nest outside its event";
    return NULL;
}

const char *audit_step(struct audit *audit, struct room *room, const struct game_events *events) {
    const char *fault = NULL;
    for (uint32_t i = 0; !fault && i < events->count; i++)
        fault = hear(audit, &events->list[i]);
    for (uint32_t i = 0; !fault && i < room->seat_count; i++)
        if (room->players[i].id != 0)
            fault = check_player(audit, room, &room->players[i]);
    for (uint32_t i = 0; !fault && i < room->world->guardian_count; i++)
        fault = check_guardian(room, &room->guardians[i]);
    for (uint32_t i = 0; !fault && i < room->creature_count; i++)
        fault = check_creature(room, &room->creatures[i]);

    uint32_t dropped = 0;
    for (uint32_t i = 0; !fault && i < room->world->nest_count; i++) {
        fault = check_egg(audit, room, &room->eggs[i]);
        dropped += room->eggs[i].state == EGG_DROPPED;
    }
    if (!fault && (dropped != room->dropped_count || audit->trap_count != room->trap_count))
        fault = "the count of dropped eggs or of traps is wrong";
    return fault;
}
