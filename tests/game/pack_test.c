/* Packing a room and taking it in again: all that the rules make gets in, and nothing else does. */
#include "server/game/pack.h"

#include <stdlib.h>
#include <string.h>

#include "server/config/table.h"
#include "tests/game/support/busy_room.h"

static struct game_events events;
static struct room copy;

static void step(struct room *target) {
    room_step(target, crowd.commands, crowd.command_count, &events);
}

static void play(struct room *target, uint32_t ticks) {
    for (uint32_t i = 0; i < ticks; i++) {
        crowd_decide(&crowd, target);
        step(target);
    }
}

static bool unpack(const uint8_t *bytes, size_t size) {
    memset(&copy, 0, sizeof copy);
    return room_unpack(&copy, room.world, &settings,
                       (struct packed_room){ROOM_LAYOUT, bytes, size});
}

static bool carry_over(struct room *original) {
    size_t size;
    uint8_t *bytes = room_pack(original, &size);
    bool is_taken = unpack(bytes, size);
    free(bytes);
    return is_taken;
}

/* With a creature that has the nodes, and the blackboard, that the built-in ones do without. */
static void open_busier_room(uint32_t seats, uint64_t seed) {
    open_busy_room(seats, seed);
    add_specimen("blackboard = { visits = 0; }; tree = { node = 'priority'; children = ("
                 "{ node = 'leash'; max_distance = 30; return_distance = 5; },"
                 "{ node = 'sequence'; children = ("
                 "  { node = 'action'; do = ('add', 'visits', 1); },"
                 "  { node = 'priority'; period = 1; children = ("
                 "    { node = 'while'; when = ('within', 'nearest_player', 25); child = {"
                 "      node = 'follow'; target = 'nearest_player';"
                 "      min_distance = 8; max_distance = 12; }; },"
                 "    { node = 'action'; do = ('set', 'visits', 'WatchedAt'); }); }); }); };"
                 "watched = ({ });",
                 190, 10);
}

static void require_valid(const struct room *target) {
    const char *fault = room_find_fault(target);
    if (fault)
        ck_abort_msg("tick %u: %s", target->tick, fault);
}

/* ---- What the rules make */

/* Each setting that a room goes by takes, now and then, an end of its range. */
static void reload(struct rng *rng, const struct settings *usual) {
    for (const struct setting *setting = setting_table; setting < setting_table + setting_count;
         setting++) {
        if (!setting_is_for_room(setting) || setting->change != RELOADS)
            continue;
        setting_copy(setting, &settings, usual);
        bool is_high = rng_below(rng, 2);
        char text[VALUE_TEXT_SIZE];
        char problem[PHRASE_SIZE];
        if (setting->type.kind == VALUE_SWITCH)
            snprintf(text, sizeof text, "%s", is_high ? "true" : "false");
        else if (rng_below(rng, 12) == 0)
            snprintf(text, sizeof text, "%.15g",
                     is_high ? setting->type.most : setting->type.least);
        else
            continue;
        if (setting->type.kind != VALUE_AMOUNT)
            require(setting_parse(setting, text, &settings, problem));
    }
}

static void open_builtin_room(uint64_t seed) {
    const struct config *config = load_with("");
    settings = config->settings;
    memset(&room, 0, sizeof room);
    room_open(&room, config->world, &settings, seed);
    crowd = (struct crowd){.rng = {seed}};
}

TEST_EACH(a_room_carried_over_at_any_tick_goes_on_to_the_same_hashes_whatever_was_reloaded, 6) {
    if (row < 2)
        open_builtin_room(row);
    else
        open_busier_room(24, row);
    const struct settings usual = settings;
    struct event_counters counters = {0};

    while (room.tick < 120 * SECOND) {
        if (row % 2 && rng_below(&crowd.rng, 5) == 0)
            reload(&crowd.rng, &usual);
        ck_assert(carry_over(&room));
        for (uint32_t ticks = 1 + rng_below(&crowd.rng, SECOND); ticks > 0; ticks--) {
            crowd_decide(&crowd, &room);
            step(&copy);
            step(&room);
            counters_add(&counters, &events);
            require_valid(&room);
        }
        require(room_hash(&copy) == room_hash(&room));
    }
    ck_assert(counters.takes > 0 && counters.chases > 0);
}

TEST(a_room_without_its_creatures_is_carried_over) {
    open_busy_room(4, 1);
    settings.creatures.enabled = false;
    reopen_room(1);
    play(&room, SECOND);
    ck_assert(carry_over(&room));
    settings.creatures.enabled = true;
    ck_assert(!carry_over(&room));
}

/* ---- What they do not */

/* Plays until there is something of every kind to spoil. Returns a thief who is being chased. */
static struct player *open_lively_room(uint64_t seed) {
    for (int tries = 0;; tries++, seed += 100) {
        require(tries < 20);
        open_busier_room(8, seed);
        settings.bat.hits_players = true;
        while (room.tick < 120 * SECOND) {
            play(&room, 1);
            if (warden->state == GUARDIAN_CHASING && room.trap_count > 1 && room.awake_count > 1)
                return room_player(&room, warden->thief);
        }
    }
}

struct spoiler {
    struct visitor visitor;
    struct rng *rng;
    uint32_t count, victim;
    uint64_t seen[256];
};

static uint64_t bits_of(double number) {
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

static uint64_t spoil_field(struct visitor *visitor, uint64_t bits) {
    struct spoiler *spoiler = (struct spoiler *)visitor;
    spoiler->seen[spoiler->count % COUNT_OF(spoiler->seen)] = bits;
    if (spoiler->count++ != spoiler->victim)
        return bits;
    static const double numbers[] = {NAN, HUGE_VAL, -HUGE_VAL, 1e300, 1e-300, -1, 3e6, 150.5};
    uint64_t any = rng_next(spoiler->rng);
    const uint64_t choices[] = {
        bits + 1,
        bits - 1,
        0,
        UINT32_MAX,
        bits ^ UINT64_C(1) << any % 64,
        any % 2048,
        bits_of(numbers[any % COUNT_OF(numbers)]),
        spoiler->seen[any % COUNT_OF(spoiler->seen)],
    };
    return choices[rng_below(spoiler->rng, COUNT_OF(choices))];
}

/* Under the sanitizers, this is also the test that nothing undefined happens. */
static void play_copy_on(void) {
    const struct crowd before = crowd;
    for (uint32_t i = 0; i < 4; i++) {
        play(&copy, 1 + i * i);
        require_valid(&copy);
    }
    crowd = before;
}

TEST_EACH(a_room_with_any_one_field_spoiled_is_refused_or_stays_valid, 2) {
    static struct room spoiled;
    open_lively_room(row + 1);
    struct rng rng = {row};
    struct spoiler spoiler = {{spoil_field, ROOM_LAYOUT}, &rng, .victim = UINT32_MAX};
    room_visit(&room, &spoiler.visitor);

    const uint32_t field_count = spoiler.count;
    uint32_t taken = 0;
    for (spoiler.victim = 0; spoiler.victim < field_count; spoiler.victim++) {
        spoiled = room;
        spoiler.count = 0;
        room_visit(&spoiled, &spoiler.visitor);
        if (carry_over(&spoiled)) {
            taken++;
            play_copy_on();
        }
    }
    ck_assert(taken > field_count / 10 && taken < field_count - field_count / 10);
}

TEST(damaged_bytes_are_refused_or_make_a_room_that_stays_valid) {
    enum { TRIES = 500 };
    open_lively_room(3);
    struct rng rng = {1};
    size_t size;
    uint8_t *bytes = room_pack(&room, &size);
    uint32_t taken = 0;
    for (int i = 0; i < TRIES; i++) {
        uint8_t *byte = &bytes[rng_below(&rng, (uint32_t)size)];
        uint8_t was = *byte;
        *byte ^= (uint8_t)(1 + rng_below(&rng, UINT8_MAX));
        if (unpack(bytes, size)) {
            taken++;
            play_copy_on();
        }
        *byte = was;
    }
    free(bytes);
    ck_assert(taken > 0 && taken < TRIES);
}

TEST(bytes_cut_short_or_run_on_or_of_an_unknown_layout_are_refused) {
    open_lively_room(1);
    size_t size;
    uint8_t *packed = room_pack(&room, &size);
    uint8_t *bytes = calloc(1, size + 1);
    memcpy(bytes, packed, size);
    ck_assert(unpack(bytes, size));
    ck_assert(!unpack(bytes, size + 1) && !unpack(bytes, size - 1) && !unpack(bytes, 0));
    for (uint32_t layout = 0; layout <= ROOM_LAYOUT + 1; layout += ROOM_LAYOUT + 1) {
        memset(&copy, 0, sizeof copy);
        ck_assert(!room_unpack(&copy, world, &settings, (struct packed_room){layout, bytes, size}));
    }
    free(packed);
    free(bytes);
}

TEST(a_number_too_wide_for_its_field_is_refused_and_not_cut_down) {
    open_room();
    size_t size;
    uint8_t *packed = room_pack(&room, &size);
    static const uint8_t two_to_the_32[] = {0x80, 0x80, 0x80, 0x80, 0x10};
    uint8_t *bytes = malloc(size - 1 + sizeof two_to_the_32);
    memcpy(bytes, two_to_the_32, sizeof two_to_the_32); /* in place of tick 0 */
    memcpy(bytes + sizeof two_to_the_32, packed + 1, size - 1);
    ck_assert(!unpack(bytes, size - 1 + sizeof two_to_the_32));
    free(packed);
    free(bytes);
}

static struct room valid;

static void expect_refusal(const char *change, const char *words) {
    const char *fault = room_find_fault(&room);
    ck_assert_msg(fault && strstr(fault, words), "%s: %s", change, fault ? fault : "accepted");
    ck_assert(!carry_over(&room));
    room = valid;
}

/* Makes the change to the room, expects a fault with those words in it, and undoes the change. */
#define REFUSE(change, words) ((change), expect_refusal(#change, words))

TEST(a_room_whose_parts_disagree_is_refused_with_the_reason) {
    struct player *thief = open_lively_room(1);
    struct creature *awake = &room.creatures[room.awake[0]];
    valid = room;

    REFUSE(room.seat_count++, "other settings");
    REFUSE(room.special_events = 2, "another world");
    REFUSE(room.tick = ROOM_COUNTER_MAX + 1, "wrap");
    REFUSE(room.dropped_count++, "dropped eggs");
    REFUSE(room.eggs_due_tick = UINT32_MAX, "egg's timer");
    REFUSE(small_egg->id = room.last_egg_id + 1, "egg's id");
    REFUSE(thief->generation++, "their seat");
    REFUSE(thief->respawn_tick = room.tick + 1, "carries an egg");
    REFUSE(thief->carried_nest = SMALL_NEST, "carries an egg");
    REFUSE(thief->body.speed_studs_s += 1, "speed");
    REFUSE(thief->chased_by = 0, "chases somebody");
    REFUSE(thief->chased_by = room.guardians[1].id, "not after them");
    REFUSE(thief->hold = ((struct hold){true, 1, 1, NEST_COUNT, 0}), "never was");
    REFUSE(warden->state = GUARDIAN_SLEEPING, "sleeps away");
    REFUSE(warden->alarm.thief = entity_id(ENTITY_PLAYER, ROOM_SIZE_MAX, 0), "alarmed");
    REFUSE(big_egg->state = EGG_HAULED, "its holder");
    REFUSE(room.eggs[DESERT_NEST].id = small_egg->id, "egg's id");
    REFUSE(room.traps[1].id = room.traps[0].id, "out of order");
    REFUSE(room.traps[0].owner += 1U << 20, "owner has gone");
    REFUSE(room.awake[1] = room.awake[0], "those awake");
    REFUSE(awake->is_possessing = !awake->is_possessing, "chassis disagree");
    REFUSE(awake->brain.nodes[0] = ((struct node_memory){NODE_RUNNING, 0, room.tick + 9}), "tree");
}

TEST(a_room_with_a_value_out_of_range_is_refused_with_the_reason) {
    struct player *thief = open_lively_room(1);
    struct creature *awake = &room.creatures[room.awake[0]];
    const struct vec2 in_a_wall = {125, 0};
    const struct vec2 in_safety = {-10, 0};
    const uint32_t next_week = room.tick + 7 * 86400 * SECOND;
    valid = room;

    REFUSE(room.reset_tick = next_week, "next reset");
    REFUSE(room.eggs[0].reserved_tick = room.tick + 1, "egg's timer");
    REFUSE(thief->joined_tick = room.tick + 1, "player's timer");
    REFUSE(thief->body.position = in_a_wall, "no player can");
    REFUSE(thief->body.position.x += HAIR / 2, "no player can");
    REFUSE(thief->facing.x = NAN, "no player can");
    REFUSE(thief->stats.pickup_refusal = OUTCOME_COUNT, "pickup refusal");
    REFUSE(thief->tool_ready_tick[TOOL_BAT] = next_week, "player's timer");
    REFUSE(thief->speed_changes.up = ((struct speed_change){2000, room.tick + 9}), "speed");
    REFUSE(warden->speed_changes.up = ((struct speed_change){2000, next_week}), "no guardian can");
    REFUSE(awake->speed_changes.down = ((struct speed_change){0, 1}), "no creature can");
    REFUSE(warden->target_nest = NEST_COUNT, "target nest");
    REFUSE(warden->body.position = in_safety, "no guardian can");
    REFUSE(warden->route.next = warden->route.count + 1, "no guardian can");
    REFUSE(warden->chase_began_tick = room.tick + 1, "guardian's timer");
    REFUSE(big_egg->pet = world->pet_count, "not of this world");
    REFUSE(big_egg->mark = world->mark_count + 1, "not of this world");
    REFUSE(big_egg->position = in_safety, "egg lies");
    REFUSE(room.traps[0].position = in_a_wall, "trap lies");
    REFUSE(room.traps[0].set_until = next_week, "trap's timer");
    REFUSE(awake->id = warden->id, "creature's id");
    REFUSE(awake->body.position.x = 500, "no creature can");
    REFUSE(awake->hidden_until = next_week, "creature's timer");
    REFUSE(awake->target = entity_id(ENTITY_PLAYER, 500, 0), "tree cannot produce");
    REFUSE(awake->intent.goal.z = HUGE_VAL, "tree cannot produce");
    REFUSE(room.chassis[0].position = in_safety, "chassis lies");
    REFUSE(room.watches[1][0].field_of_view_degrees = 361, "Watched");
    REFUSE(room.watches[1][0].prefix[0] = '\n', "Watched");
}

TEST(more_traps_than_a_player_can_have_are_refused) {
    struct player *thief = open_lively_room(1);
    for (room.trap_count = 0; room.trap_count <= TRAPS_PER_PLAYER_MAX; room.trap_count++) {
        ck_assert(carry_over(&room));
        room.traps[room.trap_count] = (struct trap){
            ++room.last_trap_id, thief->id, thief->body.position, .set_until = room.tick + 9};
    }
    ck_assert(!carry_over(&room));
}
