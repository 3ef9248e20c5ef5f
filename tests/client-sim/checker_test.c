#include "client-sim/checker.h"
#include "tests/support/test.h"

#include <stdlib.h>

/* A corridor with one wall, a small nest and a big one. Bodies go at most 2 studs a tick. */
enum { ANN = 10, BOB = 11, STRANGER = 12, WOLF = 1, IMP = 2, SMALL = 0, BIG = 1 };

static struct nest_rules rules = {.tick_rate = 30, .max_walk_speed = 60, .max_push_speed = 45};
static const struct nest_obstacle wall = {.box = {{200, 10}, {210, 20}}};
static const struct nest_nest nests[] = {{.position = {100, 0}},
                                         {.position = {120, 0}, .guardian = WOLF}};
static const struct nest_guardian wolf = {.entity = WOLF, .nest = BIG, .speed = 30};
static const struct nest_biome biome = {.min_x = 150, .max_x = 300};
static const struct nest_creature imp = {.entity = IMP, .top_speed = 90};
static const struct nest_map map = {.biome_count = 1,
                                    .biomes = &biome,
                                    .creature_count = 1,
                                    .creatures = &imp,
                                    .bounds = {{-50, -50}, {500, 50}},
                                    .obstacle_count = 1,
                                    .obstacles = &wall,
                                    .nest_count = 2,
                                    .nests = nests,
                                    .guardian_count = 1,
                                    .guardians = &wolf};

static struct violations violations;
static struct checker *checker;
static uint32_t tick, egg_ids[2];
static bool in_welcome, has_mods;

static void tell(struct nest_event event) {
    event.tick = tick;
    event.initial = in_welcome;
    event.text = "";
    checker_handle_event(checker, &event);
}

static void player(uint32_t who, uint32_t change) {
    tell((struct nest_event){.kind = NEST_EVENT_PLAYER, .entity = who, .change = change});
}

static void egg(uint32_t nest, uint32_t change, uint32_t state, uint32_t holder) {
    struct nest_egg egg = {.id = egg_ids[nest], .nest = nest, .state = state, .holder = holder};
    tell((struct nest_event){.kind = NEST_EVENT_EGG, .change = change, .egg = egg});
}

static void attribute(uint32_t who, uint32_t name, int64_t value) {
    tell((struct nest_event){
        .kind = NEST_EVENT_ATTRIBUTE, .entity = who, .change = name, .number = value});
}

static void chase(uint32_t who, uint32_t change) {
    tell((struct nest_event){
        .kind = NEST_EVENT_CHASE, .entity = who, .other = WOLF, .change = change});
}

static void caught(uint32_t who) {
    tell((struct nest_event){.kind = NEST_EVENT_CATCH, .entity = who, .other = WOLF});
}

static void result(uint32_t id, bool first) {
    tell((struct nest_event){.kind = NEST_EVENT_RESULT, .result = {.id = id, .first = first}});
}

static void see(uint32_t who, double x, double z) {
    checker_see_body(checker, &(struct nest_body){.entity = who, .tick = tick, .position = {x, z}});
}

/* Ann's own body, which walks 1 stud a tick. */
static void feel(double x, uint32_t knocked_until) {
    checker_see_self(checker, &(struct nest_self){.entity = ANN,
                                                  .server_tick = tick,
                                                  .server_position = {x, 0},
                                                  .speed = 30,
                                                  .knocked_until = knocked_until});
}

static void take(uint32_t who, uint32_t nest) {
    egg(nest, NEST_EGG_TAKEN, NEST_EGG_CARRIED, who);
    attribute(who, NEST_SAE_CARRYING, true);
    tick++;
}

static void steal(uint32_t who) {
    take(who, BIG);
    chase(who, NEST_CHASE_BEGAN);
    attribute(who, NEST_SAE_CHASED, true);
    tick++;
}

static void deliver(uint32_t who, uint32_t nest) {
    egg(nest, NEST_EGG_DELIVERED, NEST_EGG_GONE, who);
    attribute(who, NEST_SAE_CARRYING, false);
}

static void begin_welcome(void) {
    checker = checker_create(&(struct checker_options){&rules, &map, "den", &violations, has_mods});
    ck_assert_ptr_nonnull(checker);
    tick = 100;
    in_welcome = true;
    player(ANN, NEST_PLAYER_JOINED);
    player(BOB, NEST_PLAYER_JOINED);
    attribute(ANN, NEST_SAE_CARRYING, false);
    egg_ids[SMALL] = 1;
    egg_ids[BIG] = 2;
    egg(SMALL, NEST_EGG_UNCHANGED, NEST_EGG_IN_NEST, 0);
}

static void enter_room(void) {
    begin_welcome();
    egg(BIG, NEST_EGG_UNCHANGED, NEST_EGG_IN_NEST, 0);
    in_welcome = false;
    tick++;
}

/* Ends the scenario with one more update, by when every verdict is in. */
static void leave_room(void) {
    tick++;
    tell((struct nest_event){.kind = NEST_EVENT_NEXT_RESET});
    checker_end_update(checker);
    checker_destroy(checker);
}

static void expect_nothing(void) {
    leave_room();
    ck_assert_uint_eq(violations.count, 0);
}

static void expect_only(enum violation kind) {
    leave_room();
    ck_assert_uint_eq(violations.by_kind[kind], 1);
    ck_assert_uint_eq(violations.count, 1);
}

TEST(an_honest_heist_passes) {
    enter_room();
    see(ANN, 120, 0);
    steal(ANN);
    tick += 60;
    chase(ANN, NEST_CHASE_ESCAPED);
    attribute(ANN, NEST_SAE_CHASED, false);
    deliver(ANN, BIG);
    egg_ids[BIG] = 3;
    egg(BIG, NEST_EGG_STOCKED, NEST_EGG_IN_NEST, 0);
    expect_nothing();
}

TEST(a_dropped_egg_may_be_hauled_home) {
    enter_room();
    take(ANN, SMALL);
    player(ANN, NEST_PLAYER_LEFT);
    egg(SMALL, NEST_EGG_FELL, NEST_EGG_DROPPED, ANN);
    tick++;
    egg(SMALL, NEST_EGG_GRABBED, NEST_EGG_HAULED, WOLF);
    egg(SMALL, NEST_EGG_RETURNED, NEST_EGG_IN_NEST, WOLF);
    expect_nothing();
}

TEST_EACH(a_catch_may_be_told_before_or_after_its_effects, 2) {
    enter_room();
    steal(ANN);
    if (row == 0)
        caught(ANN);
    egg(BIG, NEST_EGG_RETURNED, NEST_EGG_IN_NEST, ANN);
    chase(ANN, NEST_CHASE_CAUGHT);
    if (row == 1)
        caught(ANN);
    attribute(ANN, NEST_SAE_CARRYING, false);
    attribute(ANN, NEST_SAE_CHASED, false);
    expect_nothing();
}

TEST(a_late_joiner_takes_a_chase_in_its_stride) {
    begin_welcome();
    chase(BOB, NEST_CHASE_BEGAN);
    egg(BIG, NEST_EGG_UNCHANGED, NEST_EGG_CARRIED, BOB);
    attribute(BOB, NEST_SAE_CARRYING, true);
    attribute(BOB, NEST_SAE_CHASED, true);
    in_welcome = false;
    expect_nothing();
}

TEST(one_egg_with_two_carriers_is_caught) {
    enter_room();
    take(ANN, SMALL);
    attribute(ANN, NEST_SAE_CARRYING, false);
    take(BOB, SMALL);
    expect_only(VIOLATION_TWO_CARRIERS);
}

TEST(one_player_with_two_eggs_is_caught) {
    enter_room();
    take(ANN, SMALL);
    egg(BIG, NEST_EGG_TAKEN, NEST_EGG_CARRIED, ANN);
    expect_only(VIOLATION_TWO_EGGS);
}

TEST(a_reused_egg_id_is_caught) {
    enter_room();
    take(ANN, SMALL);
    deliver(ANN, SMALL);
    egg(SMALL, NEST_EGG_STOCKED, NEST_EGG_IN_NEST, 0);
    expect_only(VIOLATION_EGG_ID_REUSED);
}

static const struct {
    uint32_t id, change, state, holder;
} impossible_from_the_ground[] = {
    {1, NEST_EGG_DELIVERED, NEST_EGG_GONE, ANN}, {1, NEST_EGG_FELL, NEST_EGG_DROPPED, ANN},
    {7, NEST_EGG_STOCKED, NEST_EGG_IN_NEST, 0},  {7, NEST_EGG_RETURNED, NEST_EGG_IN_NEST, 0},
    {1, NEST_EGG_RETURNED, NEST_EGG_GONE, 0},    {1, NEST_EGG_GRABBED, NEST_EGG_HAULED, BOB},
};

TEST_EACH(an_impossible_egg_transition_is_caught, COUNT_OF(impossible_from_the_ground)) {
    enter_room();
    take(ANN, SMALL);
    egg(SMALL, NEST_EGG_FELL, NEST_EGG_DROPPED, ANN);
    attribute(ANN, NEST_SAE_CARRYING, false);
    egg_ids[SMALL] = impossible_from_the_ground[row].id;
    egg(SMALL, impossible_from_the_ground[row].change, impossible_from_the_ground[row].state,
        impossible_from_the_ground[row].holder);
    expect_only(VIOLATION_EGG_TRANSITION);
}

TEST(a_repeated_attribute_is_caught) {
    enter_room();
    attribute(ANN, NEST_SAE_KNOCKED_UNTIL, 5000);
    attribute(ANN, NEST_SAE_KNOCKED_UNTIL, 5000);
    expect_only(VIOLATION_ATTRIBUTE_REPEATED);
}

TEST_EACH(an_attribute_at_odds_with_the_room_is_caught_once, 3) {
    enter_room();
    if (row == 0)
        egg(SMALL, NEST_EGG_TAKEN, NEST_EGG_CARRIED, ANN);
    else
        attribute(ANN, row == 1 ? NEST_SAE_CARRYING : NEST_SAE_CHASED, true);
    expect_only(VIOLATION_ATTRIBUTE_WRONG);
}

TEST_EACH(a_wrong_roster_is_caught, 3) {
    enter_room();
    take(ANN, SMALL);
    if (row == 0)
        player(ANN, NEST_PLAYER_JOINED);
    else
        player(row == 1 ? ANN : STRANGER, NEST_PLAYER_LEFT);
    expect_only(VIOLATION_ROSTER);
}

TEST(a_chase_for_a_small_egg_is_caught) {
    enter_room();
    take(ANN, SMALL);
    chase(ANN, NEST_CHASE_BEGAN);
    attribute(ANN, NEST_SAE_CHASED, true);
    expect_only(VIOLATION_CHASE);
}

TEST_EACH(a_chase_begun_twice_or_never_is_caught, 2) {
    enter_room();
    if (row == 0)
        steal(ANN);
    chase(ANN, row == 0 ? NEST_CHASE_BEGAN : NEST_CHASE_ESCAPED);
    expect_only(VIOLATION_CHASE);
}

TEST_EACH(a_catch_with_no_egg_no_chase_or_at_home_is_caught, 3) {
    enter_room();
    if (row == 1)
        take(ANN, BIG);
    if (row == 2) {
        steal(ANN);
        see(ANN, -1, 0);
    }
    caught(ANN);
    expect_only(VIOLATION_CATCH);
}

TEST(a_delivery_from_afar_is_caught) {
    enter_room();
    see(ANN, 100, 0);
    take(ANN, SMALL);
    tick += 48;
    deliver(ANN, SMALL);
    expect_only(VIOLATION_DELIVERY);
}

TEST(a_delivery_of_anothers_egg_is_caught) {
    enter_room();
    take(ANN, SMALL);
    egg(SMALL, NEST_EGG_DELIVERED, NEST_EGG_GONE, BOB);
    attribute(ANN, NEST_SAE_CARRYING, false);
    expect_only(VIOLATION_DELIVERY);
}

TEST(bodies_may_go_at_top_speed_and_be_thrown) {
    enter_room();
    feel(50, 0);
    see(BOB, 50, 0);
    see(WOLF, 50, 0);
    tick++;
    feel(51, 0);
    see(BOB, 52, 0);
    see(WOLF, 51.5, 0);
    tick++;
    feel(52.5, tick + 60);
    expect_nothing();
}

TEST_EACH(a_body_that_is_too_fast_is_caught, 2) {
    uint32_t who = row == 0 ? BOB : WOLF;
    enter_room();
    see(who, 50, 0);
    tick += 10;
    see(who, row == 0 ? 71 : 66, 0);
    expect_only(VIOLATION_TOO_FAST);
}

TEST_EACH(a_body_may_catch_up_by_as_much_as_it_can_fall_behind_and_no_more, 2) {
    rules.max_wait_ticks = 10;
    enter_room();
    for (int ticks = 0; ticks <= 10 + row; ticks++, tick++)
        feel(50 + 2 * ticks, 0);
    rules.max_wait_ticks = 0;
    if (row)
        expect_only(VIOLATION_TOO_FAST);
    else
        expect_nothing();
}

static void change_push_speed(double speed) {
    rules.max_push_speed = speed;
    tell((struct nest_event){.kind = NEST_EVENT_RULES});
}

TEST_EACH(a_throw_may_overtake_the_rules_that_allow_it_and_outlast_them, 2) {
    uint32_t who = row == 0 ? BOB : WOLF;
    double usual = rules.max_push_speed;
    enter_room();
    see(who, 50, 0);
    tick++;
    see(who, 55, 0);
    checker_end_update(checker);
    change_push_speed(150);
    change_push_speed(usual);
    tick++;
    see(who, 60, 0);
    expect_nothing();
}

/* A mod's throw that lasts 10 ticks is faster than five times Bob's speed; one of 30 is slower. */
TEST_EACH(a_body_may_go_as_fast_as_a_mod_can_make_it_and_no_faster, 4) {
    bool is_thrown = row & 1, is_too_fast = row & 2;
    has_mods = true;
    rules.knockback_ticks = is_thrown ? 10 : 30;
    enter_room();
    has_mods = false;
    see(BOB, 50, 0);
    tick++;
    see(BOB, 50 + (is_thrown ? 14 : 10) + is_too_fast, 0);
    if (is_too_fast)
        expect_only(VIOLATION_TOO_FAST);
    else
        expect_nothing();
}

TEST(our_own_body_is_held_to_its_own_speed) {
    enter_room();
    feel(50, 0);
    tick++;
    feel(51.01, 0);
    expect_only(VIOLATION_TOO_FAST);
}

TEST_EACH(a_respawn_explains_a_teleport_whichever_is_heard_of_first, 2) {
    enter_room();
    see(BOB, 400, 0);
    tick++;
    if (row == 0)
        player(BOB, NEST_PLAYER_RESPAWNED);
    see(BOB, -20, 0);
    checker_end_update(checker);
    if (row == 1)
        player(BOB, NEST_PLAYER_RESPAWNED);
    expect_nothing();
}

TEST_EACH(a_body_in_a_wall_or_off_the_map_is_caught_once, 2) {
    double z = row == 0 ? 15 : 55;
    enter_room();
    see(BOB, 205, z);
    tick++;
    see(BOB, 206, z);
    expect_only(VIOLATION_IN_WALL);
}

TEST(a_body_may_touch_a_wall_and_a_guardian_the_line) {
    enter_room();
    see(BOB, 199, 15);
    see(WOLF, 0, 0);
    expect_nothing();
}

TEST(a_guardian_in_the_safe_zone_is_caught) {
    enter_room();
    see(WOLF, -0.5, 0);
    expect_only(VIOLATION_GUARDIAN_IN_SAFE_ZONE);
}

TEST_EACH(a_creature_may_catch_a_carrier_but_not_the_empty_handed, 2) {
    enter_room();
    take(ANN, SMALL);
    tell((struct nest_event){.kind = NEST_EVENT_CATCH, .entity = row ? BOB : ANN, .other = IMP});
    if (row)
        expect_only(VIOLATION_CATCH);
    else
        expect_nothing();
}

TEST(a_catch_by_neither_guardian_nor_creature_is_caught) {
    enter_room();
    take(ANN, SMALL);
    tell((struct nest_event){.kind = NEST_EVENT_CATCH, .entity = ANN, .other = STRANGER});
    expect_only(VIOLATION_CATCH);
}

TEST(a_creature_may_lunge_and_may_leap_when_it_could_have_hidden) {
    enter_room();
    see(IMP, 160, 0);
    tick++;
    checker_see_body(checker, &(struct nest_body){.entity = IMP,
                                                  .tick = tick,
                                                  .activity = NEST_CREATURE_HIDDEN,
                                                  .position = {163, 0}});
    tick++;
    see(IMP, 190, 0);
    tick += 2;
    see(IMP, 250, 0);
    expect_nothing();
}

TEST(a_creature_that_leaps_in_plain_sight_is_caught) {
    enter_room();
    see(IMP, 160, 0);
    tick++;
    see(IMP, 163.5, 0);
    expect_only(VIOLATION_TOO_FAST);
}

TEST(a_creature_that_leaves_its_biome_is_caught_once) {
    enter_room();
    for (int x = 299; x < 304; x++, tick++)
        see(IMP, x, 0);
    expect_only(VIOLATION_CREATURE_STRAYED);
}

TEST(a_special_event_may_reroll_an_egg_in_its_nest) {
    enter_room();
    tell((struct nest_event){.kind = NEST_EVENT_SPECIAL, .change = 1});
    egg_ids[SMALL] = 3;
    egg(SMALL, NEST_EGG_STOCKED, NEST_EGG_IN_NEST, 0);
    expect_nothing();
}

TEST(a_hold_may_end_after_later_actions_are_answered) {
    enter_room();
    result(1, true);
    result(2, true);
    result(1, false);
    expect_nothing();
}

TEST_EACH(results_and_updates_out_of_order_are_caught, 4) {
    enter_room();
    result(2, true);
    attribute(ANN, NEST_SAE_KNOCKED_UNTIL, 1);
    tick -= row >= 2;
    if (row == 3)
        attribute(ANN, NEST_SAE_KNOCKED_UNTIL, 2);
    else
        result(row == 0 ? 1 : 3, row != 1);
    expect_only(VIOLATION_ORDER);
}

TEST(what_a_whole_room_sees_is_described_once) {
    char *text;
    size_t size;
    violations.log = open_memstream(&text, &size);
    for (int witness = 0; witness < 3; witness++) {
        enter_room();
        see(WOLF, -5, 0);
        expect_only(VIOLATION_GUARDIAN_IN_SAFE_ZONE);
    }
    fclose(violations.log);
    ck_assert_str_eq(text, "violation: room den, tick 101: guardian 1 is in the safe zone\n");
    free(text);
}
