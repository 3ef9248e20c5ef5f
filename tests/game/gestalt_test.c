/* B6 and B7: the gestalt guard, run by its built-in tree. */
#include "tests/game/support/habitat.h"

static struct creature *guard;

static void open_with_guard(void) {
    guard = open_with_builtin("gestalt_guard");
}

static void disarm(void) {
    world->species[0].lunge.range = world->species[0].run_speed = 0;
}

/* Each row adds the reason for one more priority, on top of all those below it. */
TEST_EACH(b6_each_priority_pre_empts_the_next, 5) {
    enum { WANDER, FACE, POSSESS, RELOCATE, ATTACK };
    open_with_guard();
    add_chassis(DEN_X, -80);
    disarm();
    struct player *carrier = carrier_at(DEN_X + 50, 0);
    struct player *visitor = bystander();
    advance_until_activity(guard, CREATURE_WALKING, 7 * SECOND);
    place_creature(guard, DEN_X, 0);

    if (row >= FACE)
        place(visitor, DEN_X, 5);
    advance_to_next_think();
    assert_activity(guard, row >= FACE ? CREATURE_FACING : CREATURE_WALKING);
    if (row < POSSESS)
        return;
    room.chassis[0].position = (struct vec2){DEN_X, -6};
    advance_to_next_think();
    assert_activity(guard, CREATURE_RUNNING);
    assert_at(guard->intent.goal, DEN_X, -6);
    if (row < RELOCATE)
        return;

    place(visitor, DEN_X, 1);
    if (row == ATTACK)
        place(carrier, DEN_X + 15, 0);
    advance_to_next_think();
    assert_activity(guard, row == ATTACK ? CREATURE_RUNNING : CREATURE_HIDDEN);
    ck_assert_uint_eq(guard->intent.victim, row == ATTACK ? carrier->id : 0);
}

TEST(b6_while_it_jumps_no_priority_runs_and_a_sidestep_beats_it) {
    open_with_guard();
    add_chassis(DEN_X, -80);
    struct player *visitor = bystander();
    struct player *carrier = carrier_at(DEN_X + 9, 0);
    advance_until_activity(guard, CREATURE_JUMPING, THINK_TICKS);
    place(carrier, DEN_X, -50);
    room.chassis[0].position = (struct vec2){DEN_X + 9, 1};

    for (int tick = 1; tick < 9; tick++) {
        place(visitor, guard->body.position.x, 1);
        ck_assert_double_eq(next_stride(guard), 2);
        for (uint32_t i = 1; i < world->species[0].tree.node_count; i++)
            ck_assert_int_eq(guard->brain.nodes[i].status, NODE_READY);
    }
    assert_at(guard->body.position, DEN_X + 18, 0);
    ck_assert(!guard->is_possessing && times_heard(EVENT_CATCH) == 0);
    place(visitor, DEN_X + 18, 1);
    advance_until_activity(guard, CREATURE_HIDDEN, THINK_TICKS);
}

TEST(b6_a_chase_without_an_attack_lasts_five_seconds) {
    open_with_guard();
    disarm();
    carrier_at(DEN_X + 15, 0);
    advance_to_next_think();
    advance(5 * SECOND - 1);
    assert_activity(guard, CREATURE_RUNNING);
    advance(1);
    assert_activity(guard, CREATURE_IDLE);
}

TEST_EACH(b6_it_relocates_for_a_living_player_nearer_than_three, 3) {
    enum { NEARER, AT_THREE, DEAD };
    open_with_guard();
    bystander();
    struct player *visitor = join_at(DEN_X, row == AT_THREE ? 3 : 3 - HAIR);
    if (row == DEAD)
        order(visitor, (struct command){.kind = COMMAND_KILL});
    advance_to_next_think();
    ck_assert_int_eq(creature_activity(guard) == CREATURE_HIDDEN, row == NEARER);
}

TEST(b6_it_faces_only_a_target_that_is_still_within_the_watching_range) {
    open_with_guard();
    struct player *visitor = join_at(DEN_X, 6);
    advance_to_next_think();
    assert_activity(guard, CREATURE_FACING);
    assert_at(vec2_unit(guard->facing, guard->facing), 0, 1);

    walk(visitor, 0, 1);
    advance(THINK_TICKS);
    ck_assert_uint_eq(guard->level, 2);
    assert_activity(guard, CREATURE_IDLE);
}

TEST(b6_it_wanders_for_two_to_four_seconds_after_waits_of_three_to_six) {
    open_with_guard();
    bystander();
    advance_to_next_think();
    for (int i = 0; i < 20; i++) {
        ck_assert_uint_ge(advance_until_activity(guard, CREATURE_WALKING, 6 * SECOND), 3 * SECOND);
        ck_assert_uint_ge(advance_until_activity(guard, CREATURE_IDLE, 4 * SECOND), 2 * SECOND);
    }
}

TEST(b6_waking_somewhere_else_does_not_overwrite_its_spawn_point) {
    open_with_guard();
    struct player *visitor = bystander();
    advance_to_next_think();
    place_creature(guard, DEN_X + 90, 0);
    advance_to_next_think();
    ck_assert(!guard->is_awake);

    place(visitor, DEN_X + 45, 40);
    advance(60 * SECOND);
    ck_assert_double_lt(studs_from(guard, DEN_X, 0), 30);
}

TEST_EACH(b7_its_level_goes_by_who_is_how_near_times_its_scale, 14) {
    static const struct {
        bool carries;
        double studs;
        uint32_t level;
    } cases[] = {{true, 18, 3}, {true, 18 + HAIR, 1}, {true, 5, 3}, {false, 18, 1},
                 {false, 6, 2}, {false, 6 + HAIR, 1}, {false, 4, 2}};
    double scale = 1 + row % 2;
    open_with_guard();
    world->creatures[0].scale = scale;
    double z = cases[row / 2].studs * scale;
    struct player *player = cases[row / 2].carries ? carrier_at(DEN_X, z) : join_at(DEN_X, z);
    advance_to_next_think();
    ck_assert_uint_eq(guard->level, cases[row / 2].level);
    ck_assert_uint_eq(guard->target, cases[row / 2].level > 1 ? player->id : 0);
}

/* Both ends of the 15 studs between two looks are out of range. */
TEST_EACH(b7_its_level_goes_by_the_whole_path_of_a_runner, 2) {
    open_with_guard();
    struct player *runner = row ? carrier_at(DEN_X, 50) : join_at(DEN_X, 50);
    set_speed(runner, 150);
    advance_to_next_think();
    place(runner, DEN_X - 7.5, row ? 17.5 : 5);
    walk(runner, 1, 0);
    advance(THINK_TICKS - 1);
    ck_assert_uint_eq(guard->level, 1);
    advance(1);
    ck_assert_uint_eq(guard->level, row ? 3 : 2);
}

/* Startles it, steps well back, and returns how long it was hidden. */
static uint32_t startle(struct player *visitor, double x) {
    place_creature(guard, x, 0);
    place(visitor, x, 1);
    advance_until_activity(guard, CREATURE_HIDDEN, 2 * THINK_TICKS);
    place(visitor, x, 50);
    uint32_t began = room.tick;
    while (creature_activity(guard) == CREATURE_HIDDEN)
        advance(1);
    return room.tick - began;
}

/* The rooms are square, and so small that even their corners fall short of the ring before. */
TEST_EACH(b7_it_hides_a_moment_and_turns_up_in_the_first_ring_with_room, 4) {
    static const struct {
        double half_width;
        struct span ring;
    } cases[] = {{20, {10, 13}}, {7, {6, 9}}, {4.2, {3, 6}}, {2, {0, 0}}};
    open_with_guard();
    double inner = cases[row].half_width + 1;
    add_wall(DEN_X - 30, -30, DEN_X - inner, 30);
    add_wall(DEN_X + inner, -30, DEN_X + 30, 30);
    add_wall(DEN_X - 30, -30, DEN_X + 30, -inner);
    add_wall(DEN_X - 30, inner, DEN_X + 30, 30);
    struct player *visitor = bystander();
    advance_to_next_think();

    int in_ring = 0;
    for (int i = 0; i < 30; i++) {
        uint32_t ticks = startle(visitor, DEN_X);
        require(ticks >= 8 && ticks <= 23);
        double studs = studs_from(guard, DEN_X, 0);
        require(studs <= cases[row].ring.most + HAIR);
        in_ring += studs >= cases[row].ring.least - HAIR;
    }
    ck_assert_int_ge(in_ring, row == 0 ? 30 : 27); /* it samples a ring, and may miss a sliver */
}

TEST(b7_it_turns_up_inside_its_biome_and_clear_of_players_and_hazards) {
    open_with_guard();
    add_hazard(380, 4, 400, 20);
    struct player *visitor = join_at(DEN_X + 50, 0);
    join_at(387, 0);
    advance_to_next_think();
    for (int i = 0; i < 50; i++) {
        startle(visitor, 398);
        struct vec2 spot = guard->body.position;
        require(spot.x <= 400 && studs_from(guard, 387, 0) > 6);
        require(!box_set_encloses(&world->terrain.deadly, spot));
    }
}

TEST(b7_it_turns_up_nowhere_that_it_could_not_walk_to) {
    open_with_guard();
    add_wall(DEN_X + 2, -100, DEN_X + 3, 100);
    struct player *visitor = bystander();
    advance_to_next_think();
    for (int i = 0; i < 20; i++) {
        startle(visitor, DEN_X);
        require(guard->body.position.x < DEN_X + 2);
    }
}

TEST(b7_of_two_guards_one_gets_the_shell) {
    open_with_guard();
    struct creature *rival = add_builtin("gestalt_guard", DEN_X + 12, 0);
    add_chassis(DEN_X + 6, 0);
    bystander();
    advance(2 * SECOND);
    ck_assert(guard->is_possessing != rival->is_possessing);
    ck_assert_uint_eq(room.chassis[0].wearer, (guard->is_possessing ? guard : rival)->id);
    ck_assert_uint_eq(times_heard(EVENT_CHASSIS), 1);
    assert_activity(guard->is_possessing ? rival : guard, CREATURE_IDLE);
}

TEST(b7_a_guard_wants_no_far_shell_and_no_second_one) {
    open_with_guard();
    add_chassis(DEN_X + 30, 0);
    add_chassis(DEN_X + 33, 0);
    bystander();
    advance(SECOND);
    assert_at(guard->body.position, DEN_X, 0);
    place_creature(guard, DEN_X + 25, 0);
    advance(SECOND);
    ck_assert(room.chassis[0].wearer == guard->id && room.chassis[1].wearer == 0);
}

TEST(b7_a_shell_makes_it_faster_until_a_bat_knocks_it_out) {
    open_with_guard();
    add_chassis(DEN_X, 0);
    bystander();
    struct player *carrier = carrier_at(DEN_X + 18, 0);
    look(carrier, -1, 0);
    advance_to_next_think();
    ck_assert_double_eq(next_stride(guard), 1.5);

    struct vec2 struck_at = guard->body.position;
    place(carrier, struck_at.x + 11, 0);
    ck_assert_int_eq(act(carrier, ACTION_BAT), OUTCOME_DONE);
    ck_assert(!guard->is_possessing && last_heard(EVENT_CHASSIS)->chassis.now.wearer == 0);
    assert_at(room.chassis[0].position, struck_at.x, 0);

    advance(2 * SECOND);
    place(carrier, guard->body.position.x - 18, 0);
    advance_until_activity(guard, CREATURE_RUNNING, 2 * SECOND);
    ck_assert_double_eq(next_stride(guard), 1);
}

TEST(b7_its_speed_grows_with_its_scale) {
    open_with_guard();
    world->creatures[0].scale = 2;
    carrier_at(DEN_X + 36, 0);
    advance_to_next_think();
    ck_assert_double_eq(next_stride(guard), 2);
}

TEST(b7_a_creature_is_scaled_by_the_speed_of_its_biomes_guardian) {
    const struct config *config = load_with("creatures = ({ species = 'statue'; at = [20, 0]; });");
    ck_assert_double_eq(config->world->creatures[0].scale,
                        25 / config->settings.creatures.reference_speed);
}
