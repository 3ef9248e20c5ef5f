#include "tests/simulation/watch.h"

#include <stdlib.h>
#include <string.h>

#include "server/core/state.h"
#include "tests/simulation/ledger.h"

/* Longer than any recipe keeps a save. */
enum { FORGET_MS = 180000 };

struct watch *watch_find(const struct simulation *simulation, uint64_t instance) {
    struct watch *watch = simulation->watches;
    while (watch && watch->instance != instance)
        watch = watch->next;
    return watch;
}

static double perimeter_studs(struct box box) {
    return 2 * (box.max.x - box.min.x + box.max.z - box.min.z);
}

static struct watch *open_watch(struct simulation *simulation, const struct match *match) {
    const struct room *room = &match->room;
    const struct terrain *terrain = &room->world->terrain;
    struct watch *watch = allocate(sizeof *watch);
    watch->next = simulation->watches;
    simulation->watches = watch;
    watch->instance = match->instance;
    memcpy(watch->name, match->name, sizeof watch->name);
    watch->first_tick = room->tick;
    watch->tick_rate = room->settings->server.tick_rate;
    watch->seat_count = room->seat_count;
    watch->body_count = room->seat_count + room->world->guardian_count;

    watch->errand_studs = perimeter_studs(terrain->bounds);
    for (uint32_t i = 0; i < terrain->obstacle_count; i++)
        watch->errand_studs += perimeter_studs(terrain->obstacles[i].box) + 8 * BODY_RADIUS_STUDS;
    for (uint32_t nest = 0; nest < room->world->nest_count; nest++) {
        struct item_id id = {match->instance, room->eggs[nest].id};
        REQUIRE(simulation,
                room->eggs[nest].state == EGG_GONE || !ledger_find(simulation->ledger, id),
                EGG_FORMAT " was delivered, and is back in a room", EGG_PARTS(id));
    }
    return watch;
}

static void remember_players(struct watch *watch, const struct match *match, struct news *news) {
    for (uint32_t seat = 0; seat < watch->seat_count; seat++) {
        const struct player *player = &match->room.players[seat];
        watch->places[watch->tick % PLACES_TICKS][seat] = player->body.position;
        watch->players[seat].id = player->id;
        if (player->id == 0)
            continue;
        watch->players[seat] = (struct watched_player){player->id,
                                                       player->respawn_tick,
                                                       player->trap_proof_until,
                                                       match->members[seat]->account->live.id,
                                                       player->body,
                                                       player->carry_penalty};
        news_add_player(news, player->id, player->carrying, player->chased_by != 0,
                        (int64_t)player->body.knocked_until * 1000 / watch->tick_rate);
    }
}

static void remember(struct watch *watch, const struct match *match) {
    const struct room *room = &match->room;
    struct news news = {0};
    watch->tick = room->tick;
    watch->throw_studs = fmax(watch->throw_studs, fmax(room->settings->bat.knockback,
                                                       room->settings->guardian.knock_studs));
    remember_players(watch, match, &news);
    for (uint32_t i = 0; i < room->world->guardian_count; i++) {
        const struct guardian *guardian = &room->guardians[i];
        watch->guardians[i].body = guardian->body;
        watch->guardians[i].state = guardian->state;
        watch->guardians[i].errand_nest = guardian->errand_nest;
        watch->places[room->tick % PLACES_TICKS][room->seat_count + i] = guardian->body.position;
    }
    for (uint32_t nest = 0; nest < room->world->nest_count; nest++) {
        const struct egg *egg = &room->eggs[nest];
        watch->eggs[nest] = *egg;
        watch->newest_egg = egg->id > watch->newest_egg ? egg->id : watch->newest_egg;
        news_add_egg(&news, egg->id, egg->state, egg->holder);
    }
    watch->news[room->tick % NEWS_TICKS] = news;
}

static uint64_t hash_moment(const struct watch *watch) {
    uint64_t hash = 0;
    for (int topic = 0; topic < TOPIC_COUNT; topic++)
        hash += watch->news[watch->tick % NEWS_TICKS].topics[topic];
    for (uint32_t i = 0; i < watch->body_count; i++) {
        struct vec2 place = watch->places[watch->tick % PLACES_TICKS][i];
        hash = hash * 31 + (uint64_t)(int64_t)((place.x * 0x1p20 + place.z) * GRID_PER_STUD);
    }
    return hash;
}

static void check_match(struct simulation *simulation, const struct match *match) {
    struct watch *watch = watch_find(simulation, match->instance);
    if (!watch) {
        watch = open_watch(simulation, match);
        remember(watch, match);
    } else if (match->room.tick == watch->tick) {
        uint64_t before = hash_moment(watch);
        remember(watch, match);
        ROOM_REQUIRE(simulation, watch, hash_moment(watch) == before, "%s",
                     "an egg, a body or an attribute changed while the room was paused");
    } else {
        ROOM_REQUIRE(simulation, watch, match->room.tick == watch->tick + 1, "it is at tick %u",
                     match->room.tick);
        check_eggs(simulation, watch, match);
        check_bodies(simulation, watch, match);
        remember(watch, match);
        trace(simulation, hash_moment(watch));
    }
    watch->seen_ms = simulation->now_ms;
    watch->is_open = true;
}

/* The last to leave a room may have delivered an egg by it. */
static void see_off(struct simulation *simulation, const struct watch *watch) {
    for (const struct egg *egg = watch->eggs; egg < watch->eggs + RECIPE_NESTS_MAX; egg++) {
        struct entry *entry =
            egg->state == EGG_CARRIED
                ? ledger_find(simulation->ledger, (struct item_id){watch->instance, egg->id})
                : NULL;
        if (entry && !entry->has_left_room)
            ledger_leave_room(simulation, entry);
    }
}

void watches_check(struct simulation *simulation) {
    for (struct watch *watch = simulation->watches; watch; watch = watch->next) {
        watch->was_open = watch->is_open;
        watch->is_open = false;
    }
    for (const struct match *match = simulation->server->matches; match; match = match->next)
        check_match(simulation, match);

    for (struct watch **place = &simulation->watches, *watch; (watch = *place);) {
        if (watch->was_open && !watch->is_open)
            see_off(simulation, watch);
        if (simulation->now_ms - watch->seen_ms < FORGET_MS) {
            place = &watch->next;
        } else {
            *place = watch->next;
            free(watch);
        }
    }
}

void watches_destroy(struct simulation *simulation) {
    for (struct watch *watch = simulation->watches, *next; watch; watch = next) {
        next = watch->next;
        free(watch);
    }
}
