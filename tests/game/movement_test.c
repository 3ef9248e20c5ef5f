/* W1 to W9: time, walking, walls, hazards, death. */
#include "server/game/base.h"
#include "tests/game/support/scenario.h"

TEST(w1_looking_up_does_not_shorten_a_swing) {
    open_room();
    struct player *thief = chased_thief();
    pin_warden(212, 0);
    order(thief, (struct command){COMMAND_INPUT, .input = {.look_x = 1, .look_y = 30000}});
    ck_assert_int_eq(act(thief, ACTION_BAT), OUTCOME_DONE);
}

TEST(w2_timers_round_up_to_whole_ticks) {
    open_room();
    ck_assert_uint_eq(settings_ticks(&settings, 0), 0);
    ck_assert_uint_eq(settings_ticks(&settings, 0.001), 1);
    ck_assert_uint_eq(settings_ticks(&settings, 0.1), 3);
    ck_assert_uint_eq(settings_ticks(&settings, 0.101), 4);
    ck_assert_uint_eq(settings_ticks(&settings, 0.55), 17);
}

TEST(w2_another_tick_rate_keeps_speeds_and_times) {
    open_room();
    settings.server.tick_rate = 60;
    struct player *thief = thief_of(small_egg);
    ck_assert_uint_eq(room.tick, 2 + 60);
    walk(thief, 1, 0);
    advance(60);
    assert_at(thief->body.position, 130, 50);
}

TEST(w3_a_wall_stops_a_walker_who_then_slides_along_it) {
    open_room();
    add_wall(60, -30, 70, 30);
    struct player *player = join_at(50, 0);
    walk(player, 1, 0);
    advance(SECOND);
    assert_at(player->body.position, 59, 0);
    walk(player, 3, 4);
    advance(10);
    assert_at(player->body.position, 59, 8);
}

TEST(w3_nobody_walks_off_the_map) {
    open_room();
    struct player *player = join_at(-45, 95);
    walk(player, -1, 1);
    advance(SECOND);
    assert_at(player->body.position, -49, 99);
}

TEST(w3_a_wall_stops_knockback) {
    open_room();
    add_wall(189, -30, 190, 30);
    struct player *thief = chased_thief();
    advance_until(warden, GUARDIAN_RETURNING);
    advance(SECOND);
    assert_at(thief->body.position, 191, 0);
}

TEST(w5_walk_speed_rises_by_decades_up_to_the_cap) {
    open_room();
    ck_assert_double_eq(walk_speed_studs_s(&settings, 0), 16);
    ck_assert_double_eq_tol(walk_speed_studs_s(&settings, 90), 31, 1e-9);
    ck_assert_double_eq_tol(walk_speed_studs_s(&settings, 999999990), 136, 1e-9);
    ck_assert_double_eq(walk_speed_studs_s(&settings, 9999999990), 150);
    ck_assert_double_eq(walk_speed_studs_s(&settings, INT64_MAX), 150);
}

TEST_EACH(w6_neither_a_long_direction_nor_a_high_throttle_adds_speed, 5) {
    const struct {
        struct input input;
        double studs;
    } cases[] = {
        {{.move_x = 1, .throttle = THROTTLE_FULL}, 1},
        {{.move_x = INT16_MIN, .move_z = INT16_MIN, .throttle = THROTTLE_FULL}, 1},
        {{.move_x = 1, .throttle = UINT16_MAX}, 1},
        {{.move_z = 9, .throttle = THROTTLE_FULL / 4}, 0.25},
        {{.throttle = THROTTLE_FULL}, 0},
    };
    open_room();
    struct player *player = join_at(0, 0);
    order(player, (struct command){COMMAND_INPUT, .input = cases[row].input});
    advance(1);
    ck_assert_double_le(vec2_length(player->body.position), cases[row].studs);
    ck_assert_double_ge(vec2_length(player->body.position), cases[row].studs - 2 * HAIR);
}

TEST(w6_inputs_saved_up_make_one_step) {
    open_room();
    struct player *player = join_at(0, 0);
    advance(10);
    for (int i = 0; i < 10; i++)
        order(player, (struct command){COMMAND_INPUT, .input = {1, 0, .throttle = THROTTLE_FULL}});
    advance(10);
    assert_at(player->body.position, 1, 0);
}

/* Their next step goes from (50, 0) to (55, 0). */
static void sprint(struct player *player) {
    set_speed(player, 150);
    place(player, 50, 0);
    walk(player, 1, 0);
}

TEST(w7_a_sprinter_does_not_pass_through_a_thin_wall) {
    open_room();
    add_wall(52, -10, 52.1, 10);
    struct player *player = join_at(50, 0);
    sprint(player);
    advance(1);
    assert_at(player->body.position, 51, 0);
}

TEST(w7_a_sprinter_does_not_jump_a_thin_hazard) {
    open_room();
    add_hazard(52, -10, 52.5, 10);
    struct player *player = join_at(50, 0);
    sprint(player);
    advance(1);
    ck_assert(!player_is_alive(player));
}

TEST(w7_a_sprinter_does_not_skip_a_trap) {
    open_room();
    settings.trap.requires_carried_egg = settings.trap.requires_chased = false;
    struct player *player = join_at(52.5, 2);
    act(player, ACTION_TRAP);
    place(player, 20, 0);
    advance(SECOND);
    sprint(player);
    advance(2);
    ck_assert_uint_eq(room.trap_count, 0);
    assert_at(player->body.position, 52.5, 0);
}

TEST_EACH(w7_a_sprinter_is_caught_in_the_middle_of_a_step, 2) {
    bool clear = row;
    open_room();
    struct player *thief = chased_thief();
    pin_warden(52.5, 8 + clear * HAIR);
    sprint(thief);
    advance(1);
    ck_assert_uint_eq(times_heard(EVENT_CATCH), !clear);
}

TEST_EACH(w8_the_dead_respawn_in_the_safe_zone_after_five_seconds, 3) {
    const enum player_change ways[] = {PLAYER_DIED_IN_HAZARD, PLAYER_DIED_BY_RESET,
                                       PLAYER_DIED_BY_OPERATOR};
    open_room();
    struct player *player = join_at(50, 0);
    if (ways[row] == PLAYER_DIED_IN_HAZARD)
        add_hazard(45, -5, 55, 5);
    else if (ways[row] == PLAYER_DIED_BY_RESET)
        order_action(player, ACTION_RESET, 0);
    else
        order(player, (struct command){.kind = COMMAND_KILL});
    advance(1);
    ck_assert_int_eq(last_heard(EVENT_PLAYER)->player.change, ways[row]);

    walk(player, 1, 0);
    advance(5 * SECOND - 1);
    ck_assert(!player_is_alive(player));
    assert_at(player->body.position, 50, 0);
    walk(player, 0, 0);
    advance(1);
    ck_assert(player_is_alive(player));
    assert_at(player->body.position, -20, 0);
}

TEST(w8_a_respawn_delivers_nothing) {
    open_room();
    settings.player.respawn_seconds = 0;
    struct player *thief = thief_of(small_egg);
    act(thief, ACTION_RESET);
    advance(SECOND);
    ck_assert(world_is_safe(world, thief->body.position));
    ck_assert_int_eq(small_egg->state, EGG_DROPPED);
}

TEST(w8_a_step_through_a_hazard_into_the_safe_zone_delivers_nothing) {
    open_room();
    add_hazard(1, -10, 2, 10);
    struct player *thief = thief_of(small_egg);
    sprint(thief);
    place(thief, 3, 0);
    walk(thief, -1, 0);
    advance(SECOND);
    ck_assert_int_eq(small_egg->state, EGG_NEST);
}

TEST_EACH(w9_the_stunned_and_the_knocked_cannot_move_take_swing_or_place, 2) {
    enum outcome why = row ? OUTCOME_KNOCKED_OVER : OUTCOME_STUNNED;
    open_room();
    settings.trap.requires_carried_egg = settings.trap.requires_chased = false;
    struct player *player = rejoin(row ? (struct penalty_timers){.knock_ticks = 4}
                                       : (struct penalty_timers){.stun_ticks = 4});
    place(player, 100, 50);
    walk(player, 1, 0);
    ck_assert_int_eq(begin_take(player, small_egg), why);
    ck_assert_int_eq(act(player, ACTION_BAT), why);
    ck_assert_int_eq(act(player, ACTION_TRAP), why);
    assert_at(player->body.position, 100, 50);
    ck_assert_int_eq(act(player, ACTION_TRAP), OUTCOME_DONE);
    assert_at(player->body.position, 101, 50);
}

TEST(w9_rejoining_clears_neither_stun_nor_flop) {
    open_room();
    struct player *thief = chased_thief();
    advance_until(warden, GUARDIAN_RETURNING);
    thief = rejoin(leave(thief));
    ck_assert_uint_eq(thief->body.stunned_until, room.tick + 3 * SECOND - 1);
    ck_assert_uint_eq(thief->body.knocked_until, room.tick + 2 * SECOND - 1);
}

TEST(w9_rejoining_does_not_cut_short_the_respawn_wait) {
    open_room();
    struct player *player = join_at(50, 0);
    act(player, ACTION_RESET);
    player = rejoin(leave(player));
    advance(5 * SECOND - 2);
    ck_assert(!player_is_alive(player));
    advance(1);
    ck_assert(player_is_alive(player));
}

TEST(an_id_never_names_the_next_player_in_that_seat) {
    open_room();
    struct player *player = join_at(50, 0);
    uint32_t id = player->id;
    leave(player);
    ck_assert_ptr_eq(join_at(50, 0), player);
    ck_assert_ptr_null(room_player(&room, id));
}

TEST(an_unknown_action_is_refused) {
    open_room();
    ck_assert_int_eq(act(join_at(50, 0), ACTION_UNKNOWN), OUTCOME_UNKNOWN_ACTION);
}
