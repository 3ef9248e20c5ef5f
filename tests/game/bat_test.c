/* T1 to T3, and T6 for the bat. */
#include "tests/game/support/scenario.h"

/* Swings from the big nest, looking along +X, at a warden standing at (x, z). */
static enum outcome swing_at(struct player *player, double x, double z) {
    pin_warden(x, z);
    look(player, 1, 0);
    return act(player, ACTION_BAT);
}

TEST(t1_even_a_miss_starts_the_cooldown) {
    open_room();
    struct player *player = join_at(50, 0);
    ck_assert_int_eq(act(player, ACTION_BAT), OUTCOME_MISSED);
    advance(34);
    ck_assert_int_eq(act(player, ACTION_BAT), OUTCOME_COOLING_DOWN);
    ck_assert_int_eq(act(player, ACTION_BAT), OUTCOME_MISSED);
    ck_assert_uint_eq(times_heard(EVENT_SWING), 2);
}

TEST_EACH(t1_the_bat_reaches_ten_studs_plus_the_pad, 2) {
    bool too_far = row;
    open_room();
    ck_assert_int_eq(swing_at(chased_thief(), 212 + too_far * HAIR, 0),
                     too_far ? OUTCOME_MISSED : OUTCOME_DONE);
}

TEST_EACH(t1_the_cone_ends_where_the_dot_product_is_0_35, 5) {
    /* 3.5 ahead, the edge of the cone is 9.3675 to the side. */
    const struct {
        double x, z;
        enum outcome outcome;
    } cases[] = {
        {203.5, 9.367, OUTCOME_DONE},  {203.5, 9.369, OUTCOME_MISSED},
        {203.5, -9.367, OUTCOME_DONE}, {203.5, -9.369, OUTCOME_MISSED},
        {190, 0, OUTCOME_MISSED},
    };
    open_room();
    ck_assert_int_eq(swing_at(chased_thief(), cases[row].x, snap(cases[row].z)),
                     cases[row].outcome);
}

TEST(t1_the_swing_follows_the_look_and_not_the_feet) {
    open_room();
    struct player *thief = chased_thief();
    walk(thief, -1, 0);
    ck_assert_int_eq(swing_at(thief, 210, 0), OUTCOME_DONE);
}

TEST(t1_a_hit_throws_the_guardian_45_studs) {
    open_room();
    swing_at(chased_thief(), 206, 8);
    ck_assert_uint_eq(last_heard(EVENT_HIT)->other, warden->id);
    advance(SECOND);
    assert_at(warden->body.position, 206 + 45 * 0.6, 8 + 45 * 0.8);
}

TEST(t1_a_wall_blocks_the_swing) {
    open_room();
    add_wall(204, -5, 205, 5);
    ck_assert_int_eq(swing_at(chased_thief(), 210, 0), OUTCOME_MISSED);
}

TEST(t2_a_hit_suspends_the_chase_for_three_seconds) {
    open_room();
    struct player *thief = chased_thief();
    swing_at(thief, 210, 0);
    advance(SECOND);
    place(thief, 252, 0);
    advance(2 * SECOND - 1);
    ck_assert(announced(thief, ATTRIBUTE_CHASED));
    ck_assert_uint_eq(times_heard(EVENT_CATCH), 0);
    advance(1);
    ck_assert_uint_eq(times_heard(EVENT_CATCH), 1);
}

TEST(t2_a_chase_can_end_while_the_guardian_is_stunned) {
    open_room();
    struct player *thief = chased_thief();
    swing_at(thief, 210, 0);
    place(thief, 0, 0);
    advance(1);
    ck_assert(!announced(thief, ATTRIBUTE_CHASED));
    ck_assert_int_eq(warden->state, GUARDIAN_RETURNING);
}

TEST(t2_anyone_may_hit_it_but_not_while_it_sleeps) {
    open_room();
    struct player *friend = join_at(210, 0);
    ck_assert_int_eq(swing_at(friend, 220, 0), OUTCOME_MISSED);
    chased_thief();
    ck_assert_int_eq(swing_at(friend, 220, 0), OUTCOME_DONE);
}

TEST_EACH(t3_players_are_hit_only_when_that_is_switched_on, 2) {
    bool on = row;
    open_room();
    if (on)
        settings.bat.hits_players = true;
    struct player *victim = thief_of(small_egg);
    ck_assert_int_eq(act(join_at(90, 50), ACTION_BAT), on ? OUTCOME_DONE : OUTCOME_MISSED);
    advance(SECOND);
    assert_at(victim->body.position, on ? 145 : 100, 50);
    ck_assert_int_eq(small_egg->state, on ? EGG_DROPPED : EGG_CARRIED);
    assert_at(small_egg->position, 100, 50);
}

TEST(t3_without_drop_on_loss_the_egg_of_a_struck_player_goes_back) {
    open_room();
    settings.bat.hits_players = true;
    settings.carry.drop_on_loss = false;
    thief_of(small_egg);
    act(join_at(95, 50), ACTION_BAT);
    ck_assert_int_eq(small_egg->state, EGG_NEST);
}

TEST(t3_nobody_is_hit_in_the_safe_zone_or_from_it) {
    open_room();
    settings.bat.hits_players = true;
    struct player *inside = join_at(0, 0), *outside = join_at(5, 0);
    look(outside, -1, 0);
    ck_assert_int_eq(act(outside, ACTION_BAT), OUTCOME_MISSED);
    ck_assert_int_eq(act(inside, ACTION_BAT), OUTCOME_MISSED);
}

TEST(t3_a_player_in_mid_throw_is_not_hit_again) {
    open_room();
    settings.bat.hits_players = true;
    struct player *second = join_at(50, 0);
    join_at(52, 0);
    struct player *first = join_at(51, 0);
    ck_assert_int_eq(act(first, ACTION_BAT), OUTCOME_DONE);
    ck_assert_uint_eq(times_heard(EVENT_HIT), 1);
    place(first, 20, 0);
    ck_assert_int_eq(act(second, ACTION_BAT), OUTCOME_MISSED);
}

TEST(t3_one_swing_hits_everyone_in_the_cone) {
    open_room();
    settings.bat.hits_players = true;
    join_at(55, 2);
    join_at(60, 0);
    join_at(60 + HAIR, 0);
    act(join_at(50, 0), ACTION_BAT);
    ck_assert_uint_eq(times_heard(EVENT_HIT), 2);
}

static void enrage(struct player *thief) {
    for (int hits = 0; hits < 2; hits++) {
        ck_assert(!guardian_is_enraged(&room, warden));
        ck_assert_int_eq(swing_at(thief, 210, 0), OUTCOME_DONE);
        advance(3 * SECOND);
    }
}

TEST_EACH(t6_two_stuns_enrage_it_unless_there_is_no_limit, 2) {
    bool unlimited = row;
    open_room();
    if (unlimited)
        settings.guardian.stuns_per_theft = 0;
    struct player *thief = chased_thief();
    enrage(thief);
    ck_assert_uint_eq(times_heard(EVENT_ENRAGED), !unlimited);
    ck_assert_int_eq(swing_at(thief, 210, 0), unlimited ? OUTCOME_DONE : OUTCOME_MISSED);
}

TEST_EACH(t6_the_count_restarts_only_when_the_egg_next_leaves_the_nest, 2) {
    bool from_nest = row;
    open_room();
    settings.carry.drop_on_loss = !from_nest;
    struct player *thief = chased_thief();
    enrage(thief);
    act(thief, ACTION_DROP_EGG);
    take(thief, big_egg);
    ck_assert_int_eq(guardian_is_enraged(&room, warden), !from_nest);
}

TEST(t6_sleeping_with_its_egg_still_abroad_does_not_calm_it) {
    open_room();
    settings.guardian.fetch_own_egg = false;
    struct player *thief = chased_thief();
    enrage(thief);
    place(thief, 450, 0);
    act(thief, ACTION_DROP_EGG);
    pin_warden(220, 0);
    advance_until(warden, GUARDIAN_SLEEPING);
    take(thief, big_egg);
    ck_assert(guardian_is_enraged(&room, warden));
}

TEST(t6_a_stunned_guardian_cannot_be_stunned_again) {
    open_room();
    struct player *thief = chased_thief();
    swing_at(thief, 210, 0);
    advance(3 * SECOND - 2);
    ck_assert_int_eq(swing_at(thief, 210, 0), OUTCOME_MISSED);
    ck_assert_uint_eq(warden->stuns_taken, 1);
}

TEST(t6_a_stunned_guardian_keeps_what_it_hauls) {
    open_room();
    struct player *thief = drop_at(big_egg, 100, 0);
    advance_until(warden, GUARDIAN_HAULING);
    ck_assert_int_eq(act(thief, ACTION_BAT), OUTCOME_DONE);
    advance(2 * SECOND);
    ck_assert_uint_eq(big_egg->holder, warden->id);
}
