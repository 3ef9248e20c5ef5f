/* C5 to C10: carrying, delivering, losing. */
#include "tests/game/support/scenario.h"

enum { SAMPLE_TICKS = SECOND / 5 };

static void advance_past_a_sample(void) {
    advance(SAMPLE_TICKS - room.tick % SAMPLE_TICKS);
}

TEST(c5_the_egg_goes_where_its_carrier_goes) {
    open_room();
    struct player *thief = thief_of(small_egg);
    ck_assert(announced(thief, ATTRIBUTE_CARRYING));
    walk(thief, 0, -1);
    advance(20);
    act(thief, ACTION_DROP_EGG);
    assert_at(small_egg->position, 100, 30);
    ck_assert(!announced(thief, ATTRIBUTE_CARRYING));
}

TEST_EACH(c5_a_carrier_may_swing_unless_that_is_switched_off, 2) {
    bool off = row;
    open_room();
    if (off)
        settings.bat.usable_while_carrying = false;
    ck_assert_int_eq(act(thief_of(small_egg), ACTION_BAT),
                     off ? OUTCOME_HANDS_FULL : OUTCOME_MISSED);
    ck_assert_int_eq(act(join_at(50, 0), ACTION_BAT), OUTCOME_MISSED);
}

TEST_EACH(c6_a_heavy_egg_slows_its_carrier_only_with_the_penalty_on, 5) {
    const struct {
        bool on;
        uint32_t grams;
        double lost;
    } cases[] = {
        {false, 10000, 0},        {true, 1000, 0},     {true, 2000, 0},
        {true, 10000, 4 * 0.055}, {true, 90000, 0.72},
    };
    open_room();
    if (cases[row].on)
        settings.eggs.carry_penalty = true;
    small_egg->weight_grams = cases[row].grams;
    struct player *thief = thief_of(small_egg);
    walk(thief, 1, 0);
    advance(10);
    assert_at(thief->body.position, 100 + 10 * (1 - cases[row].lost), 50);
}

TEST(c6_the_penalty_goes_with_the_egg_and_never_piles_up) {
    open_room();
    settings.eggs.carry_penalty = true;
    small_egg->weight_grams = 10000;
    struct player *thief = drop_at(small_egg, 50, 0);
    ck_assert_double_eq(thief->body.speed_studs_s, 30);
    advance(SECOND);
    take(thief, small_egg);
    set_speed(thief, 100);
    ck_assert_double_eq_tol(thief->body.speed_studs_s, 78, 2 * HAIR);
}

TEST(c7_a_carrier_in_the_safe_zone_is_delivered_at_the_next_sample) {
    open_room();
    struct player *thief = chased_thief();
    place(thief, HAIR, 0);
    advance_past_a_sample();
    ck_assert(announced(thief, ATTRIBUTE_CHASED));
    place(thief, 0, 0);
    advance(SAMPLE_TICKS - 1);
    ck_assert_int_eq(big_egg->state, EGG_CARRIED);
    advance(1);
    ck_assert_int_eq(last_heard(EVENT_EGG)->egg.change, EGG_DELIVERED);
    ck_assert_uint_eq(last_heard(EVENT_EGG)->subject, thief->id);
    ck_assert(!announced(thief, ATTRIBUTE_CARRYING) && !announced(thief, ATTRIBUTE_CHASED));
}

TEST_EACH(c7_reaching_the_safe_zone_on_the_tick_of_a_catch_is_safe, 2) {
    bool falls_short = row;
    open_room();
    struct player *thief = chased_thief();
    advance_past_a_sample();
    place(thief, 1 + falls_short * HAIR, 0);
    place_guardian(warden, 5, 0);
    walk(thief, -1, 0);
    advance(SAMPLE_TICKS);
    ck_assert_uint_eq(times_heard(EVENT_CATCH), falls_short);
    ck_assert_int_eq(big_egg->state, falls_short ? EGG_NEST : EGG_GONE);
}

enum loss { BY_DROPPING, BY_LEAVING, BY_DYING, LOSS_COUNT };

static void lose_egg(struct player *thief, enum loss how) {
    if (how == BY_LEAVING)
        leave(thief);
    else
        act(thief, how == BY_DYING ? ACTION_RESET : ACTION_DROP_EGG);
}

TEST_EACH(c7_losing_an_egg_in_the_safe_zone_delivers_it, LOSS_COUNT) {
    open_room();
    settings.carry.drop_on_loss = false;
    struct player *thief = thief_of(small_egg);
    advance_past_a_sample();
    place(thief, -1, 0);
    lose_egg(thief, row);
    ck_assert_int_eq(last_heard(EVENT_EGG)->egg.change, EGG_DELIVERED);
}

TEST_EACH(c9_a_lost_egg_falls_unless_a_switch_sends_it_back, 4 * LOSS_COUNT) {
    enum loss how = row % LOSS_COUNT;
    const struct {
        bool *off;
        bool falls[LOSS_COUNT];
    } cases[] = {
        {NULL, {true, true, true}},
        {&settings.eggs.drop_on_leave, {true, false, true}},
        {&settings.eggs.drop_on_death, {true, true, false}},
        {&settings.carry.drop_on_loss, {false, false, false}},
    };
    open_room();
    if (cases[row / LOSS_COUNT].off)
        *cases[row / LOSS_COUNT].off = false;
    struct player *thief = thief_of(small_egg);
    place(thief, 30, 50);
    lose_egg(thief, how);
    bool falls = cases[row / LOSS_COUNT].falls[how];
    ck_assert_int_eq(small_egg->state, falls ? EGG_DROPPED : EGG_NEST);
    assert_at(small_egg->position, falls ? 30 : 100, 50);
}

TEST(c9_empty_hands_have_nothing_to_drop) {
    open_room();
    ck_assert_int_eq(act(join_at(50, 0), ACTION_DROP_EGG), OUTCOME_NOT_CARRYING);
}

TEST(c10_anyone_may_take_a_dropped_egg) {
    open_room();
    drop_at(small_egg, 30, 0);
    struct player *finder = thief_of(small_egg);
    advance(61 * SECOND);
    ck_assert_uint_eq(small_egg->holder, finder->id);
}

TEST(c10_a_dropped_egg_returns_after_a_minute) {
    open_room();
    drop_at(small_egg, 30, 0);
    advance(60 * SECOND - 1);
    ck_assert_int_eq(small_egg->state, EGG_DROPPED);
    advance(1);
    ck_assert_int_eq(small_egg->state, EGG_NEST);
}

TEST(c10_the_timer_pauses_while_the_egg_is_hauled) {
    open_room();
    struct player *thief = chased_thief();
    pin_warden(300, 0);
    drop_at(small_egg, 300, 5);
    uint32_t dropped = room.tick;
    advance(10 * SECOND);
    settings.carry.drop_on_loss = false;
    act(thief, ACTION_DROP_EGG);
    ck_assert_int_eq(small_egg->state, EGG_HAULED);
    uint32_t lain = room.tick - dropped;
    advance(70 * SECOND);

    take(thief, big_egg);
    advance_until(warden, GUARDIAN_CHASING);
    advance(60 * SECOND - lain - 1);
    ck_assert_int_eq(small_egg->state, EGG_DROPPED);
    advance(1);
    ck_assert_int_eq(small_egg->state, EGG_NEST);
}

TEST(c10_an_egg_lost_in_a_hazard_returns_at_once) {
    open_room();
    add_hazard(110, 40, 120, 60);
    struct player *thief = thief_of(small_egg);
    walk(thief, 1, 0);
    advance(10);
    ck_assert(player_is_alive(thief));
    advance(1);
    ck_assert_int_eq(small_egg->state, EGG_NEST);
}

TEST_EACH(c10_an_egg_that_nobody_could_walk_to_returns_at_once, 2) {
    bool bridged = row;
    open_room();
    add_hazard(300, -100, 310, bridged ? 90 : 100);
    drop_at(small_egg, 350, 0);
    ck_assert_int_eq(small_egg->state, bridged ? EGG_DROPPED : EGG_NEST);
}
