/* M1 to M6: what mods do to bodies, and their tools. */
#include <stdlib.h>
#include <string.h>

#include "server/game/pack.h"
#include "tests/game/support/audit.h"
#include "tests/game/support/busy_room.h"

/* These take effect on the next tick. */
static void cause(struct effect effect) {
    order(room.players, (struct command){COMMAND_EFFECT, .effect = effect});
}

static void stun(uint32_t entity, uint32_t ticks) {
    cause((struct effect){EFFECT_STUN, entity, .ticks = ticks});
}

static void throw_by(uint32_t entity, double x, double z) {
    cause((struct effect){EFFECT_THROW, entity, .throw_x = grid_from_studs(x),
                          .throw_z = grid_from_studs(z)});
}

static void change_speed(uint32_t entity, uint32_t thousandths, uint32_t ticks) {
    cause((struct effect){EFFECT_SPEED, entity, ticks, .speed_thousandths = thousandths});
}

static void lose_sight(uint32_t ticks) {
    cause((struct effect){EFFECT_LOSE_SIGHT, warden->id, .ticks = ticks});
}

static struct player *walker(void) {
    open_room();
    struct player *player = join_at(10, 80);
    walk(player, 1, 0);
    return player;
}

/* The warden has just woken at 220, and has a long way to run along z = 0. */
static struct player *distant_thief(void) {
    open_room();
    struct player *thief = thief_of(big_egg);
    place(thief, 20, 0);
    advance_until(warden, GUARDIAN_CHASING);
    assert_at(warden->body.position, 219, 0);
    return thief;
}

/* ---- Stuns and throws */

TEST(m1_a_stun_holds_a_player_for_just_its_ticks_and_a_shorter_one_changes_nothing) {
    struct player *player = walker();
    stun(player->id, 10);
    stun(player->id, 3);
    advance(11);
    assert_at(player->body.position, 11, 80);
    ck_assert_uint_eq(times_heard(EVENT_EFFECT), 1);
}

TEST(m1_stuns_never_enrage_a_guardian_and_hold_even_one_that_is_enraged) {
    distant_thief();
    for (uint32_t i = 0; i <= settings.guardian.stuns_per_theft; i++) {
        stun(warden->id, 5);
        advance(5);
    }
    ck_assert_uint_eq(warden->stuns_taken, 0);
    warden->stuns_taken = settings.guardian.stuns_per_theft;
    stun(warden->id, 5);
    advance(6);
    assert_at(warden->body.position, 218, 0);
}

TEST(m1_nor_does_one_that_is_running_at_the_next_theft) {
    struct player *thief = distant_thief();
    settings.carry.drop_on_loss = false;
    stun(warden->id, 10 * SECOND);
    act(thief, ACTION_DROP_EGG);
    thief_of(big_egg);
    ck_assert(!body_is_free(&warden->body, room.tick));
    ck_assert_uint_eq(warden->stuns_taken, 0);
}

TEST(m2_a_throw_goes_its_way_as_far_as_the_limit_or_a_wall) {
    open_room();
    add_wall(150, 0, 152, 100);
    struct player *player = join_at(10, 80);
    throw_by(player->id, 5000, -30);
    advance(SECOND);
    assert_at(player->body.position, 10 + EFFECT_THROW_MAX_STUDS, 50);
    throw_by(player->id, 90, 0);
    advance(SECOND);
    assert_at(player->body.position, 149, 50);
}

TEST(m2_a_thrown_guardian_is_stunned_until_it_lands_and_then_chases_on) {
    distant_thief();
    throw_by(warden->id, 30, 0);
    advance(throw_ticks(&settings));
    ck_assert(!body_is_free(&warden->body, room.tick));
    advance(1);
    assert_at(warden->body.position, 248, 0);
}

TEST(m2_a_creature_that_is_thrown_in_mid_lunge_gives_it_up) {
    struct creature *guard = open_with_builtin("gestalt_guard");
    struct player *carrier = carrier_at(DEN_X - 15, 0);
    advance_until_activity(guard, CREATURE_JUMPING, SECOND);
    double from_x = guard->body.position.x;
    throw_by(guard->id, 60, 0);
    advance(throw_ticks(&settings));
    assert_at(guard->body.position, from_x + 60, 0);
    ck_assert(carrier->carrying && guard->lunge_ticks == 0);
}

TEST(m5_the_dead_the_sleeping_the_paused_and_the_gone_are_neither_stunned_nor_thrown) {
    struct creature *paused = open_with_builtin("gestalt_guard");
    struct player *player = join_at(-20, 0);
    uint32_t gone = player->id;
    leave(player);
    join_at(-20, 0);
    struct player *dead = join_at(-20, 0);
    act(dead, ACTION_RESET);
    const uint32_t entities[] = {dead->id, warden->id, paused->id, gone, 0, UINT32_MAX};
    for (size_t i = 0; i < COUNT_OF(entities); i++) {
        stun(entities[i], SECOND);
        throw_by(entities[i], 10, 10);
    }
    advance(1);
    ck_assert_uint_eq(times_heard(EVENT_EFFECT), 0);
}

/* ---- Speed */

TEST(m3_a_speed_up_and_a_slow_down_multiply_and_each_ends_on_its_own_tick) {
    struct player *player = walker();
    change_speed(player->id, 4000, 10);
    change_speed(player->id, 500, 20);
    advance(30);
    assert_at(player->body.position, 10 + 10 * 2 + 10 * 0.5 + 10, 80);
}

TEST(m3_a_change_replaces_its_like_and_the_usual_speed_ends_both) {
    struct player *player = walker();
    change_speed(player->id, 4000, 100);
    change_speed(player->id, 2000, 5);
    advance(10);
    assert_at(player->body.position, 10 + 5 * 2 + 5, 80);
    change_speed(player->id, 4000, 100);
    change_speed(player->id, 500, 100);
    change_speed(player->id, SPEED_USUAL_THOUSANDTHS, 0);
    advance(10);
    assert_at(player->body.position, 35, 80);
}

TEST(m3_it_passes_the_cap_on_walk_speed_follows_training_and_outlasts_death) {
    struct player *player = walker();
    walk(player, 0, 0);
    change_speed(player->id, UINT32_MAX, UINT32_MAX);
    set_speed(player, settings.movement.max_walk_speed);
    ck_assert_double_eq(player->body.speed_studs_s, 5 * settings.movement.max_walk_speed);
    ck_assert_uint_eq(player->speed_changes.up.until, room.tick + EFFECT_MAX_SECONDS * SECOND);
    act(player, ACTION_RESET);
    advance(settings_ticks(&settings, settings.player.respawn_seconds));
    set_speed(player, 300);
    ck_assert(player_is_alive(player));
    ck_assert_double_eq(player->body.speed_studs_s, WALK_MAX_STUDS_S);
}

TEST(m3_it_can_come_on_the_tick_of_the_join_even_ahead_of_it) {
    open_room();
    change_speed(entity_id(ENTITY_PLAYER, 0, 0), 2000, SECOND);
    ck_assert_double_eq(join_at(0, 0)->body.speed_studs_s, 60);
}

TEST(m3_a_guardian_is_slowed_for_just_its_ticks) {
    distant_thief();
    change_speed(warden->id, 250, 20);
    advance(30);
    assert_at(warden->body.position, 219 - 20 * 0.25 - 10, 0);
}

TEST(m3_so_is_a_creature) {
    struct creature *statue = open_with_builtin("statue");
    carrier_at(DEN_X - 17, 0);
    advance_until_activity(statue, CREATURE_RUNNING, SECOND);
    change_speed(statue->id, 500, 1);
    ck_assert_double_eq_tol(next_stride(statue), 0.5, 0.01);
    ck_assert_double_eq_tol(next_stride(statue), 1, 0.01);
}

/* ---- Losing sight */

TEST_EACH(m4_a_guardian_turns_for_home_and_chases_again_if_the_thief_is_still_in_its_biome, 2) {
    struct player *thief = distant_thief();
    advance(60);
    lose_sight(20);
    advance(20);
    ck_assert_int_eq(last_heard(EVENT_CHASE)->chase, CHASE_GAVE_UP);
    ck_assert(warden->state == GUARDIAN_RETURNING && !announced(thief, ATTRIBUTE_CHASED));
    if (row)
        place(thief, 500, 0);
    advance(1);
    ck_assert_int_eq(warden->state, row ? GUARDIAN_RETURNING : GUARDIAN_CHASING);
}

TEST_EACH(m4_with_no_time_it_never_looks_again_whether_it_had_woken_or_not, 2) {
    open_room();
    struct player *thief = row ? chased_thief() : thief_of(big_egg);
    lose_sight(0);
    advance(20 * SECOND);
    ck_assert(warden->state == GUARDIAN_SLEEPING && thief->carrying);
}

TEST(m4_a_look_that_is_due_is_put_off_and_never_brought_forward) {
    open_room();
    thief_of(big_egg);
    lose_sight(5 * SECOND);
    lose_sight(1);
    advance(5 * SECOND);
    ck_assert_int_eq(warden->state, GUARDIAN_SLEEPING);
    advance(1);
    ck_assert_int_eq(warden->state, GUARDIAN_CHASING);
}

/* ---- Players who are behind */

static void cause_mix(const struct player *thief, uint32_t row) {
    change_speed(thief->id, 1500, 7);
    change_speed(warden->id, 600, 11);
    if (row == 1)
        stun(thief->id, 3);
    if (row == 2)
        stun(warden->id, 3);
    if (row == 3)
        lose_sight(4);
}

TEST_EACH(l1_an_effect_comes_out_the_same_for_a_thief_who_is_behind, 4) {
    enum { BEHIND = 9, STEPS = 30 };
    const struct input input = {.move_z = 1, .throttle = THROTTLE_FULL};
    struct player *thief = distant_thief();
    cause_mix(thief, row);
    walk(thief, 0, 1);
    advance(STEPS);
    struct vec2 thief_on_time = thief->body.position, warden_on_time = warden->body.position;

    thief = distant_thief();
    for (uint32_t tick = 0; tick < 2 * BEHIND; tick++) {
        if (tick == BEHIND - 2)
            cause_mix(thief, row);
        order(thief, (struct command){.kind = COMMAND_WAIT});
        for (int i = 0; i < 2 && tick >= BEHIND; i++)
            order(thief, (struct command){COMMAND_LATE_INPUT, .input = input});
        advance(1);
    }
    walk(thief, 0, 1);
    advance(STEPS - 2 * BEHIND);
    ck_assert(vec2_equal(thief->body.position, thief_on_time));
    ck_assert(vec2_equal(warden->body.position, warden_on_time));
}

/* ---- Tools */

TEST(m6_a_mods_tool_is_passed_on_unanswered_unless_the_player_cannot_act) {
    struct player *player = walker();
    order_action(player, ACTION_MOD_TOOL, 77);
    advance(1);
    ck_assert_uint_eq(last_heard(EVENT_MOD_TOOL)->subject, player->id);
    ck_assert_uint_eq(last_heard(EVENT_MOD_TOOL)->tool.action, 1);
    ck_assert_uint_eq(last_heard(EVENT_MOD_TOOL)->tool.number, 77);
    ck_assert_uint_eq(times_heard(EVENT_RESULT), 0);

    stun(player->id, SECOND);
    ck_assert_int_eq(act(player, ACTION_MOD_TOOL), OUTCOME_STUNNED);
    act(player, ACTION_RESET);
    ck_assert_int_eq(act(player, ACTION_MOD_TOOL), OUTCOME_DEAD);
    ck_assert_uint_eq(times_heard(EVENT_MOD_TOOL), 1);
}

/* ---- Anything at all */

TEST_EACH(m5_random_effects_leave_a_room_valid_and_one_that_was_saved_goes_on_alike, 4) {
    static struct audit audit;
    static struct game_events events;
    static struct room copy;
    memset(&audit, 0, sizeof audit);
    open_busy_room(16, row);
    crowd.has_mods = true;
    settings.guardian.confine_to_zone = row != 1;
    settings.guardian.fetch_own_egg = settings.eggs.carry_penalty = row >= 2;

    uint32_t seen[ENTITY_CREATURE + 1][EFFECT_LOSE_SIGHT + 1] = {0};
    while (room.tick < 120 * SECOND) {
        if (room.tick % SECOND == 0) {
            size_t size;
            require(room.tick == 0 || room_hash(&copy) == room_hash(&room));
            uint8_t *bytes = room_pack(&room, &size);
            memset(&copy, 0, sizeof copy);
            require(room_unpack(&copy, world, &settings,
                                (struct packed_room){ROOM_LAYOUT, bytes, size}));
            free(bytes);
        }
        crowd_decide(&crowd, &room);
        room_step(&copy, crowd.commands, crowd.command_count, &events);
        room_step(&room, crowd.commands, crowd.command_count, &events);
        const char *fault = audit_step(&audit, &room, &events);
        if (fault || (fault = room_find_fault(&room)))
            ck_abort_msg("tick %u: %s", room.tick, fault);
        for (const struct game_event *it = events.list; it < events.list + events.count; it++)
            if (it->kind == EVENT_EFFECT)
                seen[entity_kind(it->subject)][it->effect.kind]++;
    }
    for (enum entity_kind body = ENTITY_PLAYER; body <= ENTITY_CREATURE; body++)
        for (enum effect_kind kind = EFFECT_STUN; kind <= EFFECT_LOSE_SIGHT; kind++)
            ck_assert_msg((seen[body][kind] > 0) ==
                              (kind != EFFECT_LOSE_SIGHT || body == ENTITY_GUARDIAN),
                          "effect %d on body %d", kind, body);
}

TEST(m3_a_change_of_speed_ends_though_a_hold_skips_its_last_tick) {
    open_room();
    struct player *thief = join_at(big_egg->position.x - 1, big_egg->position.z);
    double usual = thief->body.speed_studs_s;
    change_speed(thief->id, 1500, 4);
    for (int tick = 0; tick < 6; tick++) {
        order(thief, (struct command){.kind = COMMAND_WAIT});
        advance(1);
    }
    ck_assert(thief->body.speed_studs_s > usual);
    order(thief, (struct command){.kind = COMMAND_WAIT});
    order(thief, (struct command){.kind = COMMAND_LATE_INPUT});
    order(thief, (struct command){COMMAND_ACTION, .action = {1, ACTION_TAKE_EGG, {big_egg->id}}});
    advance(1);
    ck_assert(thief->hold.active && thief->body.speed_studs_s == usual);
}
