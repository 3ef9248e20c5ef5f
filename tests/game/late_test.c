/* L1 to L3: a thief whose inputs come late ends just where they would have, and no further on. */
#include "tests/game/support/habitat.h"

enum { SCRIPT_TICKS = 400 };

/* What a thief does on each tick of their own. */
static struct step {
    struct input input;
    enum action_kind action;
} script[SCRIPT_TICKS];

/* Each zigzag ends among the walls. */
static void write_script(struct rng *rng) {
    struct input input = {0};
    for (uint32_t tick = 0; tick < SCRIPT_TICKS; tick++) {
        if (tick % 10 == 0)
            input = (struct input){.move_x = -100,
                                   .move_z = (int16_t)rng_between(rng, -90, 90),
                                   .throttle = (uint16_t)rng_between(rng, 700, THROTTLE_FULL),
                                   .look_x = 100};
        uint32_t roll = rng_below(rng, 80);
        script[tick] = (struct step){input, roll < 4    ? ACTION_BAT
                                            : roll == 4 ? ACTION_TRAP
                                                        : ACTION_UNKNOWN};
    }
}

static void order_step(const struct player *thief, enum command_kind kind, struct step step) {
    order(thief, (struct command){kind, .input = step.input});
    if (step.action != ACTION_UNKNOWN)
        order_action(thief, step.action, 0);
}

static void wait_for(const struct player *thief, uint32_t ticks) {
    for (; ticks > 0; ticks--) {
        order(thief, (struct command){.kind = COMMAND_WAIT});
        advance(1);
    }
}

/* One tick of the room, in which they play `count` of their own. */
static void play_late(const struct player *thief, const struct step *steps, uint32_t count) {
    order(thief, (struct command){.kind = COMMAND_WAIT});
    for (uint32_t i = 0; i < count; i++)
        order_step(thief, COMMAND_LATE_INPUT, steps[i]);
    advance(1);
}

struct ending {
    struct vec2 thief;
    uint32_t knocked_at, hits, traps, stuns;
};

/* With no `rng`, every input is on time. */
static struct ending play_script(struct rng *rng) {
    open_room();
    for (int i = 0; i < 5; i++)
        add_wall(30 * i + 30, -15 + 6 * i, 30 * i + 33, -3 + 6 * i);
    struct player *thief = thief_of(big_egg);
    for (uint32_t done = 0; done < SCRIPT_TICKS;) {
        uint32_t count = 1;
        if (rng && thief->ticks_behind < 10 && rng_below(rng, 20) == 0)
            wait_for(thief, 1 + rng_below(rng, 20));
        if (thief->ticks_behind == 0) {
            order_step(thief, COMMAND_INPUT, script[done]);
            advance(1);
        } else {
            count += done + 1 < SCRIPT_TICKS && rng_below(rng, 4) != 0;
            play_late(thief, &script[done], count);
        }
        done += count;
    }
    return (struct ending){thief->body.position, thief->knocked_at, times_heard(EVENT_HIT),
                           room.last_trap_id, times_heard(EVENT_ENRAGED)};
}

TEST(l1_a_chase_comes_out_the_same_however_late_its_inputs_are) {
    uint32_t catches = 0, hits = 0, enraged = 0;
    for (uint64_t seed = 0; seed < 60; seed++) {
        struct rng rng = {seed};
        write_script(&rng);
        struct ending on_time = play_script(NULL), late = play_script(&rng);
        ck_assert_msg(vec2_equal(on_time.thief, late.thief) &&
                          on_time.knocked_at == late.knocked_at && on_time.hits == late.hits &&
                          on_time.traps == late.traps && on_time.stuns == late.stuns,
                      "seed %u differs", (unsigned)seed);
        catches += on_time.knocked_at != 0;
        hits += on_time.hits;
        enraged += on_time.stuns;
    }
    ck_assert(catches > 5 && catches < 55 && hits > 5 && enraged > 0);
}

TEST(l1_the_guardian_waits_with_its_thief_and_the_rest_of_the_room_goes_on) {
    open_room();
    struct player *walker = join_at(100, 0), *thief = chased_thief();
    struct vec2 before = warden->body.position;
    walk(walker, 1, 0);
    wait_for(thief, 15);
    assert_at(warden->body.position, before.x, before.z);
    assert_at(walker->body.position, 115, 0);
}

TEST(l3_who_is_waited_for_no_longer_stands_through_what_they_owe) {
    open_room();
    struct player *thief = chased_thief();
    wait_for(thief, 15);
    ck_assert_uint_eq(times_heard(EVENT_CATCH), 0);
    advance(1);
    ck_assert_uint_eq(times_heard(EVENT_CATCH), 1);
    ck_assert_uint_eq(thief->ticks_behind, 0);
}

TEST(l3_a_guardian_whose_thief_drops_the_egg_has_lost_no_time) {
    open_room();
    struct player *thief = chased_thief();
    place(thief, 100, 0);
    double x = warden->body.position.x;
    wait_for(thief, 15);
    play_late(thief, &(struct step){.action = ACTION_DROP_EGG}, 1);
    ck_assert_double_le(warden->body.position.x, x - 16);
}

TEST(l3_a_guardian_whose_waiting_thief_is_robbed_has_lost_no_time) {
    open_room();
    settings.bat.hits_players = true;
    struct player *robber = join_at(95, 0), *thief = chased_thief();
    place(thief, 100, 0);
    look(robber, 1, 0);
    double x = warden->body.position.x;
    wait_for(thief, 20);
    order_action(robber, ACTION_BAT, 0);
    wait_for(thief, 1);
    ck_assert_double_le(warden->body.position.x, x - 21);
}

TEST(l3_a_guardian_that_makes_up_its_ticks_may_grab_an_egg_whose_time_is_up) {
    open_room();
    settings.carry.dropped_return_seconds = 0.2;
    struct player *thief = chased_thief();
    warden->body.position = (struct vec2){120, 0};
    place(thief, 100, 0);
    wait_for(thief, 20);
    play_late(thief, &(struct step){.action = ACTION_DROP_EGG}, 1);
    ck_assert_int_eq(big_egg->state, EGG_HAULED);
    ck_assert_uint_eq(big_egg->paused_ticks, 0);
}

TEST(l3_a_late_trap_gives_other_players_its_whole_warning) {
    open_room();
    struct player *rival = join_at(100, 50), *thief = chased_thief();
    place(thief, 100, 0);
    wait_for(thief, 20);
    play_late(thief, &(struct step){.action = ACTION_TRAP}, 1);
    place(rival, 100, 0);
    place(thief, 50, 0);
    advance(SECOND - 1);
    ck_assert_uint_eq(room.trap_count, 1);
    advance(1);
    ck_assert(!body_is_free(&rival->body, room.tick));
}

TEST(l3_a_friends_hit_stuns_a_waiting_guardian_for_no_more_of_its_ticks) {
    open_room();
    struct player *friend = join_at(100, 50), *thief = chased_thief();
    place(friend, warden->body.position.x - 1, 0);
    look(friend, 1, 0);
    wait_for(thief, 15);
    order_action(friend, ACTION_BAT, 0);
    wait_for(thief, 1);
    ck_assert_uint_eq(warden->body.stunned_until - player_tick(&room, thief), 3 * SECOND);
}

TEST(l3_a_hold_takes_its_whole_time_however_far_behind_it_begins) {
    open_room();
    struct player *thief = join_at(100, 50);
    wait_for(thief, 15);
    order(thief, (struct command){.kind = COMMAND_WAIT});
    order(thief, (struct command){.kind = COMMAND_LATE_INPUT});
    order_action(thief, ACTION_TAKE_EGG, small_egg->id);
    advance(SECOND);
    ck_assert(!thief->carrying);
    advance(1);
    ck_assert(thief->carrying);
}

TEST(l3_who_catches_up_with_one_egg_and_drops_it_is_no_sooner_at_another) {
    open_room();
    struct player *thief = chased_thief();
    place(thief, 100, 50);
    wait_for(thief, 15);
    while (thief->ticks_behind > 0)
        play_late(thief, (struct step[2]){0}, 2);
    order_action(thief, ACTION_DROP_EGG, 0);
    order_action(thief, ACTION_TAKE_EGG, small_egg->id);
    advance(SECOND + 15);
    ck_assert(!thief->carrying);
    advance(1);
    ck_assert(thief->carrying);
}

TEST_EACH(l1_a_creature_runs_at_its_victim_in_step_with_them, 2) {
    struct creature *creature = open_with_builtin(row ? "statue" : "gestalt_guard");
    struct player *carrier = carrier_at(DEN_X + 17, 0);
    advance_until_activity(creature, CREATURE_RUNNING, THINK_TICKS);
    wait_for(carrier, 20);
    assert_at(creature->body.position, DEN_X + 1, 0);
    play_late(carrier, (struct step[2]){0}, 2);
    assert_at(creature->body.position, DEN_X + 3, 0);
}

TEST(l2_nobody_catches_up_past_a_creature_that_has_yet_to_notice_them) {
    struct creature *creature = open_with_builtin("statue");
    struct player *carrier = carrier_at(DEN_X + 40, 0);
    advance_to_next_think();
    ck_assert(!creatures_may_notice(&room, carrier));
    place(carrier, DEN_X + 20, 0);
    ck_assert(creatures_may_notice(&room, carrier));
    place(carrier, DEN_X + 17, 0);
    advance_until_activity(creature, CREATURE_RUNNING, THINK_TICKS);
    ck_assert(!creatures_may_notice(&room, carrier));
}
