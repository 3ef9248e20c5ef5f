/* G1, G3 and G6 to G8: waking, chasing, catching. */
#include "tests/game/support/scenario.h"

TEST(g1_a_guardian_without_a_display_name_is_shown_by_its_id) {
    open_room();
    ck_assert_str_eq(guardian_display_name(&world->guardians[0]), "The Warden");
    ck_assert_str_eq(guardian_display_name(&world->guardians[1]), "sphinx");
}

TEST(g1_two_guardians_of_one_biome_each_mind_their_own_nest) {
    open_room();
    settings.guardian.one_per_zone = false;
    world->guardians[world->guardian_count++] = (struct guardian_spec){
        "second", .speed_studs_s = 30, .home = {120, 50}, .nest = SMALL_NEST};
    reopen_room(1);
    struct player *thief = thief_of(small_egg);
    advance(SECOND);
    ck_assert_uint_eq(thief->chased_by, room.guardians[2].id);
    ck_assert_int_eq(warden->state, GUARDIAN_SLEEPING);
}

TEST(g3_the_guardian_gives_chase_one_second_after_the_claim) {
    open_room();
    struct player *thief = thief_of(big_egg);
    advance(SECOND - 1);
    ck_assert_int_eq(warden->state, GUARDIAN_SLEEPING);
    ck_assert(!announced(thief, ATTRIBUTE_CHASED));
    advance(1);
    ck_assert_int_eq(warden->state, GUARDIAN_CHASING);
    ck_assert(announced(thief, ATTRIBUTE_CHASED));
    ck_assert_int_eq(room.guardians[1].state, GUARDIAN_SLEEPING);
}

TEST_EACH(g3_only_a_thief_who_is_in_the_biome_at_the_check_is_chased, 4) {
    const struct {
        double x;
        bool chased;
    } cases[] = {{400, true}, {400 + HAIR, false}, {HAIR, true}, {0, false}};
    open_room();
    settings.eggs.delivery_rate = 0.1;
    struct player *thief = thief_of(big_egg);
    advance(SECOND - 1);
    place(thief, cases[row].x, 0);
    advance(1);
    place(thief, 100, 0);
    advance(2 * SECOND);
    ck_assert_uint_eq(times_heard(EVENT_CHASE), cases[row].chased);
}

TEST(g3_a_thief_who_has_swapped_the_big_egg_for_another_is_not_chased) {
    open_room();
    settings.guardian.awake_delay = 5;
    struct player *thief = drop_at(big_egg, 450, 0);
    place(thief, 100, 50);
    advance(SECOND);
    take(thief, small_egg);
    advance(5 * SECOND);
    ck_assert_int_eq(warden->state, GUARDIAN_SLEEPING);
}

TEST(g3_a_small_egg_wakes_nobody) {
    open_room();
    place(thief_of(small_egg), 218, 0);
    advance(3 * SECOND);
    ck_assert_int_eq(warden->state, GUARDIAN_SLEEPING);
}

TEST(g3_a_bystander_in_its_way_is_left_alone) {
    open_room();
    struct player *bystander = thief_of(small_egg);
    place(bystander, 215, 0);
    struct player *thief = chased_thief();
    advance_until(warden, GUARDIAN_RETURNING);
    ck_assert_uint_eq(last_heard(EVENT_CATCH)->subject, thief->id);
    ck_assert(bystander->carrying && !announced(bystander, ATTRIBUTE_KNOCKED_UNTIL));
}

TEST(g3_a_hauling_guardian_puts_the_egg_down_to_give_chase) {
    open_room();
    drop_at(small_egg, 350, 0);
    struct player *thief = chased_thief();
    advance_until(warden, GUARDIAN_HAULING);
    place(thief, 200, 0);
    take(thief, big_egg);
    advance(SECOND - 1);
    ck_assert_int_eq(small_egg->state, EGG_HAULED);
    struct vec2 where = warden->body.position;
    advance(1);
    ck_assert_int_eq(warden->state, GUARDIAN_CHASING);
    ck_assert_int_eq(small_egg->state, EGG_DROPPED);
    assert_at(small_egg->position, where.x, where.z);
}

TEST_EACH(g3_it_wakes_for_its_egg_if_that_lies_dropped_in_its_biome, 2) {
    bool outside = row;
    open_room();
    drop_at(big_egg, 400 + outside * HAIR, 0);
    advance(SECOND - 2);
    ck_assert_int_eq(warden->state, GUARDIAN_SLEEPING);
    advance(1);
    ck_assert_int_eq(warden->state, outside ? GUARDIAN_SLEEPING : GUARDIAN_FETCHING);
}

TEST(g3_a_claim_from_the_ground_is_chased_at_once_even_outside_the_biome) {
    open_room();
    drop_at(big_egg, 500, 0);
    ck_assert(announced(thief_of(big_egg), ATTRIBUTE_CHASED));
}

TEST(g3_a_claim_from_inside_the_safe_zone_is_not_chased) {
    open_room();
    pin_warden(220, 0);
    drop_at(big_egg, 5, 0);
    take(join_at(-5, 0), big_egg);
    ck_assert_uint_eq(times_heard(EVENT_CHASE), 0);
}

TEST_EACH(g3_without_pursue_ground_claims_the_wait_and_the_check_apply, 2) {
    bool in_biome = row;
    open_room();
    settings.guardian.pursue_ground_claims = false;
    drop_at(big_egg, 500, 0);
    struct player *finder = thief_of(big_egg);
    place(finder, in_biome ? 300 : 500, 0);
    advance(SECOND - 1);
    ck_assert(!announced(finder, ATTRIBUTE_CHASED));
    advance(1);
    ck_assert_int_eq(announced(finder, ATTRIBUTE_CHASED), in_biome);
}

TEST(g6_neither_time_nor_distance_ends_a_chase) {
    open_room();
    struct player *thief = chased_thief();
    place(thief, 990, 0);
    advance(22 * SECOND);
    ck_assert(announced(thief, ATTRIBUTE_CHASED));
    ck_assert_double_gt(warden->body.position.x, 800);
}

TEST_EACH(g6_a_chase_ends_when_the_thief_is_safe_empty_handed_or_gone, 4) {
    open_room();
    struct player *thief = chased_thief();
    if (row == 0)
        place(thief, 0, 0);
    else if (row == 1)
        order_action(thief, ACTION_DROP_EGG, 0);
    else
        order(thief, (struct command){.kind = row == 2 ? COMMAND_KILL : COMMAND_LEAVE});
    advance(1);
    ck_assert_int_eq(last_heard(EVENT_CHASE)->chase, row == 0 ? CHASE_ESCAPED : CHASE_EGG_LOST);
    ck_assert_int_ne(warden->state, GUARDIAN_CHASING);
    ck_assert(!announced(thief, ATTRIBUTE_CHASED));
}

static void expect_giving_up_on_the_next_tick(const struct player *thief) {
    ck_assert(announced(thief, ATTRIBUTE_CHASED));
    advance(1);
    ck_assert_int_eq(last_heard(EVENT_CHASE)->chase, CHASE_GAVE_UP);
    ck_assert(!announced(thief, ATTRIBUTE_CHASED) && thief->carrying);
}

TEST(g6_without_chase_whole_zone_it_gives_up_150_studs_from_home) {
    open_room();
    settings.guardian.chase_whole_zone = false;
    struct player *thief = chased_thief();
    place(thief, 10, 0);
    pin_warden(70 + HAIR, 0);
    advance(1);
    pin_warden(70, 0);
    expect_giving_up_on_the_next_tick(thief);
}

TEST(g6_without_chase_whole_zone_it_gives_up_after_20_seconds) {
    open_room();
    settings.guardian.chase_whole_zone = false;
    struct player *thief = chased_thief();
    pin_warden(215, 0);
    advance(20 * SECOND - 1);
    expect_giving_up_on_the_next_tick(thief);
}

TEST_EACH(g7_a_catch_reaches_six_studs_plus_the_pad, 3) {
    double pad = 3 * row;
    open_room();
    world->guardians[0].pad_studs = pad;
    struct player *thief = chased_thief();
    pin_warden(206 + pad + HAIR, 0);
    advance(1);
    ck_assert_uint_eq(times_heard(EVENT_CATCH), 0);
    pin_warden(206 + pad, 0);
    advance(1);
    ck_assert_uint_eq(last_heard(EVENT_CATCH)->subject, thief->id);
    ck_assert_uint_eq(last_heard(EVENT_CATCH)->other, warden->id);
}

TEST_EACH(g7_a_catch_ends_the_chase_and_takes_back_the_egg_unless_switched_off, 2) {
    bool keeps = row;
    open_room();
    if (keeps)
        settings.guardian.drop_egg_on_catch = false;
    struct player *thief = chased_thief();
    advance_until(warden, GUARDIAN_SLEEPING);
    ck_assert_uint_eq(times_heard(EVENT_CATCH), 1);
    ck_assert_int_eq(last_heard(EVENT_CHASE)->chase, CHASE_CAUGHT);
    ck_assert_int_eq(big_egg->state, keeps ? EGG_CARRIED : EGG_NEST);
    ck_assert_int_eq(announced(thief, ATTRIBUTE_CARRYING), keeps);
}

TEST(g8_a_catch_throws_the_thief_26_studs_from_the_guardian) {
    open_room();
    struct player *thief = chased_thief();
    pin_warden(203, 4);
    advance(1);
    walk(thief, 1, 0);
    advance(2 * SECOND);
    assert_at(thief->body.position, 200 - 26 * 0.6, -26 * 0.8);
}

TEST(g8_a_thief_caught_underfoot_is_still_thrown) {
    open_room();
    struct player *thief = chased_thief();
    pin_warden(200, 0);
    advance(2 * SECOND);
    assert_at(thief->body.position, 174, 0);
}

TEST(g8_the_thief_rises_spins_for_half_a_second_and_lands) {
    open_room();
    struct player *thief = chased_thief();
    ck_assert(!player_is_spinning(&room, thief));
    advance_until(warden, GUARDIAN_RETURNING);
    advance(3);
    ck_assert_double_eq_tol(player_height(&room, thief),
                            18 * 0.1 - settings.movement.gravity * 0.1 * 0.1 / 2, 1e-9);
    advance(SECOND / 2 - 4);
    ck_assert(player_is_spinning(&room, thief));
    advance(1);
    ck_assert(!player_is_spinning(&room, thief));
    advance(SECOND);
    ck_assert_double_eq(player_height(&room, thief), 0);
}

TEST(g8_the_flop_and_the_stun_both_start_at_the_catch) {
    open_room();
    struct player *thief = chased_thief();
    advance_until(warden, GUARDIAN_RETURNING);
    ck_assert_int_eq(announced(thief, ATTRIBUTE_KNOCKED_UNTIL), room.tick * 1000 / SECOND + 2000);
    walk(thief, 0, 1);
    advance(3 * SECOND - 1);
    assert_at(thief->body.position, 174, 0);
    advance(1);
    assert_at(thief->body.position, 174, 1);
}
