/* A full room under a random script. */
#include <string.h>

#include "server/game/pack.h"
#include "tests/game/support/audit.h"
#include "tests/game/support/busy_room.h"

static struct game_events events;

static void step(struct room *target) {
    room_step(target, crowd.commands, crowd.command_count, &events);
}

static void flip_switches(struct rng *rng) {
    bool *const switches[] = {
        &settings.eggs.carry_penalty,        &settings.eggs.drop_on_death,
        &settings.eggs.drop_on_leave,        &settings.carry.drop_on_loss,
        &settings.guardian.confine_to_zone,  &settings.guardian.pursue_ground_claims,
        &settings.guardian.chase_whole_zone, &settings.guardian.drop_egg_on_catch,
        &settings.bat.usable_while_carrying, &settings.bat.hits_players,
        &settings.trap.requires_carried_egg, &settings.trap.requires_chased,
        &settings.guardian.fetch_own_egg,
    };
    for (size_t i = 0; i < COUNT_OF(switches); i++)
        *switches[i] = rng_below(rng, 2);
}

static void make_waits_instant(void) {
    settings.player.respawn_seconds = settings.eggs.hold_seconds = settings.eggs.pickup_cooldown =
        0;
    settings.guardian.awake_delay = settings.guardian.stun_seconds = 0;
    settings.bat.cooldown = settings.bat.stun_seconds = 0;
    settings.trap.cooldown = settings.trap.arm_seconds = settings.trap.stun_seconds = 0;
    settings.carry.dropped_return_seconds = 0;
}

TEST_EACH(random_commands_keep_every_egg_in_one_place_and_attributes_in_step, 8) {
    static struct audit audit;
    memset(&audit, 0, sizeof audit);
    open_busy_room(ROOM_SIZE_MAX, row);
    if (row > 0)
        flip_switches(&crowd.rng);
    settings.creatures.warning_seconds = row % 2 ? 0.1 : 0;
    if (row > 5)
        make_waits_instant();

    struct event_counters counters = {0};
    while (room.tick < 60 * SECOND) {
        crowd_decide(&crowd, &room);
        step(&room);
        counters_add(&counters, &events);
        const char *fault = audit_step(&audit, &room, &events);
        if (fault)
            ck_abort_msg("tick %u: %s", room.tick, fault);
    }
    ck_assert(counters.deliveries > 0 && counters.chases > 0);
    ck_assert(row > 5 || counters.creature_catches > 0);
}

struct memory_file {
    struct visitor visitor;
    size_t next;
    uint64_t fields[8192];
};

static uint64_t record(struct visitor *visitor, uint64_t bits) {
    struct memory_file *recorded = (struct memory_file *)visitor;
    require(recorded->next < COUNT_OF(recorded->fields));
    return recorded->fields[recorded->next++] = bits;
}

static uint64_t play_back(struct visitor *visitor, uint64_t bits) {
    struct memory_file *recorded = (struct memory_file *)visitor;
    (void)bits;
    return recorded->fields[recorded->next++];
}

static void restore_into(struct room *copy) {
    static struct memory_file recorded;
    recorded.visitor = (struct visitor){record, ROOM_LAYOUT};
    recorded.next = 0;
    room_visit(&room, &recorded.visitor);

    *copy = (struct room){.world = world, .settings = &settings};
    recorded.visitor.field = play_back;
    recorded.next = 0;
    room_visit(copy, &recorded.visitor);
}

/* The copy is rebuilt before every step, so a field left out shows as soon as it matters. */
TEST_EACH(a_room_restored_through_its_visitor_goes_on_to_the_same_hashes, 2) {
    static struct room copy;
    open_busy_room(12, row);
    settings.eggs.carry_penalty = true;
    settings.guardian.chase_whole_zone = settings.trap.requires_chased = row;
    settings.guardian.give_up_seconds = 3;

    while (room.tick < 90 * SECOND) {
        restore_into(&copy);
        crowd_decide(&crowd, &room);
        step(&copy);
        uint32_t event_count = events.count;
        step(&room);
        require(events.count == event_count && room_hash(&copy) == room_hash(&room));
    }
}

static uint64_t fill(struct visitor *visitor, uint64_t bits) {
    (void)visitor;
    (void)bits;
    return UINT64_MAX;
}

static size_t zero_words(const void *start, size_t size) {
    size_t count = 0;
    for (size_t offset = 0; offset < size; offset += 4)
        count += memcmp((const char *)start + offset, "\0\0\0", 4) == 0;
    return count;
}

/* Finds a forgotten field even if it seldom matters. The limits are the words of padding where
 * doubles are aligned to 8 bytes, plus two for a route's length, which no rule reads. */
TEST(a_visitor_that_fills_every_field_leaves_only_padding) {
    static struct room full;
    open_room();
    world->species_count = world->creature_count = world->chassis_count = 1;
    world->species[0].watch_count = WATCHES_MAX;
    world->species[0].variable_count = VARIABLES_MAX;
    world->species[0].tree.node_count = TREE_NODES_MAX;
    full.world = world;
    room_visit(&full, &(struct visitor){fill, ROOM_LAYOUT});
    ck_assert_uint_le(zero_words(full.players, sizeof full.players[0]), 4);
    ck_assert_uint_le(zero_words(full.guardians, sizeof full.guardians[0]), 2 + 2);
    ck_assert_uint_le(zero_words(full.eggs, sizeof full.eggs[0]), 1);
    ck_assert_uint_le(zero_words(full.traps, sizeof full.traps[0]), 1);
    ck_assert_uint_le(zero_words(full.creatures, sizeof full.creatures[0]), 6 + 2);
    ck_assert_uint_le(zero_words(full.watches, sizeof full.watches[0][0]), 1);
    ck_assert_uint_le(zero_words(full.chassis, sizeof full.chassis[0]), 1);
    ck_assert_uint_le(zero_words(full.resting, sizeof full.resting[0]), 0);
    ck_assert_uint_ne(full.awake[0], 0);
    ck_assert_uint_le(
        zero_words(&full.tick, offsetof(struct room, players) - offsetof(struct room, tick)), 2);
}

TEST(the_hash_tells_seeds_and_the_least_step_apart) {
    open_room();
    uint64_t hash = room_hash(&room);
    reopen_room(2);
    ck_assert_uint_ne(room_hash(&room), hash);
    reopen_room(1);
    ck_assert_uint_eq(room_hash(&room), hash);
    warden->body.position.z += HAIR;
    ck_assert_uint_ne(room_hash(&room), hash);
}
