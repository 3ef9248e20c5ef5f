/* T4, T5, and T6 for traps. */
#include "tests/game/support/scenario.h"

static void open_room_with_free_traps(void) {
    open_room();
    settings.trap.requires_carried_egg = settings.trap.requires_chased = false;
}

/* Places a trap, steps well away, and waits out the cooldown, by when it is armed. */
static void set_trap(struct player *player, double x, double z) {
    struct vec2 was = player->body.position;
    place(player, x, z);
    ck_assert_int_eq(act(player, ACTION_TRAP), OUTCOME_DONE);
    place(player, was.x, was.z);
    advance(2 * SECOND);
}

static bool is_stunned(const struct body *body) {
    return room.tick < body->stunned_until;
}

TEST(t4_a_chased_carrier_places_a_trap_at_their_feet) {
    open_room();
    ck_assert_int_eq(act(chased_thief(), ACTION_TRAP), OUTCOME_DONE);
    ck_assert_int_eq(last_heard(EVENT_TRAP)->trap.change, TRAP_PLACED);
    assert_at(room.traps[0].position, 200, 0);
}

TEST_EACH(t4_the_egg_and_the_chase_are_each_required_unless_switched_off, 4) {
    const struct {
        bool any_hands, any_time;
        enum outcome empty_handed, carrying;
    } cases[] = {
        {false, false, OUTCOME_NOT_CARRYING, OUTCOME_NOT_CHASED},
        {false, true, OUTCOME_NOT_CARRYING, OUTCOME_DONE},
        {true, false, OUTCOME_NOT_CHASED, OUTCOME_NOT_CHASED},
        {true, true, OUTCOME_DONE, OUTCOME_DONE},
    };
    open_room();
    settings.trap.requires_carried_egg &= !cases[row].any_hands;
    settings.trap.requires_chased &= !cases[row].any_time;
    ck_assert_int_eq(act(join_at(50, 0), ACTION_TRAP), cases[row].empty_handed);
    ck_assert_int_eq(act(thief_of(small_egg), ACTION_TRAP), cases[row].carrying);
}

TEST(t4_no_trap_is_placed_in_the_safe_zone_or_catches_anyone_there) {
    open_room_with_free_traps();
    struct player *player = join_at(0, 0);
    ck_assert_int_eq(act(player, ACTION_TRAP), OUTCOME_IN_SAFE_ZONE);
    set_trap(player, HAIR, 0);
    ck_assert(!is_stunned(&player->body));
}

TEST(t4_a_trap_does_not_fire_through_a_wall) {
    open_room_with_free_traps();
    add_wall(51, -10, 51.25, 10);
    set_trap(join_at(52.25, 0), 50, 0);
    ck_assert_uint_eq(room.trap_count, 1);
}

TEST(w7_a_step_that_would_end_in_the_safe_zone_still_meets_a_trap_on_the_way) {
    open_room_with_free_traps();
    struct player *player = join_at(20, 0);
    set_trap(player, 2, 0);
    set_speed(player, 150);
    place(player, 4.75, 0);
    walk(player, -1, 0);
    advance(1);
    assert_at(player->body.position, 2, 0);
}

TEST(t4_the_cooldown_is_two_seconds) {
    open_room_with_free_traps();
    struct player *player = join_at(50, 0);
    walk(player, 1, 0);
    act(player, ACTION_TRAP);
    advance(2 * SECOND - 2);
    ck_assert_int_eq(act(player, ACTION_TRAP), OUTCOME_COOLING_DOWN);
    ck_assert_int_eq(act(player, ACTION_TRAP), OUTCOME_DONE);
}

TEST(t4_a_trap_arms_after_a_second_and_then_takes_even_its_owner) {
    open_room_with_free_traps();
    struct player *player = join_at(50, 0);
    act(player, ACTION_TRAP);
    advance(SECOND - 1);
    ck_assert(!is_stunned(&player->body));
    advance(1);
    ck_assert(is_stunned(&player->body));
    ck_assert_uint_eq(last_heard(EVENT_TRAP)->other, player->id);
}

TEST(t4_a_trap_lasts_ten_minutes) {
    open_room_with_free_traps();
    set_trap(join_at(20, 0), 50, 0);
    advance(598 * SECOND - 1);
    ck_assert_uint_eq(room.trap_count, 1);
    advance(1);
    ck_assert_uint_eq(room.trap_count, 0);
}

TEST(t4_a_trap_fires_within_two_and_a_half_studs) {
    open_room_with_free_traps();
    struct player *victim = join_at(52.5 + HAIR, 0);
    set_trap(join_at(20, 0), 50, 0);
    ck_assert(!is_stunned(&victim->body));
    place(victim, 52.5, 0);
    advance(1);
    ck_assert(is_stunned(&victim->body));
}

TEST(t5_a_trapped_carrier_keeps_the_egg_and_is_held_for_seven_seconds) {
    open_room_with_free_traps();
    struct player *thief = thief_of(small_egg);
    set_trap(thief, 50, 0);
    place(thief, 50, 0);
    advance(1);
    walk(thief, 1, 0);
    advance(7 * SECOND - 1);
    assert_at(thief->body.position, 50, 0);
    advance(1);
    assert_at(thief->body.position, 51, 0);
    ck_assert(thief->carrying);
}

TEST(t5_a_trap_fires_once) {
    open_room_with_free_traps();
    struct player *one = join_at(20, 0), *other = join_at(20, 0);
    set_trap(one, 50, 0);
    place(one, 50, 0);
    place(other, 50, 0);
    advance(SECOND);
    ck_assert_int_eq(is_stunned(&one->body) + is_stunned(&other->body), 1);
}

TEST(t5_a_freed_player_is_safe_from_traps_for_as_long_again) {
    open_room_with_free_traps();
    struct player *player = join_at(20, 0);
    set_trap(player, 48, 0);
    set_trap(player, 52, 0);
    place(player, 50, 0);
    advance(14 * SECOND);
    ck_assert_uint_eq(room.trap_count, 1);
    advance(1);
    ck_assert_uint_eq(room.trap_count, 0);
}

TEST(t5_a_fourth_trap_replaces_its_owners_oldest_and_all_go_when_they_leave) {
    open_room_with_free_traps();
    struct player *player = join_at(20, 0);
    set_trap(join_at(20, 0), 90, 0);
    for (int i = 0; i < 4; i++)
        set_trap(player, 50 + 10 * i, 0);
    ck_assert_uint_eq(room.trap_count, 4);
    assert_at(room.traps[1].position, 60, 0);
    leave(player);
    ck_assert_uint_eq(room.trap_count, 1);
    assert_at(room.traps[0].position, 90, 0);
}

TEST(t5_a_trap_holds_a_guardian_for_seven_seconds) {
    open_room_with_free_traps();
    set_trap(join_at(20, 50), 150, 0);
    struct player *thief = chased_thief();
    place(thief, 100, 0);
    advance(67);
    ck_assert_uint_eq(last_heard(EVENT_TRAP)->other, warden->id);
    advance(7 * SECOND - 1);
    assert_at(warden->body.position, 152, 0);
    ck_assert(announced(thief, ATTRIBUTE_CHASED));
    advance(1);
    assert_at(warden->body.position, 151, 0);
}

TEST(t6_a_bat_and_a_trap_count_together_and_then_it_walks_over_traps) {
    open_room_with_free_traps();
    struct player *friend = join_at(210, 0);
    set_trap(friend, 150, 0);
    set_trap(friend, 130, 0);
    place(chased_thief(), 100, 0);
    ck_assert_int_eq(act(friend, ACTION_BAT), OUTCOME_DONE);
    advance_until(warden, GUARDIAN_RETURNING);
    ck_assert_uint_eq(last_heard(EVENT_ENRAGED)->subject, warden->id);
    ck_assert_uint_eq(room.trap_count, 1);
    assert_at(room.traps[0].position, 130, 0);
}
