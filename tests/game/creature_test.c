/* B11, the statue, and what holds for every creature: whom it harms, and what stops it. */
#include <string.h>

#include "tests/game/support/habitat.h"

static const char *const kinds[] = {"statue", "gestalt_guard"};

TEST_EACH(a_creatures_hit_is_a_catch, COUNT_OF(kinds)) {
    struct creature *creature = open_with_builtin(kinds[row]);
    struct player *carrier = carrier_at(DEN_X + 15, 0);
    advance(2 * SECOND);
    ck_assert_uint_eq(times_heard(EVENT_CATCH), 1);
    ck_assert_uint_eq(last_heard(EVENT_CATCH)->other, creature->id);
    ck_assert_int_eq(small_egg->state, EGG_NEST);
    ck_assert_int_gt(announced(carrier, ATTRIBUTE_KNOCKED_UNTIL), 0);
    assert_at(carrier->body.position, DEN_X + 15 + 26, 0);
}

TEST_EACH(b12_it_runs_at_a_carrier_for_the_whole_warning_before_it_attacks, COUNT_OF(kinds)) {
    struct creature *creature = open_with_builtin(kinds[row]);
    settings.creatures.warning_seconds = 1;
    carrier_at(DEN_X + 5, 0);
    advance_until_activity(creature, CREATURE_RUNNING, THINK_TICKS);
    advance(SECOND - 1);
    assert_activity(creature, CREATURE_RUNNING);
    ck_assert_uint_eq(times_heard(EVENT_CATCH), 0);
    advance(1);
    ck_assert_uint_eq(times_heard(EVENT_CATCH), 1);
}

TEST(a_victim_who_keeps_the_egg_is_spared_for_twice_the_stun) {
    open_with_species(
        "tree = { node = 'chase_and_attack'; target = 'nearest_carrier'; seconds = 99; };");
    settings.guardian.drop_egg_on_catch = false;
    carrier_at(DEN_X + 2, 0);
    advance_to_next_think();
    advance(6 * SECOND - 1);
    ck_assert_uint_eq(times_heard(EVENT_CATCH), 1);
    advance(1);
    ck_assert_uint_eq(times_heard(EVENT_CATCH), 2);
}

TEST_EACH(empty_hands_are_not_harmed_even_by_a_tree_that_attacks_them, 2) {
    struct creature *creature = open_with_species(
        "tree = { node = 'chase_and_attack'; target = 'nearest_player'; seconds = 99; };");
    world->species[0].lunge.seconds = row ? 0.3 : 0;
    join_at(DEN_X + 8, 0);
    advance(5 * SECOND);
    assert_at(creature->body.position, DEN_X + 8, 0);
    ck_assert_uint_eq(times_heard(EVENT_CATCH), 0);
}

TEST(a_carrier_who_drops_the_egg_during_a_lunge_is_not_harmed) {
    struct creature *guard = open_with_builtin("gestalt_guard");
    struct player *carrier = carrier_at(DEN_X + 10, 0);
    advance_until_activity(guard, CREATURE_JUMPING, THINK_TICKS);
    act(carrier, ACTION_DROP_EGG);
    advance(SECOND);
    ck_assert_uint_eq(times_heard(EVENT_CATCH), 0);
}

TEST(a_guard_whose_victim_leaves_during_a_lunge_spares_their_successor) {
    struct creature *guard = open_with_builtin("gestalt_guard");
    bystander();
    struct player *carrier = carrier_at(DEN_X + 10, 0);
    advance_until_activity(guard, CREATURE_JUMPING, THINK_TICKS);
    leave(carrier);
    ck_assert_ptr_eq(join_at(DEN_X + 10, 0), carrier);
    advance_until_activity(guard, CREATURE_WALKING, 8 * SECOND);
    ck_assert_uint_eq(times_heard(EVENT_CATCH), 0);
}

TEST_EACH(no_creature_hits_through_a_wall, COUNT_OF(kinds)) {
    open_with_builtin(kinds[row]);
    add_wall(DEN_X + 1, -100, DEN_X + 1.5, 100);
    carrier_at(DEN_X + 2.5, 0);
    advance(3 * SECOND);
    ck_assert_uint_eq(times_heard(EVENT_CATCH), 0);
}

TEST_EACH(a_creature_stops_at_the_edge_of_its_biome, 2 * COUNT_OF(kinds)) {
    bool is_west = row % 2;
    open_room();
    struct creature *creature = add_builtin(kinds[row / 2], is_west ? 5 : 395, 0);
    struct player *carrier = carrier_at(is_west ? -1 : 405, 0);
    settings.eggs.delivery_rate = 0.1;
    advance(SECOND);
    ck_assert_double_lt(studs_from(creature, is_west ? 0 : 400, 0), 0.2);
    ck_assert(carrier->carrying);
}

TEST_EACH(a_bat_throws_and_stuns_a_creature_once, COUNT_OF(kinds)) {
    struct creature *creature = open_with_builtin(kinds[row]);
    struct player *carrier = carrier_at(DEN_X + 13, 0);
    look(carrier, -1, 0);
    advance_to_next_think();
    ck_assert_int_eq(act(carrier, ACTION_BAT), OUTCOME_DONE);
    uint32_t struck = room.tick;
    advance(2 * SECOND);
    assert_at(creature->body.position, DEN_X + 1 - 45, 0);

    place(carrier, DEN_X - 32, 0);
    ck_assert_int_eq(act(carrier, ACTION_BAT), OUTCOME_MISSED);
    advance_to(struck + 3 * SECOND - 1);
    assert_at(creature->body.position, DEN_X + 1 - 45, 0);
    ck_assert_double_gt(next_stride(creature), 0);
}

TEST(a_bat_misses_a_hidden_creature) {
    struct creature *guard = open_with_builtin("gestalt_guard");
    struct player *visitor = join_at(DEN_X - 1, 0);
    advance_until_activity(guard, CREATURE_HIDDEN, THINK_TICKS);
    ck_assert_int_eq(act(visitor, ACTION_BAT), OUTCOME_MISSED);
}

/* The guard meets it in mid-lunge. */
TEST_EACH(a_trap_holds_a_creature_for_seven_seconds, COUNT_OF(kinds)) {
    struct creature *creature = open_with_builtin(kinds[row]);
    settings.trap.requires_chased = false;
    settings.creatures.wake_radius = 0;
    struct player *carrier = carrier_at(DEN_X + 10, 0);
    ck_assert_int_eq(act(carrier, ACTION_TRAP), OUTCOME_DONE);
    place(carrier, DEN_X + 14, 0);
    advance(SECOND);

    settings.creatures.wake_radius = 64;
    while (room.trap_count > 0 && room.tick < 5 * SECOND)
        advance(1);
    ck_assert_uint_eq(last_heard(EVENT_TRAP)->other, creature->id);
    struct vec2 held_at = creature->body.position;
    advance(7 * SECOND - 1);
    ck_assert(vec2_equal(creature->body.position, held_at) && carrier->carrying);
    ck_assert_double_gt(next_stride(creature), 0);
}

TEST(b11_a_statue_freezes_while_a_friend_looks_and_stalks_when_they_look_away) {
    struct creature *statue = open_with_builtin("statue");
    struct player *friend = bystander();
    look(friend, 0, -1); /* their head still points along the corridor */
    struct player *carrier = carrier_at(DEN_X + 15, 0);
    advance(5 * SECOND);
    assert_activity(statue, CREATURE_STILL);
    assert_at(statue->body.position, DEN_X, 0);

    look(friend, 0, 1);
    advance_to_next_think();
    ck_assert_double_eq(next_stride(statue), 1);
    look(friend, 0, -1);
    advance_to_next_think();
    ck_assert_double_eq(next_stride(statue), 0);
    ck_assert(carrier->carrying);
}

TEST(b11_a_carriers_own_look_does_not_freeze_it) {
    open_with_builtin("statue");
    struct player *carrier = carrier_at(DEN_X + 15, 0);
    look(carrier, -1, 0);
    advance(SECOND);
    ck_assert(!carrier->carrying);
}

TEST(b11_a_statue_takes_no_notice_of_empty_hands) {
    struct creature *statue = open_with_builtin("statue");
    join_at(DEN_X + 4, 0);
    advance(2 * SECOND);
    assert_at(statue->body.position, DEN_X, 0);
}

TEST(b11_a_statue_turns_back_at_the_end_of_its_leash_and_returns_to_its_plinth) {
    struct creature *statue = open_with_builtin("statue");
    settings.creatures.sleep_radius = 1000;
    const struct node *leash = world->species[0].tree.nodes;
    while (leash->kind != NODE_LEASH)
        leash++;
    struct player *carrier = carrier_at(DEN_X - 10, 0);
    advance_to_next_think();
    walk(carrier, -1, 0);

    double furthest = 0;
    for (int i = 0; i < 8 * SECOND; i++) {
        advance(1);
        furthest = fmax(furthest, studs_from(statue, DEN_X, 0));
    }
    ck_assert_double_eq_tol(furthest, leash->arguments[LEASH_MAX].number, THINK_TICKS);
    ck_assert_double_lt(studs_from(statue, DEN_X, 0), 1);
}

TEST_EACH(b11_the_built_in_world_has_both_kinds_in_its_later_biomes, COUNT_OF(kinds)) {
    const struct world *built_in = load_with("")->world;
    uint32_t count = 0;
    for (uint32_t i = 0; i < built_in->creature_count; i++) {
        const struct creature_spec *spec = &built_in->creatures[i];
        ck_assert_uint_gt(spec->biome, 0);
        count += spec->biome >= 5 && strcmp(built_in->species[spec->species].id, kinds[row]) == 0;
    }
    ck_assert_uint_gt(count, 0);
}
