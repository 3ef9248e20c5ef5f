/* Each egg is in exactly one place, and the players and guardians agree about which (N1). */
#include "server/core/server.h"
#include "tests/simulation/checks/ledger.h"
#include "tests/simulation/checks/room_model.h"

#define MUST(condition, ...) ROOM_REQUIRE(simulation, model, condition, __VA_ARGS__)

static const struct player *find_player(const struct room *room, uint32_t id) {
    for (uint32_t seat = 0; id != 0 && seat < room->seat_count; seat++)
        if (room->players[seat].id == id)
            return &room->players[seat];
    return NULL;
}

static const struct guardian *find_guardian(const struct room *room, uint32_t id) {
    for (uint32_t i = 0; i < room->world->guardian_count; i++)
        if (room->guardians[i].id == id)
            return &room->guardians[i];
    return NULL;
}

static void check_place(struct simulation *simulation, struct room_model *model,
                        const struct room *room, uint32_t nest) {
    const struct egg *egg = &room->eggs[nest];
    MUST(egg->nest == nest, "egg %u is kept under another's nest", egg->id);
    if (egg->state == EGG_CARRIED) {
        const struct player *player = find_player(room, egg->holder);
        MUST(player && player->carrying && player->carried_nest == nest && !player->respawn_tick,
             "egg %u is carried by %u, who is gone, dead or without it", egg->id, egg->holder);
    } else if (egg->state == EGG_HAULED) {
        const struct guardian *guardian = find_guardian(room, egg->holder);
        MUST(guardian && guardian->state == GUARDIAN_HAULING && guardian->target_nest == nest,
             "egg %u is hauled by %u, who is doing something else", egg->id, egg->holder);
    } else {
        MUST(egg->holder == 0, "egg %u lies about, and %u has it too", egg->id, egg->holder);
    }

    struct vec2 home = room->world->nests[nest].position;
    MUST(egg->state != EGG_NEST || (egg->position.x == home.x && egg->position.z == home.z),
         "egg %u is in its nest, and somewhere else too", egg->id);
    MUST(egg->state != EGG_DROPPED ||
             (egg->position.x > room->world->safe_x && !is_in_wall(room->world, egg->position)),
         "egg %u lies in the safe zone or in a wall", egg->id);
    MUST(egg->state == EGG_NEST || egg->state == EGG_GONE || room->tick <= egg->away_until,
         "egg %u should have gone back at tick %u", egg->id, egg->away_until);
}

/* One who is behind may step over the line and back, or leave, between two of our looks. */
static double unseen_studs(const struct room_model *model, const struct player_model *player) {
    double stride = fmax(player->body.speed_studs_s / model->tick_rate, fabs(player->body.push.x));
    return stride * player->ticks_behind;
}

/* C7: one who loses an egg in the safe zone has delivered it. */
static bool is_sure_to_deliver(const struct room_model *model, const struct room *room,
                               const struct egg *egg) {
    for (uint32_t seat = 0; egg->state == EGG_CARRIED && seat < room->seat_count; seat++)
        if (model->players[seat].id == egg->holder)
            return model->players[seat].body.position.x +
                           unseen_studs(model, &model->players[seat]) <=
                       room->world->safe_x &&
                   (room->players[seat].id != egg->holder ||
                    room->players[seat].body.position.x <= room->world->safe_x);
    return false;
}

/* It may have been taken in the same tick, so any player who is or just was there will do. */
static bool could_deliver(const struct room_model *model, const struct room *room, uint64_t owner,
                          const struct egg *egg) {
    for (uint32_t seat = 0; seat < room->seat_count; seat++) {
        const struct player_model *before = &model->players[seat];
        if (before->id != 0 && before->owner == owner)
            return (egg->state != EGG_CARRIED || egg->holder == before->id) &&
                   fmin(before->body.position.x - unseen_studs(model, before),
                        room->players[seat].id == before->id ? room->players[seat].body.position.x
                                                             : HUGE_VAL) <= room->world->safe_x;
    }
    return false;
}

static void check_change(struct simulation *simulation, struct room_model *model,
                         const struct room *room, const struct egg *was, const struct egg *egg) {
    bool is_same = egg->id == was->id;
    MUST(is_same || egg->id > model->newest_egg, "egg number %u is used again", egg->id);
    for (uint32_t nest = 0; nest < room->world->nest_count; nest++)
        MUST(room->eggs[nest].id != egg->id || &room->eggs[nest] == egg, "egg %u is in two nests",
             egg->id);
    if (was->state == EGG_GONE) {
        MUST(!is_same, "egg %u was delivered, and is back", egg->id);
        return;
    }

    struct entry *entry =
        ledger_find(simulation->ledger, (struct item_id){model->instance, was->id});
    if (!entry) {
        MUST(egg->state != EGG_GONE && !is_sure_to_deliver(model, room, was),
             "egg %u was brought home, and nobody owns it", was->id);
    } else if (!is_same || egg->state == EGG_GONE) {
        MUST(could_deliver(model, room, entry->owner, was),
             "egg %u went to player %" PRIu64 ", who did not bring it home", was->id, entry->owner);
        ledger_leave_room(simulation, entry);
    }
    if (egg->state == EGG_HAULED)
        count(simulation, TOTAL_HAULS);
}

static void check_hands(struct simulation *simulation, struct room_model *model,
                        const struct room *room, const struct player *player) {
    const struct egg *egg = &room->eggs[player->carried_nest];
    MUST(!player->carrying || (egg->state == EGG_CARRIED && egg->holder == player->id),
         "player %u is carrying, but egg %u is elsewhere", player->id, egg->id);
    if (player->chased_by == 0)
        return;
    const struct guardian *guardian = find_guardian(room, player->chased_by);
    MUST(guardian && guardian->state == GUARDIAN_CHASING && guardian->thief == player->id,
         "player %u is chased, but not by guardian %u", player->id, player->chased_by);
}

/* G3 and G6. */
static void check_chase(struct simulation *simulation, struct room_model *model,
                        const struct room *room, uint32_t index) {
    const struct guardian *guardian = &room->guardians[index];
    const struct player *thief = find_player(room, guardian->thief);
    MUST(thief && thief->chased_by == guardian->id && thief->carrying &&
             thief->carried_nest == room->world->guardians[index].nest &&
             thief->body.position.x > room->world->safe_x,
         "guardian %u chases %u, who is gone, safe, not told or without its egg", guardian->id,
         guardian->thief);
    if (model->guardians[index].state != GUARDIAN_CHASING)
        count(simulation, TOTAL_CHASES);
}

void check_eggs(struct simulation *simulation, struct room_model *model,
                const struct match_info *match) {
    const struct room *room = match->room;
    for (uint32_t nest = 0; nest < room->world->nest_count; nest++) {
        const struct egg *egg = &room->eggs[nest], *was = &model->eggs[nest];
        check_place(simulation, model, room, nest);
        if (egg->id != was->id || egg->state != was->state || egg->holder != was->holder)
            check_change(simulation, model, room, was, egg);
    }
    for (uint32_t seat = 0; seat < room->seat_count; seat++)
        if (room->players[seat].id != 0)
            check_hands(simulation, model, room, &room->players[seat]);
    for (uint32_t i = 0; i < room->world->guardian_count; i++)
        if (room->guardians[i].state == GUARDIAN_CHASING)
            check_chase(simulation, model, room, i);
}
