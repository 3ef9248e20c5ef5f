#include "tests/simulation/checks/bases.h"

#include <inttypes.h>
#include <string.h>

#include "server/core/server.h"
#include "tests/simulation/checks/profile_model.h"
#include "tests/simulation/checks/room_model.h"

/* How long the server may keep a change back, to send it with others. */
#define LAG_MAX_SECONDS 0.6

/* ---- Hashes, the same for both sides. A base's is its owner's plus that of each full slot. */

static uint64_t hash_absent(uint32_t entity) {
    return hash_pair(entity, 0);
}

static uint64_t hash_owner(uint64_t player, const char *look, uint32_t slot_count) {
    return hash_text(hash_pair(player, slot_count), look);
}

static uint64_t hash_slot(uint32_t index, const char *pet, const char *mark, uint32_t rarity,
                          uint32_t weight_grams, bool is_hatched, int64_t ready_unix_ms) {
    uint64_t hash = hash_pair((index * 16 + rarity) * 2 + is_hatched, weight_grams);
    return hash_text(hash_text(hash_pair(hash, (uint64_t)ready_unix_ms), pet), mark);
}

static uint64_t hash_stored_slots(const struct profile *profile, uint32_t slot_count) {
    uint64_t hash = 0;
    for (uint32_t i = 0; i < profile->item_count; i++) {
        const struct item *it = &profile->items[i];
        if (it->place == ITEM_IN_SLOT && it->slot < slot_count)
            hash += hash_slot(it->slot, it->pet, it->mark, it->rarity, it->weight_grams,
                              it->is_hatched, it->ready_unix_ms);
    }
    return hash;
}

static uint64_t hash_shown(const struct nest_base *base) {
    uint64_t hash = hash_owner(base->player, base->look, base->slot_count);
    for (uint32_t i = 0; i < base->slot_count; i++) {
        const struct nest_slot *it = &base->slots[i];
        if (it->pet[0])
            hash += hash_slot(i, it->pet, it->mark, it->rarity, it->weight_grams, it->hatched,
                              it->ready_unix_ms);
    }
    return hash;
}

/* ---- The server's side */

static void add_past(struct base_history *history, struct past_base past) {
    history->past[history->past_count++ % PAST_BASES_KEPT] = past;
}

static bool has_look(const struct member *member) {
    const struct profile *profile = &member_account(member)->durable;
    int64_t now_unix_ms = inventory_unix_ms(&member_info(member)->inventory);
    for (uint32_t i = 0; i < profile->entitlement_count; i++)
        if (strcmp(profile->entitlements[i].name, LOOK_ENTITLEMENT) == 0)
            return profile->entitlements[i].until_unix_ms > now_unix_ms;
    return false;
}

/* A member counts from before their first step, as that is the base which the step shows. */
static void update_seat(const struct simulation *simulation, struct base_history *history,
                        const struct match_info *match, uint32_t seat) {
    const struct member *member = match->members[seat];
    struct present_base was = history->seats[seat], now = {.entity = match->room->players[seat].id};
    if (member) {
        const struct profile *stored = &member_account(member)->durable;
        uint32_t slot_count = model_slot_count(simulation, stored->progress.slots_bought +
                                                               stored->progress.extra_slots);
        now.sequence = stored->sequence;
        now.has_look = has_look(member);
        now.owner_hash = hash_owner(stored->id, now.has_look ? LOOK_ON_SALE : "", slot_count);
        now.hash = now.sequence == was.sequence && now.owner_hash == was.owner_hash
                       ? was.hash
                       : now.owner_hash + hash_stored_slots(stored, slot_count);
    }
    uint32_t tick = match->room->tick;
    /* The server looks once a second for a look that has run out. */
    uint32_t spare_ticks =
        was.has_look && !now.has_look ? match->room->settings->server.tick_rate : 0;
    if (now.hash != was.hash)
        add_past(history, (struct past_base){was.hash, seat, tick + spare_ticks});
    if (now.entity != was.entity)
        add_past(history, (struct past_base){hash_absent(now.entity), seat, tick});
    history->seats[seat] = now;
}

void base_history_update(const struct simulation *simulation, struct base_history *history,
                         const struct match_info *match) {
    for (uint32_t seat = 0; seat < match->room->seat_count; seat++)
        if (match->members[seat] || history->seats[seat].hash != 0)
            update_seat(simulation, history, match, seat);
}

/* ---- A client's */

static bool was_so_since(const struct base_history *history, uint32_t seat, uint64_t hash,
                         int64_t tick) {
    bool was_so = history->seats[seat].hash == hash;
    for (uint32_t age = 1; !was_so && age <= history->past_count && age <= PAST_BASES_KEPT; age++) {
        const struct past_base *past =
            &history->past[(history->past_count - age) % PAST_BASES_KEPT];
        was_so = past->hash == hash && past->seat == seat && past->until_tick >= tick;
    }
    return was_so;
}

void check_base(struct simulation *simulation, const struct room_model *room,
                const struct nest_client *client, uint32_t entity, uint32_t heard_tick,
                bool may_lack) {
    const struct nest_base *base = nest_client_find_base(client, entity);
    if (!base && may_lack)
        return;
    int64_t due_tick = (int64_t)heard_tick - (int64_t)(LAG_MAX_SECONDS * room->tick_rate);
    ROOM_REQUIRE(simulation, room,
                 was_so_since(&room->bases, entity_index(entity),
                              base ? hash_shown(base) : hash_absent(entity), due_tick),
                 "the client of player %" PRIu64 " %s the base of %u as of tick %u",
                 nest_client_profile(client)->id, base ? "is wrong about" : "lacks", entity,
                 heard_tick);
    count(simulation, TOTAL_BASES_COMPARED);
    if (base && base->look[0])
        count(simulation, TOTAL_LOOKS_COMPARED);
}
