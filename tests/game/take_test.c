/* C1 to C4: the hold and the claim. */
#include "tests/game/support/scenario.h"

TEST(c1_the_hold_takes_one_second) {
    open_room();
    struct player *player = join_at(100, 50);
    ck_assert_int_eq(begin_take(player, small_egg), OUTCOME_HOLDING);
    uint32_t action = last_heard(EVENT_RESULT)->result.action;
    advance(SECOND - 1);
    ck_assert_int_eq(small_egg->state, EGG_NEST);
    advance(1);
    ck_assert_uint_eq(small_egg->holder, player->id);
    ck_assert_int_eq(last_answer(player), OUTCOME_DONE);
    ck_assert_uint_eq(last_heard(EVENT_RESULT)->result.action, action);
}

TEST(c1_a_cancelled_hold_takes_nothing) {
    open_room();
    struct player *player = join_at(100, 50);
    begin_take(player, small_egg);
    advance(SECOND - 2);
    ck_assert_int_eq(act(player, ACTION_CANCEL_TAKE), OUTCOME_DONE);
    ck_assert_uint_eq(times_heard(EVENT_RESULT), 3);
    advance(SECOND);
    ck_assert_int_eq(small_egg->state, EGG_NEST);
    ck_assert_int_eq(act(player, ACTION_CANCEL_TAKE), OUTCOME_NOT_HOLDING);
}

TEST(c1_beginning_again_restarts_the_hold) {
    open_room();
    struct player *player = join_at(100, 50);
    begin_take(player, small_egg);
    advance(10);
    begin_take(player, small_egg);
    advance(SECOND - 1);
    ck_assert(!player->carrying);
    advance(1);
    ck_assert(player->carrying);
}

TEST(c1_a_thief_may_run_on_the_tick_of_the_claim) {
    open_room();
    struct player *player = join_at(82, 50);
    begin_take(player, small_egg);
    advance(SECOND - 1);
    walk(player, -1, 0);
    advance(1);
    ck_assert(player->carrying);
    assert_at(player->body.position, 81, 50);
}

TEST(c2_an_egg_is_in_reach_from_18_studs_and_no_further) {
    open_room();
    struct player *player = join_at(118 + HAIR, 50);
    ck_assert_int_eq(begin_take(player, small_egg), OUTCOME_TOO_FAR);
    place(player, 113, 63);
    ck_assert_int_eq(begin_take(player, small_egg), OUTCOME_TOO_FAR);
    place(player, 118, 50);
    take(player, small_egg);
}

TEST_EACH(c2_one_tick_out_of_reach_ends_the_hold, 3) {
    const uint32_t ticks_in_reach[] = {0, 15, SECOND - 1};
    open_room();
    struct player *player = join_at(118, 50);
    begin_take(player, small_egg);
    advance(ticks_in_reach[row]);
    place(player, 118 + HAIR, 50);
    advance(1);
    place(player, 118, 50);
    advance(SECOND);
    ck_assert_int_eq(last_answer(player), OUTCOME_TOO_FAR);
    ck_assert(!player->carrying);
}

TEST(c3_dying_ends_a_hold_and_the_dead_cannot_begin_one) {
    open_room();
    struct player *player = join_at(100, 50);
    begin_take(player, small_egg);
    act(player, ACTION_RESET);
    advance(1);
    ck_assert_int_eq(last_answer(player), OUTCOME_DEAD);
    ck_assert_int_eq(begin_take(player, small_egg), OUTCOME_DEAD);
}

TEST(c3_a_caught_player_is_refused_as_knocked_over_and_then_as_stunned) {
    open_room();
    struct player *thief = chased_thief();
    advance_until(warden, GUARDIAN_RETURNING);
    advance(2 * SECOND - 2);
    place(thief, 100, 50);
    ck_assert_int_eq(begin_take(thief, small_egg), OUTCOME_KNOCKED_OVER);
    ck_assert_int_eq(begin_take(thief, small_egg), OUTCOME_STUNNED);
    advance(SECOND - 2);
    ck_assert_int_eq(begin_take(thief, small_egg), OUTCOME_STUNNED);
    ck_assert_int_eq(begin_take(thief, small_egg), OUTCOME_HOLDING);
}

TEST(c3_a_stun_ends_a_hold) {
    open_room();
    struct player *player = join_at(100, 50);
    begin_take(player, small_egg);
    player_stun(&room, player, 0.1);
    advance(SECOND);
    ck_assert_int_eq(last_answer(player), OUTCOME_STUNNED);
}

TEST(c3_a_carrier_cannot_take_a_second_egg) {
    open_room();
    struct player *thief = thief_of(small_egg);
    advance(2 * SECOND);
    place(thief, 200, 0);
    ck_assert_int_eq(begin_take(thief, big_egg), OUTCOME_HANDS_FULL);
}

TEST(c3_the_pickup_cooldown_lasts_one_second) {
    open_room();
    struct player *thief = drop_at(small_egg, 100, 50);
    advance(SECOND - 3);
    ck_assert_int_eq(begin_take(thief, small_egg), OUTCOME_COOLING_DOWN);
    ck_assert_int_eq(begin_take(thief, small_egg), OUTCOME_HOLDING);
}

TEST(c3_a_full_inventory_ends_a_hold_and_refuses_the_next) {
    open_room();
    struct player *player = join_at(100, 50);
    begin_take(player, small_egg);
    order(player, (struct command){COMMAND_STATS, .stats = {30, OUTCOME_INVENTORY_FULL}});
    advance(1);
    ck_assert_int_eq(last_answer(player), OUTCOME_INVENTORY_FULL);
    ck_assert_int_eq(begin_take(player, small_egg), OUTCOME_INVENTORY_FULL);
}

TEST(c3_someone_was_faster_for_an_egg_that_is_carried_gone_hauled_or_unknown) {
    open_room();
    ck_assert_str_eq(outcome_text(OUTCOME_SOMEONE_WAS_FASTER), "Someone was faster.");
    struct player *late = join_at(100, 50);
    struct player *thief = thief_of(small_egg);
    ck_assert_int_eq(begin_take(late, small_egg), OUTCOME_SOMEONE_WAS_FASTER);

    place(thief, -5, 0);
    advance(SECOND);
    ck_assert_int_eq(begin_take(late, small_egg), OUTCOME_SOMEONE_WAS_FASTER);

    drop_at(big_egg, 100, 50);
    advance_until(warden, GUARDIAN_HAULING);
    ck_assert_int_eq(begin_take(late, big_egg), OUTCOME_SOMEONE_WAS_FASTER);
    ck_assert_int_eq(begin_take(late, &(struct egg){.id = 999}), OUTCOME_SOMEONE_WAS_FASTER);
}

TEST_EACH(c4_the_earliest_hold_wins_from_either_seat, 2) {
    open_room();
    join_at(100, 50);
    join_at(100, 50);
    struct player *early = &room.players[row], *late = &room.players[!row];
    begin_take(early, small_egg);
    begin_take(late, small_egg);
    advance(SECOND);
    ck_assert_uint_eq(small_egg->holder, early->id);
    ck_assert_int_eq(last_answer(late), OUTCOME_SOMEONE_WAS_FASTER);
}

TEST(c4_a_tie_has_one_winner_and_favours_no_seat) {
    enum { RIVALS = 4, ROUNDS = 1000 };
    open_room();
    settings.eggs.hold_seconds = settings.eggs.pickup_cooldown = 0;
    for (int seat = 0; seat < RIVALS; seat++)
        join_at(100, 50);

    double wins[RIVALS] = {0};
    for (int round = 0; round < ROUNDS; round++) {
        for (int seat = 0; seat < RIVALS; seat++)
            order_action(&room.players[seat], ACTION_TAKE_EGG, small_egg->id);
        advance(2);
        struct player *winner = room_player(&room, small_egg->holder);
        for (struct player *rival = room.players; rival < room.players + RIVALS; rival++)
            require(last_answer(rival) ==
                    (rival == winner ? OUTCOME_DONE : OUTCOME_SOMEONE_WAS_FASTER));
        wins[winner - room.players]++;
        act(winner, ACTION_DROP_EGG);
    }
    for (int seat = 0; seat < RIVALS; seat++)
        ck_assert_double_eq_tol(wins[seat] / ROUNDS, 1.0 / RIVALS, 0.055);
}

TEST(c4_holds_on_different_eggs_do_not_compete) {
    open_room();
    struct player *one = join_at(100, 50), *other = join_at(200, 0);
    order_action(one, ACTION_TAKE_EGG, small_egg->id);
    take(other, big_egg);
    ck_assert_uint_eq(small_egg->holder, one->id);
    ck_assert_uint_eq(big_egg->holder, other->id);
}
