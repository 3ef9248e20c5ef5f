/* G11, on the built-in world. */
#include "server/game/balance.h"
#include "tests/game/support/raid.h"

static struct escape escapes[BIOMES_MAX];
static struct raid raid;

static void find_escapes(void) {
    ck_assert(balance_find_escapes(built_in->world, &built_in->settings, escapes));
}

static double radians_within(struct rng *rng, double degrees) {
    return rng_between(rng, -degrees, degrees) * M_PI / 180;
}

/* A person stops up to a stud inside the prompt and 30 degrees off the line home, sets off 200 ms
 * after the pickup, and steers up to 10 degrees wrong, afresh every 200 ms. They aim to
 * pass 3 studs wide of corners. */
static bool person_escapes(uint32_t biome, int64_t speed, uint64_t seed) {
    const struct settings *settings = &built_in->settings;
    uint32_t reaction_ticks = settings_ticks(settings, 0.2);
    struct rng rng = {seed};
    raid_begin(&raid, biome, speed);
    double side = radians_within(&rng, 30), studs = settings->eggs.pickup_distance - rng_unit(&rng);
    raid_stand_at(&raid, vec2_add(raid_egg(&raid)->position,
                                  (struct vec2){-studs * cos(side), studs * sin(side)}));
    raid_hold(&raid);
    for (uint32_t tick = 0; tick < reaction_ticks; tick++)
        raid_wait(&raid);
    REQUIRE(raid_thief(&raid)->carrying);

    while (raid_thief(&raid)->carrying) {
        double error = radians_within(&rng, 10);
        route_forget(&raid.route);
        for (uint32_t tick = 0; tick < reaction_ticks; tick++)
            raid_veer(&raid, error);
    }
    return raid_egg(&raid)->state == EGG_GONE;
}

LONG_TEST_EACH(people_escape_at_the_speed_shown_and_not_at_half_of_it, BUILT_IN_BIOMES) {
    enum { RUNS = 500 };
    load_built_in();
    find_escapes();
    keep_from_walls(3);
    uint32_t biome = (uint32_t)row, at_shown = 0, at_half = 0;
    for (uint64_t seed = 0; seed < RUNS; seed++) {
        at_shown += person_escapes(biome, escapes[biome].speed, seed);
        at_half += person_escapes(biome, escapes[biome].speed / 2, seed);
    }
    ck_assert_uint_ge(at_shown, RUNS * 99 / 100);
    ck_assert_uint_lt(at_half, RUNS * 5 / 100);
}

static bool wins_perfectly(uint32_t biome, int64_t speed) {
    raid_begin(&raid, biome, speed);
    ck_assert(raid_take(&raid));
    return raid_run_home(&raid);
}

TEST(the_speed_found_for_a_perfect_run_wins_and_a_hundredth_less_does_not) {
    load_built_in();
    ck_assert(balance_measure(built_in->world, &built_in->settings,
                              balance_perfect_run(&built_in->settings), escapes));
    for (uint32_t biome = 0; biome < BUILT_IN_BIOMES; biome++) {
        int64_t speed = escapes[biome].speed;
        ck_assert_msg(wins_perfectly(biome, speed), "lost in biome %u", biome + 1);
        ck_assert_msg(!wins_perfectly(biome, speed * 99 / 100), "won in biome %u", biome + 1);
    }
}

static int64_t last_speed_with_tools(void) {
    ck_assert(balance_find_escapes_with_tools(built_in->world, &built_in->settings, escapes));
    return escapes[BUILT_IN_BIOMES - 1].speed;
}

TEST(the_speed_with_tools_uses_whichever_tool_is_better) {
    load_built_in();
    struct settings *settings = &built_in->settings;
    int64_t with_traps = last_speed_with_tools();
    settings->trap.stun_seconds = 0;
    int64_t with_bat = last_speed_with_tools();
    settings->bat.usable_while_carrying = false;
    int64_t with_neither = last_speed_with_tools();
    find_escapes();

    ck_assert_int_lt(with_traps, with_bat / 10);
    ck_assert_int_lt(with_bat, with_neither / 10);
    ck_assert_double_eq_tol((double)with_neither / (double)escapes[BUILT_IN_BIOMES - 1].speed, 1,
                            0.1);
}

TEST(each_biome_asks_more_than_the_last_and_less_than_its_guardians_speed) {
    load_built_in();
    find_escapes();
    for (uint32_t biome = 0; biome < BUILT_IN_BIOMES; biome++) {
        ck_assert(escapes[biome].is_winnable);
        ck_assert_double_lt(escapes[biome].walk_speed_studs_s,
                            built_in->world->guardians[biome].speed_studs_s);
        if (biome > 0)
            ck_assert_int_gt(escapes[biome].speed, 5 * escapes[biome - 1].speed);
    }
}

TEST(the_first_escape_speed_takes_a_minute_or_two_to_earn) {
    load_built_in();
    find_escapes();
    double seconds = (double)escapes[0].speed / built_in->settings.treadmill.speed_per_second;
    ck_assert_double_eq_tol(seconds, 90, 30);
}

TEST(the_escape_speed_follows_the_settings) {
    load_built_in();
    find_escapes();
    struct settings *settings = &built_in->settings, usual = *settings;
    int64_t usual_speed = escapes[4].speed;

    settings->guardian.awake_delay = 1.1;
    find_escapes();
    ck_assert_int_lt(escapes[4].speed, usual_speed);

    *settings = usual;
    settings->guardian.catch_distance = 20;
    find_escapes();
    ck_assert_int_gt(escapes[4].speed, usual_speed);

    *settings = usual;
    settings->eggs.carry_penalty = true;
    find_escapes();
    ck_assert_int_gt(escapes[4].speed, usual_speed);
}

TEST(a_biome_that_needs_more_than_the_cap_is_flagged) {
    load_built_in();
    built_in->settings.movement.max_walk_speed = 125;
    find_escapes();
    ck_assert(escapes[8].is_winnable);
    ck_assert(!escapes[9].is_winnable);
}

TEST(a_guardian_too_slow_to_catch_anyone_asks_no_speed) {
    load_built_in();
    built_in->world->guardians[0].speed_studs_s = 10;
    find_escapes();
    ck_assert(escapes[0].is_winnable);
    ck_assert_int_eq(escapes[0].speed, 0);
}

TEST_EACH(the_last_two_guardians_chase_even_a_thief_at_the_cap, 2) {
    load_built_in();
    raid_begin(&raid, BUILT_IN_BIOMES - 1 - (uint32_t)row, INT64_MAX);
    ck_assert(raid_take(&raid));
    ck_assert(raid_run_home(&raid));
    ck_assert_uint_ne(raid_guardian(&raid)->chase_began_tick, 0);
}
