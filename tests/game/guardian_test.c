/* G2, G4, G5, G9 and G10: where a guardian goes, and how fast. */
#include "tests/game/support/scenario.h"

static double next_step_studs(void) {
    struct vec2 from = warden->body.position;
    advance(1);
    return vec2_distance(from, warden->body.position);
}

TEST(g2_it_chases_and_fetches_at_full_speed_and_hauls_and_returns_slower) {
    open_room();
    struct player *thief = chased_thief();
    place(thief, 100, 0);
    ck_assert_double_eq(next_step_studs(), 1);
    act(thief, ACTION_DROP_EGG);
    ck_assert_int_eq(warden->state, GUARDIAN_FETCHING);
    ck_assert_double_eq(next_step_studs(), 1);
    advance_until(warden, GUARDIAN_HAULING);
    ck_assert_double_eq(next_step_studs(), 0.75);
    advance_until(warden, GUARDIAN_RETURNING);
    ck_assert_double_eq(next_step_studs(), 0.75);
    advance_until(warden, GUARDIAN_SLEEPING);
    assert_at(warden->body.position, 220, 0);
}

TEST(g4_it_follows_a_thief_out_of_its_biome_and_walks_back) {
    open_room();
    place(chased_thief(), 500, 0);
    advance_until(warden, GUARDIAN_RETURNING);
    assert_at(warden->body.position, 492, 0);
    ck_assert(!guardian_is_out_of_bounds(&room, warden));
    advance_until(warden, GUARDIAN_SLEEPING);
}

TEST_EACH(g9_it_fetches_its_own_egg_from_another_biome_however_it_was_lost, 3) {
    open_room();
    struct player *thief = chased_thief();
    place(thief, 450, 0);
    if (row == 2)
        leave(thief);
    else
        act(thief, row ? ACTION_RESET : ACTION_DROP_EGG);
    advance_until(warden, GUARDIAN_HAULING);
    assert_at(warden->body.position, 443, 0);
    advance_until(warden, GUARDIAN_SLEEPING);
    ck_assert_int_eq(big_egg->state, EGG_NEST);
}

TEST_EACH(g9_its_own_egg_comes_before_a_nearer_one, 2) {
    open_room();
    settings.guardian.fetch_own_egg = row;
    drop_at(small_egg, 250, 0);
    struct player *thief = chased_thief();
    place(thief, 100, 0);
    act(thief, ACTION_DROP_EGG);
    ck_assert_uint_eq(warden->target_nest, row ? BIG_NEST : SMALL_NEST);
}

TEST_EACH(g4_without_fetch_own_egg_only_an_unconfined_guardian_fetches_from_another_biome, 2) {
    bool roams = row;
    open_room();
    settings.guardian.fetch_own_egg = false;
    if (roams)
        settings.guardian.confine_to_zone = false;
    struct player *thief = chased_thief();
    place(thief, 450, 0);
    act(thief, ACTION_DROP_EGG);
    advance_until(warden, GUARDIAN_SLEEPING);
    ck_assert_int_eq(big_egg->state, roams ? EGG_NEST : EGG_DROPPED);
}

TEST_EACH(g4_a_bat_knocks_a_returning_guardian_out_of_its_biome_only_if_unconfined, 2) {
    bool roams = row;
    open_room();
    settings.guardian.confine_to_zone = !roams;
    struct player *thief = chased_thief();
    advance_until(warden, GUARDIAN_RETURNING);
    advance(3);
    struct player *friend = join_at(380, 0);
    ck_assert(!thief->carrying);
    place_guardian(warden, 390, 0);
    act(friend, ACTION_BAT);
    advance(SECOND);
    assert_at(warden->body.position, roams ? 435 : 400, 0);
}

TEST(g4_knockback_stops_at_the_edge_of_the_safe_zone) {
    open_room();
    struct player *thief = chased_thief();
    place(thief, 30, 0);
    place_guardian(warden, 20, 0);
    look(thief, -1, 0);
    act(thief, ACTION_BAT);
    advance(SECOND);
    ck_assert_double_gt(warden->body.position.x, 0);
    ck_assert_double_lt(warden->body.position.x, 1);
}

TEST(g4_it_does_not_take_a_short_cut_through_the_safe_zone) {
    open_room();
    add_wall(-5, 10, 150, 12);
    struct player *thief = chased_thief();
    place(thief, 10, 30);
    place_guardian(warden, 10, 0);
    uint32_t began = room.tick;
    advance_until(warden, GUARDIAN_RETURNING);
    ck_assert_uint_gt(room.tick - began, 2 * 130);
}

TEST(g5_with_a_clear_line_it_turns_with_the_thief_on_every_tick) {
    open_room();
    struct player *thief = chased_thief();
    place(thief, 219, 50);
    advance(1);
    assert_at(warden->body.position, 219, 1);
    place(thief, 300, 1);
    advance(1);
    assert_at(warden->body.position, 220, 1);
}

TEST(g5_it_takes_the_shorter_way_round_a_wall) {
    open_room();
    add_wall(150, -20, 160, 60);
    place(chased_thief(), 100, 0);
    advance(62);
    ck_assert(vec2_within(warden->body.position, (struct vec2){161, -21}, 1));
    advance_until(warden, GUARDIAN_RETURNING);
    ck_assert_uint_eq(times_heard(EVENT_CATCH), 1);
}

TEST(g5_it_plans_at_once_when_it_loses_the_line) {
    open_room();
    add_wall(150, -20, 160, 60);
    struct player *thief = chased_thief();
    place(thief, 100, 0);
    advance(1);
    place(thief, 300, 0);
    advance(1);
    ck_assert_double_gt(warden->facing.x, 0);
    place(thief, 100, 0);
    advance(1);
    ck_assert_double_lt(warden->facing.x, 0);
}

TEST(g5_behind_a_wall_it_refreshes_its_path_every_17_ticks) {
    open_room();
    add_wall(150, -70, 160, 70);
    struct player *thief = chased_thief();
    place(thief, 140, -50);
    advance(1);
    place(thief, 140, 60);
    advance(16);
    ck_assert_double_lt(warden->facing.z, 0);
    advance(1);
    ck_assert_double_gt(warden->facing.z, 0);
}

TEST_EACH(g5_it_never_catches_through_a_wall_or_the_seam_between_two, 2) {
    double seam_z = row ? 0 : 5;
    open_room();
    add_wall(190, -30, 191, seam_z);
    add_wall(190, seam_z, 191, 30);
    place(chased_thief(), 188, 0);
    pin_warden(193, 0);
    advance(SECOND);
    ck_assert_uint_eq(times_heard(EVENT_CATCH), 0);
}

TEST(g5_a_hazard_does_not_stop_it) {
    open_room();
    add_hazard(150, -100, 160, 100);
    place(chased_thief(), 100, 0);
    advance(111);
    ck_assert_uint_eq(times_heard(EVENT_CATCH), 1);
}

TEST(g5_it_gets_home_from_a_nook_that_opens_only_onto_the_next_biome) {
    open_room();
    add_wall(350, 20, 420, 22);
    add_wall(350, 20, 352, 100);
    place(chased_thief(), 360, 60);
    advance_until(warden, GUARDIAN_RETURNING);
    ck_assert_uint_eq(times_heard(EVENT_CATCH), 1);
    advance_until(warden, GUARDIAN_SLEEPING);
}

/* Its only opening is onto the desert. */
static void add_nook(void) {
    add_wall(370, 60, 372, 100);
    add_wall(370, 58, 410, 60);
}

/* Ends with the warden on its way home, by a way that stays inside its biome. */
static void send_warden_home(void) {
    place(chased_thief(), 100, 0);
    advance_until(warden, GUARDIAN_RETURNING);
    advance(SECOND);
    ck_assert(!warden->may_be_outside);
}

TEST(g5_with_no_way_home_inside_its_biome_it_uses_the_rest_of_the_map) {
    open_room();
    add_nook();
    send_warden_home();
    place_guardian(warden, 380, 80);
    advance_until(warden, GUARDIAN_SLEEPING);
    assert_at(warden->body.position, 220, 0);
}

TEST(g9_an_egg_that_it_has_no_way_to_goes_back_by_itself) {
    open_room();
    add_nook();
    struct player *looter = thief_of(small_egg);
    place(looter, 380, 80);
    send_warden_home();
    act(looter, ACTION_DROP_EGG);
    ck_assert_int_eq(last_heard(EVENT_EGG)->egg.change, EGG_RETURNED);
    ck_assert_int_eq(small_egg->state, EGG_NEST);
    ck_assert(world_is_reachable(world, looter->body.position));
    ck_assert_int_eq(warden->state, GUARDIAN_RETURNING);
}

TEST(g9_a_sleeping_guardian_leaves_dropped_eggs_alone) {
    open_room();
    drop_at(small_egg, 218, 0);
    advance(5 * SECOND);
    ck_assert_int_eq(small_egg->state, EGG_DROPPED);
}

TEST(g9_after_a_chase_it_puts_back_the_nearest_egg_and_then_the_next) {
    open_room();
    drop_at(small_egg, 300, 0);
    drop_at(&room.eggs[OTHER_NEST], 250, 0);
    chased_thief();
    advance_until(warden, GUARDIAN_HAULING);
    ck_assert_int_eq(room.eggs[OTHER_NEST].state, EGG_HAULED);
    advance_until(warden, GUARDIAN_RETURNING);
    ck_assert(vec2_within(warden->body.position, (struct vec2){150, -50}, 7));
    ck_assert_int_eq(room.eggs[OTHER_NEST].state, EGG_NEST);
    advance_until(warden, GUARDIAN_SLEEPING);
    ck_assert_int_eq(small_egg->state, EGG_NEST);
}

TEST(g9_it_grabs_within_seven_studs_and_carries_the_egg_over_its_head) {
    open_room();
    drop_at(big_egg, 100, 0);
    advance_until(warden, GUARDIAN_FETCHING);
    pin_warden(107 + HAIR, 0);
    advance(1);
    ck_assert_int_eq(big_egg->state, EGG_DROPPED);
    pin_warden(107, 0);
    advance(1);
    ck_assert_uint_eq(big_egg->holder, warden->id);
    ck_assert_double_eq(guardian_spec(&room, warden)->height_studs + settings.guardian.carry_lift,
                        8 + 3.5);
}

TEST(g9_it_notices_an_egg_dropped_while_it_walks_home) {
    open_room();
    struct player *looter = thief_of(small_egg);
    place(chased_thief(), 100, 0);
    advance_until(warden, GUARDIAN_RETURNING);
    advance(SECOND);
    act(looter, ACTION_DROP_EGG);
    ck_assert_int_eq(warden->state, GUARDIAN_FETCHING);
}

TEST(g9_an_egg_of_another_biome_is_carried_home_and_returns_from_there) {
    open_room();
    drop_at(&room.eggs[DESERT_NEST], 100, 0);
    chased_thief();
    advance_until(warden, GUARDIAN_HAULING);
    advance_until(warden, GUARDIAN_RETURNING);
    ck_assert(vec2_within(warden->body.position, (struct vec2){220, 0}, 7));
    ck_assert_int_eq(room.eggs[DESERT_NEST].state, EGG_NEST);
}

TEST(g9_when_somebody_takes_the_egg_first_it_looks_again) {
    open_room();
    drop_at(small_egg, 100, 0);
    drop_at(&room.eggs[OTHER_NEST], 390, 0);
    chased_thief();
    advance_until(warden, GUARDIAN_FETCHING);
    ck_assert_uint_eq(warden->target_nest, SMALL_NEST);
    thief_of(small_egg);
    advance_until(warden, GUARDIAN_HAULING);
    ck_assert_int_eq(room.eggs[OTHER_NEST].state, EGG_HAULED);
}

TEST(g10_outside_its_biome_with_no_chase_behind_it_is_out_of_bounds) {
    open_room();
    place(chased_thief(), 450, 0);
    advance_until(warden, GUARDIAN_RETURNING);
    advance(5 * SECOND);
    place_guardian(warden, 400, 0);
    ck_assert(!guardian_is_out_of_bounds(&room, warden));
    place_guardian(warden, 400 + HAIR, 0);
    ck_assert(guardian_is_out_of_bounds(&room, warden));
    settings.guardian.confine_to_zone = false;
    ck_assert(!guardian_is_out_of_bounds(&room, warden));
}
