/* G11, on the built-in world. */
#include "server/game/balance.h"
#include "tests/game/support/raid.h"

static struct escape escapes[BIOMES_MAX];
static struct raid raid;

static void find_escapes(void) {
    ck_assert(balance_find_escapes(built_in->world, &built_in->settings, escapes));
}

static bool wins_with(uint32_t biome, int64_t speed) {
    raid_begin(&raid, biome, speed);
    ck_assert(raid_take(&raid));
    return raid_run_home(&raid);
}

TEST(the_escape_speed_wins_and_a_hundredth_less_does_not) {
    load_built_in();
    find_escapes();
    for (uint32_t biome = 0; biome < BUILT_IN_BIOMES; biome++) {
        int64_t speed = escapes[biome].speed;
        ck_assert_msg(wins_with(biome, speed), "lost in biome %u", biome + 1);
        ck_assert_msg(!wins_with(biome, speed * 99 / 100), "won in biome %u", biome + 1);
    }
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

TEST(the_first_escape_speed_takes_about_a_minute_to_earn) {
    load_built_in();
    find_escapes();
    double seconds = (double)escapes[0].speed / built_in->settings.treadmill.speed_per_second;
    ck_assert_double_eq_tol(seconds, 60, 15);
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
