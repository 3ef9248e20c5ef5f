#include "tests/simulation/checks/room_model.h"

#include <stdlib.h>
#include <string.h>

#include "server/core/server.h"
#include "tests/simulation/checks/ledger.h"

/* Longer than any spec keeps a save. */
enum { FORGET_MS = 180000 };

struct room_model *room_model_find(const struct simulation *simulation, uint64_t instance) {
    struct room_model *model = simulation->room_models;
    while (model && model->instance != instance)
        model = model->next;
    return model;
}

static double perimeter_studs(struct box box) {
    return 2 * (box.max.x - box.min.x + box.max.z - box.min.z);
}

static struct room_model *create_model(struct simulation *simulation,
                                       const struct match_info *match) {
    const struct room *room = match->room;
    const struct terrain *terrain = &room->world->terrain;
    struct room_model *model = allocate(sizeof *model);
    model->next = simulation->room_models;
    simulation->room_models = model;
    model->instance = match->instance;
    memcpy(model->name, match->name, sizeof model->name);
    model->first_tick = room->tick;
    model->tick_rate = room->settings->server.tick_rate;
    model->seat_count = room->seat_count;
    model->body_count = room->seat_count + room->world->guardian_count;

    model->errand_studs = perimeter_studs(terrain->bounds);
    for (uint32_t i = 0; i < terrain->obstacle_count; i++)
        model->errand_studs += perimeter_studs(terrain->obstacles[i].box) + 8 * BODY_RADIUS_STUDS;
    for (uint32_t nest = 0; nest < room->world->nest_count; nest++) {
        struct item_id id = {match->instance, room->eggs[nest].id};
        REQUIRE(simulation,
                room->eggs[nest].state == EGG_GONE || !ledger_find(simulation->ledger, id),
                EGG_FORMAT " was delivered, and is back in a room", EGG_PARTS(id));
    }
    return model;
}

static void remember_players(struct room_model *model, const struct match_info *match,
                             struct digest *digest) {
    for (uint32_t seat = 0; seat < model->seat_count; seat++) {
        const struct player *player = &match->room->players[seat];
        model->places[model->tick % PLACES_TICKS][seat] = player->body.position;
        model->players[seat].id = player->id;
        if (player->id == 0)
            continue;
        model->players[seat] = (struct player_model){player->id,
                                                     player->respawn_tick,
                                                     player->trap_proof_until,
                                                     player->ticks_behind,
                                                     match->roster.profiles[seat]->id,
                                                     player->body,
                                                     player->carry_penalty,
                                                     match->roster.profiles[seat]->progress.speed,
                                                     player->speed_changes};
        digest_add_player(digest, player->id, player->carrying, player->chased_by != 0,
                          (int64_t)player->body.knocked_until * 1000 / model->tick_rate);
    }
}

static void remember(struct room_model *model, const struct match_info *match) {
    const struct room *room = match->room;
    struct digest digest = {0};
    model->tick = room->tick;
    model->throw_studs = fmax(model->throw_studs, fmax(room->settings->bat.knockback,
                                                       room->settings->guardian.knock_studs));
    remember_players(model, match, &digest);
    for (uint32_t i = 0; i < room->world->guardian_count; i++) {
        const struct guardian *guardian = &room->guardians[i];
        model->guardians[i].body = guardian->body;
        model->guardians[i].speed_changes = guardian->speed_changes;
        model->guardians[i].state = guardian->state;
        model->guardians[i].target_nest = guardian->target_nest;
        model->guardians[i].chase_began_tick = guardian->chase_began_tick;
        model->guardians[i].ticks_behind = guardian_ticks_behind(room, guardian);
        model->places[room->tick % PLACES_TICKS][room->seat_count + i] = guardian->body.position;
    }
    for (uint32_t nest = 0; nest < room->world->nest_count; nest++) {
        const struct egg *egg = &room->eggs[nest];
        model->eggs[nest] = *egg;
        model->newest_egg = egg->id > model->newest_egg ? egg->id : model->newest_egg;
        digest_add_egg(&digest, egg->id, egg->state, egg->holder);
    }
    model->digest[room->tick % DIGEST_TICKS] = digest;
}

static uint64_t hash_moment(const struct room_model *model) {
    uint64_t hash = 0;
    for (int topic = 0; topic < TOPIC_COUNT; topic++)
        hash += model->digest[model->tick % DIGEST_TICKS].topics[topic];
    for (uint32_t i = 0; i < model->body_count; i++) {
        struct vec2 place = model->places[model->tick % PLACES_TICKS][i];
        hash = hash * 31 + (uint64_t)(int64_t)((place.x * 0x1p20 + place.z) * GRID_PER_STUD);
    }
    return hash;
}

static void check_match(struct simulation *simulation, const struct match_info *match) {
    struct room_model *model = room_model_find(simulation, match->instance);
    if (!model) {
        model = create_model(simulation, match);
        remember(model, match);
    } else if (match->room->tick == model->tick) {
        uint64_t before = hash_moment(model);
        remember(model, match);
        ROOM_REQUIRE(simulation, model, hash_moment(model) == before, "%s",
                     "an egg, a body or an attribute changed while the room was paused");
    } else {
        ROOM_REQUIRE(simulation, model, match->room->tick == model->tick + 1, "it is at tick %u",
                     match->room->tick);
        model->throw_studs = fmax(model->throw_studs, simulation->mod_throw_studs);
        check_eggs(simulation, model, match);
        check_bodies(simulation, model, match);
        remember(model, match);
        trace(simulation, hash_moment(model));
    }
    base_history_update(simulation, &model->bases, match);
    model->seen_ms = simulation->now_ms;
    model->is_open = true;
}

static bool was_behind(const struct room_model *model, uint64_t owner) {
    for (uint32_t seat = 0; seat < model->seat_count; seat++)
        if (model->players[seat].id != 0 && model->players[seat].owner == owner)
            return model->players[seat].ticks_behind > 0;
    return false;
}

/* The last to leave a room may have delivered an egg by it, and even taken that egg in the ticks
 * that they were behind. */
static void note_room_closed(struct simulation *simulation, const struct room_model *model) {
    for (const struct egg *egg = model->eggs; egg < model->eggs + RANDOM_NESTS_MAX; egg++) {
        struct entry *entry =
            egg->state != EGG_GONE
                ? ledger_find(simulation->ledger, (struct item_id){model->instance, egg->id})
                : NULL;
        if (entry && !entry->has_left_room &&
            (egg->state == EGG_CARRIED || was_behind(model, entry->owner)))
            ledger_leave_room(simulation, entry);
    }
}

void room_models_check(struct simulation *simulation) {
    for (struct room_model *model = simulation->room_models; model; model = model->next) {
        model->was_open = model->is_open;
        model->is_open = false;
    }
    const struct lobby *lobby = server_lobby(simulation->server);
    for (uint32_t i = 0; lobby_match(lobby, i); i++)
        check_match(simulation, match_info(lobby_match(lobby, i)));

    for (struct room_model **place = &simulation->room_models, *model; (model = *place);) {
        if (model->was_open && !model->is_open)
            note_room_closed(simulation, model);
        if (simulation->now_ms - model->seen_ms < FORGET_MS) {
            place = &model->next;
        } else {
            *place = model->next;
            free(model);
        }
    }
}

void room_models_destroy(struct simulation *simulation) {
    for (struct room_model *model = simulation->room_models, *next; model; model = next) {
        next = model->next;
        free(model);
    }
}
