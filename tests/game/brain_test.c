/* B1 to B5: the nodes of a behaviour tree, and pausing. Nodes are counted parents first. */
#include "tests/game/support/habitat.h"

#define COUNT_IN(key) "{ node = 'action'; do = ('add', '" key "', 1); }"
#define WHILE_SET(key, child)                                                                      \
    "{ node = 'while'; when = ('equals', '" key "', 1); child = " child "; }"
#define STAND "{ node = 'stand_still'; }"

enum { A, B, C }; /* blackboard keys */

static struct creature *creature;

static void open_with_tree(const char *tree) {
    char fields[1024];
    snprintf(fields, sizeof fields, "blackboard = { a = 0; b = 0; c = 0; }; tree = %s;", tree);
    creature = open_with_species(fields);
}

/* Ends on the tick of the brain's first visit. */
static struct player *wake_with_tree(const char *tree) {
    open_with_tree(tree);
    struct player *player = bystander();
    advance_to_next_think();
    return player;
}

#define assert_node(index, expected) ck_assert_int_eq(creature->brain.nodes[index].status, expected)
#define assert_key(key, expected) ck_assert_double_eq(creature->variables[key], expected)

TEST(b1_each_node_of_a_configured_tree_reports_one_of_four_statuses) {
    wake_with_tree("{ node = 'priority'; children = (" WHILE_SET(
        "a", STAND) ","
                    "{ node = 'sequence'; children = (" COUNT_IN("b") "," STAND "); }); }");
    assert_node(1, NODE_FAILED);
    assert_node(2, NODE_READY);
    assert_node(4, NODE_SUCCESS);
    assert_node(5, NODE_RUNNING);
    assert_node(0, NODE_RUNNING);
}

TEST(b2_a_priority_weighs_its_children_each_period_and_resets_those_after_the_winner) {
    wake_with_tree(
        "{ node = 'priority'; children = (" WHILE_SET("a", STAND) ", { node = 'wander'; }); }");
    creature->variables[A] = 1;
    advance(THINK_TICKS - 1);
    assert_node(2, NODE_READY);
    assert_node(3, NODE_RUNNING);
    advance(1);
    assert_node(2, NODE_RUNNING);
    assert_node(3, NODE_READY);
}

TEST(b2_between_evaluations_only_the_running_child_is_visited) {
    wake_with_tree(
        "{ node = 'priority'; period = 1; children = ("
        "{ node = 'sequence'; children = (" COUNT_IN("a") "," WHILE_SET(
            "c", STAND) "); },"
                        "{ node = 'wander'; wait = 0; wait_spread = 0; walk = 100; }); }");
    advance_to(SECOND);
    assert_key(A, 2);
    ck_assert_double_gt(next_stride(creature), 0);
    advance_to(4 * SECOND - 1);
    assert_key(A, 4);
}

TEST(b2_a_child_that_succeeds_wins_and_with_no_winner_the_priority_fails) {
    wake_with_tree("{ node = 'priority'; children = (" WHILE_SET("a", COUNT_IN("c")) "," WHILE_SET(
        "b", STAND) "); }");
    assert_node(0, NODE_FAILED);
    creature->variables[A] = creature->variables[B] = 1;
    advance_to_next_think();
    assert_node(0, NODE_SUCCESS);
    assert_node(4, NODE_READY);
    assert_key(C, 1);
}

TEST(b2_a_while_checks_before_every_visit) {
    wake_with_tree("{ node = 'while'; when = ('less_than', 'a', 4); child = " COUNT_IN("a") "; }");
    advance(SECOND);
    assert_key(A, 4);
    assert_node(0, NODE_FAILED);
    assert_node(1, NODE_READY);
}

TEST(b2_a_sequence_waits_for_each_child_in_turn_and_stops_at_a_failure) {
    wake_with_tree("{ node = 'sequence'; children = (" COUNT_IN(
        "a") ","
             "{ node = 'leash'; home = [305, 0]; max_distance = 1; return_distance = 0; run = "
             "true; },"
             "{ node = 'action'; do = ('set', 'b', 'a'); }); }");
    advance(4);
    assert_node(0, NODE_RUNNING);
    assert_key(B, 0);
    advance(1);
    assert_node(0, NODE_SUCCESS);
    assert_key(B, 1);
    advance(1);
    assert_node(0, NODE_FAILED);
    assert_key(A, 2);
    assert_key(B, 1);
}

TEST(b3_a_chase_fails_with_no_target_and_after_its_time_limit) {
    struct player *player = wake_with_tree("{ node = 'chase_and_attack'; seconds = 2; }");
    assert_node(0, NODE_FAILED);
    place(player, DEN_X, 5);
    advance_to_next_think();
    advance(2 * SECOND - 1);
    assert_node(0, NODE_RUNNING);
    advance(1);
    assert_node(0, NODE_FAILED);
}

TEST(b3_an_attack_restarts_the_time_limit) {
    open_with_tree("{ node = 'chase_and_attack'; target = 'nearest_player'; seconds = 2; }");
    carrier_at(DEN_X + 33, 0);
    advance_to_next_think();
    advance(SECOND - 1);
    ck_assert_uint_eq(times_heard(EVENT_CATCH), 1);
    for (int i = 0; i < 2 * SECOND - 1; i++) {
        advance(1);
        assert_node(0, NODE_RUNNING);
    }
    advance(1);
    assert_node(0, NODE_FAILED);
}

TEST(b3_wander_waits_then_walks_for_a_least_time_and_a_random_part_of_a_spread) {
    wake_with_tree(
        "{ node = 'wander'; wait = 1; wait_spread = 0.5; walk = 0.2; walk_spread = 0.2; }");
    struct span waits = {HUGE_VAL, 0}, walks = waits;
    for (int i = 0; i < 60; i++) {
        struct vec2 rest = creature->body.position;
        double ticks = advance_until_activity(creature, CREATURE_WALKING, 2 * SECOND);
        waits = (struct span){fmin(waits.least, ticks), fmax(waits.most, ticks)};
        require(studs_from(creature, rest.x, rest.z) < 0.3);
        ticks = advance_until_activity(creature, CREATURE_IDLE, SECOND);
        walks = (struct span){fmin(walks.least, ticks), fmax(walks.most, ticks)};
        require(studs_from(creature, rest.x, rest.z) > 0);
        assert_node(0, NODE_RUNNING);
    }
    ck_assert(waits.least >= 30 && waits.least <= 33 && waits.most >= 42 && waits.most <= 45);
    ck_assert(walks.least >= 6 && walks.least <= 8 && walks.most >= 11 && walks.most <= 12);
}

TEST(b3_face_entity_stands_and_turns_with_its_target_while_its_keep_test_holds) {
    struct player *player = wake_with_tree(
        "{ node = 'face_entity'; target = 'nearest_player'; when = ('equals', 'a', 0); }");
    assert_at(vec2_unit(creature->facing, creature->facing), 0, 1);
    place(player, DEN_X + 20, 0);
    advance(1);
    assert_at(vec2_unit(creature->facing, creature->facing), 1, 0);
    assert_at(creature->body.position, DEN_X, 0);
    creature->variables[A] = 1;
    advance(1);
    assert_node(0, NODE_FAILED);
}

TEST(b3_stand_still_stays_put) {
    wake_with_tree(STAND);
    advance(10 * SECOND);
    assert_activity(creature, CREATURE_STILL);
    assert_at(creature->body.position, DEN_X, 0);
}

/* However long its stride, it does not run through the band and out of the other side. */
TEST_EACH(b3_follow_keeps_between_its_two_distances, 2) {
    open_with_tree(
        "{ node = 'follow'; target = 'nearest_player'; min_distance = 8; max_distance = 10; }");
    world->species[0].run_speed = row ? 7 * SECOND : SECOND;
    struct player *player = join_at(DEN_X + 40, 0);
    for (int i = 0; i < 2 * SECOND; i++) {
        advance(1);
        require(studs_from(creature, DEN_X + 40, 0) >= 8);
    }
    ck_assert_double_le(studs_from(creature, DEN_X + 40, 0), 10);

    double x = creature->body.position.x;
    place(player, x + 1, 0);
    advance(SECOND);
    ck_assert_double_eq_tol(studs_from(creature, x + 1, 0), 9, 1 + HAIR);
    ck_assert_double_eq(next_stride(creature), 0);
}

TEST(b3_follow_goes_round_a_wall) {
    open_with_tree(
        "{ node = 'follow'; target = 'nearest_player'; min_distance = 4; max_distance = 6; }");
    add_wall(DEN_X + 10, -20, DEN_X + 28, 20);
    join_at(DEN_X + 30, 0);
    advance(4 * SECOND);
    ck_assert_double_eq_tol(studs_from(creature, DEN_X + 30, 0), 5, 1);
}

/* Each is 8 at most, 4 to return, and runs: as constants, and as read from the creature. */
static const char *const leashes[] = {
    "{ node = 'leash'; home = [300, 0]; max_distance = 8; return_distance = 4; run = true; }",
    "{ node = 'leash'; home = 'spawn'; max_distance = 'a'; return_distance = 'b'; run = 'spawn'; }",
};

static void wake_on_leash(int row) {
    open_with_tree(leashes[row]);
    creature->variables[A] = 8;
    creature->variables[B] = 4;
    assert_node(0, NODE_READY);
    bystander();
    advance_to_next_think();
}

TEST_EACH(b4_a_leash_fails_inside_runs_from_the_maximum_and_succeeds_at_the_return, 2) {
    wake_on_leash(row);
    place_creature(creature, DEN_X + 8 - HAIR, 0);
    ck_assert_double_eq(next_stride(creature), 0);
    assert_node(0, NODE_FAILED);

    place_creature(creature, DEN_X + 8, 0);
    advance(4);
    assert_node(0, NODE_RUNNING);
    assert_at(creature->body.position, DEN_X + 4, 0);
    ck_assert_double_eq(next_stride(creature), 0);
    assert_node(0, NODE_SUCCESS);
    advance(1);
    assert_node(0, NODE_FAILED);
}

TEST_EACH(b4_a_hair_outside_the_return_distance_it_is_still_running, 2) {
    wake_on_leash(row);
    place_creature(creature, DEN_X + 8 + HAIR, 0);
    advance(5);
    assert_node(0, NODE_RUNNING);
}

TEST(b4_distances_are_read_at_every_visit) {
    wake_on_leash(1);
    place_creature(creature, DEN_X + 7, 0);
    creature->variables[A] = 7;
    advance(1);
    assert_node(0, NODE_RUNNING);
    creature->variables[B] = 6;
    advance(1);
    assert_node(0, NODE_SUCCESS);
}

TEST(b4_home_and_gait_are_read_at_every_visit_and_with_no_home_it_fails) {
    open_with_tree("{ node = 'leash'; home = 'nearest_carrier'; max_distance = 20;"
                   "  return_distance = 2; run = 'target'; }");
    struct player *other = bystander();
    advance_to_next_think();
    assert_node(0, NODE_FAILED);

    struct player *carrier = carrier_at(DEN_X + 40, 0);
    place_creature(creature, DEN_X, 0);
    advance(4);
    assert_at(creature->body.position, DEN_X + 1, 0);
    place(carrier, DEN_X - 40, 0);
    advance(4);
    assert_at(creature->body.position, DEN_X, 0);
    place(other, DEN_X, 4);
    advance_to_next_think();
    ck_assert_double_eq(next_stride(creature), 1);

    act(carrier, ACTION_DROP_EGG);
    assert_node(0, NODE_FAILED);
    ck_assert_double_eq(next_stride(creature), 0);
}

TEST(b4_a_leash_walks_unless_told_to_run_and_lets_lower_branches_run_when_slack) {
    wake_with_tree("{ node = 'priority'; children = ("
                   "{ node = 'leash'; max_distance = 8; return_distance = 4; }," STAND "); }");
    assert_activity(creature, CREATURE_STILL);
    place_creature(creature, DEN_X + 9, 0);
    advance_to_next_think();
    ck_assert_double_eq(next_stride(creature), 0.25);
    advance_until_activity(creature, CREATURE_STILL, SECOND);
    assert_at(creature->body.position, DEN_X + 4, 0);
}

TEST_EACH(b4_a_creature_whose_target_or_home_vanishes_carries_on, 8) {
    static const char *const nodes[] = {
        "node = 'chase_and_attack'; target = 'nearest_carrier'; seconds = 9;",
        "node = 'face_entity'; target = 'nearest_carrier';",
        "node = 'follow'; target = 'nearest_carrier'; min_distance = 1; max_distance = 2;",
        "node = 'leash'; home = 'nearest_carrier'; max_distance = 2; return_distance = 1;",
    };
    char tree[256];
    snprintf(tree, sizeof tree, "{ node = 'priority'; children = ({ %s }, " STAND "); }",
             nodes[row / 2]);
    wake_with_tree(tree);
    struct player *carrier = carrier_at(DEN_X + 40, 0);
    advance_to_next_think();
    assert_node(1, NODE_RUNNING);
    order(carrier, (struct command){.kind = row % 2 ? COMMAND_LEAVE : COMMAND_KILL});
    ck_assert_double_eq(next_stride(creature), 0);
    advance_to_next_think();
    assert_activity(creature, CREATURE_STILL);
}

TEST(b5_a_brain_wakes_within_64_and_pauses_beyond_77) {
    open_with_tree(COUNT_IN("a"));
    struct player *player = join_at(DEN_X, 64 + HAIR);
    advance(SECOND);
    assert_key(A, 0);
    place(player, DEN_X, 64);
    advance_to_next_think();
    assert_key(A, 1);

    place(player, DEN_X, 77);
    advance(THINK_TICKS);
    assert_key(A, 1 + THINK_TICKS);
    place(player, DEN_X, 77 + HAIR);
    advance(THINK_TICKS);
    place(player, DEN_X, 70);
    advance(SECOND);
    assert_key(A, 2 * THINK_TICKS);
    ck_assert_uint_eq(room.awake_count, 0);
}

TEST(b5_a_brain_starts_afresh_where_it_paused_and_the_dead_keep_none_awake) {
    struct player *player =
        wake_with_tree("{ node = 'sequence'; children = (" COUNT_IN("a") "," STAND "); }");
    place_creature(creature, 399, 0);
    place(player, 450, 0);
    advance(SECOND);
    assert_key(A, 1);
    act(player, ACTION_RESET);
    advance_to_next_think();
    assert_node(2, NODE_READY);

    join_at(460, 0);
    advance_to_next_think();
    assert_key(A, 2);
}

TEST(b3_at_least_holds_at_the_limit) {
    wake_with_tree("{ node = 'while'; when = ('at_least', 3, 'a'); child = " COUNT_IN("a") "; }");
    advance(SECOND);
    assert_key(A, 4);
}

TEST(b7_a_tree_can_ask_whether_it_wears_a_shell) {
    open_with_tree("{ node = 'priority'; period = 0; children = ("
                   "{ node = 'while'; when = 'possessing'; child = " STAND "; },"
                   "{ node = 'action'; do = ('possess'); }); }");
    add_chassis(DEN_X, 1);
    bystander();
    advance_to_next_think();
    assert_node(1, NODE_FAILED);
    advance(1);
    assert_node(1, NODE_RUNNING);
}
