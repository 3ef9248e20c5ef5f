/* A small part of the tables that `./dev bench --scenario fairness` prints. */
#include "tests/fairness/trial.h"
#include "tests/support/test.h"

enum { CHASES = 20 };

static const uint32_t biomes[] = {1, 5, 10};

#define NEAR ((struct span){0.7, 1.4})
#define QUARTER ((struct span){0.25, 0.25})
#define FIFTIETH ((struct span){0.02, 0.02})

static struct prediction_stats stats; /* of the last run */

static double escape_percent(struct cell cell, struct fake_path path, const char *setting) {
    struct trial *trial = trial_create(path, setting);
    double percent = trial_escape_percent(trial, cell, CHASES);
    stats = trial->predictions;
    trial_destroy(trial);
    return percent;
}

/* Returns the rate on the clean link. */
static double compare_links(struct cell cell) {
    double percent = escape_percent(cell, CLEAN_PATH, NULL);
    ck_assert_uint_gt(stats.snapshots, 1000);
    ck_assert_uint_eq(stats.mispredicted, 0);

    const struct fake_path paths[] = {BAD_PATH, GAPPY_PATH, TCP_PATH};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        ck_assert_double_le(fabs(escape_percent(cell, paths[i], NULL) - percent), 5);
        ck_assert_uint_gt(stats.chaser_errors.count, 500);
        ck_assert_double_lt(percentile_studs(&stats.chaser_errors, 99), 2);
    }
    return percent;
}

UNSANITIZED_TEST_EACH(near_the_escape_speed_a_runners_speed_decides_and_not_its_link,
                      COUNT_OF(biomes)) {
    double percent =
        compare_links((struct cell){{BOT_RUNNER, .biome = biomes[row]}, .shares = NEAR});
    ck_assert_double_gt(percent, 20);
    ck_assert_double_lt(percent, 90);
}

LONG_TEST_EACH(a_slow_player_who_anticipates_bats_the_guardian_on_any_link, COUNT_OF(biomes)) {
    struct cell cell = {{BOT_ANTICIPATING, .biome = biomes[row]}, .shares = QUARTER};
    ck_assert_double_ge(compare_links(cell), 90);
}

LONG_TEST(a_fighter_is_drawn_its_own_hits_and_traps_as_they_happen) {
    ck_assert_double_ge(compare_links((struct cell){{BOT_FIGHTER, .biome = 5}, .shares = QUARTER}),
                        85);
}

LONG_TEST(a_poor_link_does_not_save_a_runner_who_is_too_slow) {
    ck_assert_double_eq(compare_links((struct cell){{BOT_RUNNER, .biome = 1}, .shares = QUARTER}),
                        0);
}

LONG_TEST_EACH(from_the_prompt_the_speed_shown_wins_and_half_of_it_loses, COUNT_OF(biomes)) {
    struct cell cell = {{BOT_REACTING, .biome = biomes[row], .is_unarmed = true},
                        {1, 1},
                        .is_of_speed_shown = true};
    ck_assert_double_eq(escape_percent(cell, POOR_PATH, NULL), 100);
    cell.shares = (struct span){0.5, 0.5};
    ck_assert_double_eq(escape_percent(cell, POOR_PATH, NULL), 0);
}

UNSANITIZED_TEST(gaps_lose_chases_if_the_server_does_not_wait) {
    struct cell cell = {{BOT_RUNNER, .biome = 5}, .shares = {1.25, 1.25}};
    ck_assert_double_eq(escape_percent(cell, GAPPY_PATH, NULL), 100);
    ck_assert_double_le(escape_percent(cell, GAPPY_PATH, "lag.max_wait_seconds=0"), 70);
}

LONG_TEST(a_cheater_that_fakes_gaps_escapes_no_more_often_than_a_runner) {
    struct cell cell = {{BOT_RUNNER, .biome = 5, .target = TARGET_BIG}, .shares = NEAR};
    double honest = escape_percent(cell, CLEAN_PATH, NULL);
    cell.bot.kind = BOT_CHEATER;
    double cheating = escape_percent(cell, CLEAN_PATH, NULL);
    ck_assert_double_gt(cheating, 0);
    ck_assert_double_le(cheating, honest);
}

LONG_TEST(at_250_ms_a_creatures_warning_leaves_time_to_bat_it) {
    struct cell cell = {{BOT_REACTING, .biome = 5, .target = TARGET_BY_A_CREATURE},
                        .shares = FIFTIETH};
    ck_assert_double_ge(escape_percent(cell, BAD_PATH, NULL), 90);
    ck_assert_double_le(escape_percent(cell, BAD_PATH, "creatures.warning_seconds=0"), 30);
    cell.bot.is_unarmed = true;
    ck_assert_double_le(escape_percent(cell, BAD_PATH, NULL), 30);
}

LONG_TEST(rewinding_lets_a_friend_bat_a_guardian_that_is_drawn_in_the_past) {
    struct cell cell = {{BOT_RUNNER, .biome = 5}, {1.25, 1.25}, .has_friend = true};
    for (int is_on = 0; is_on < 2; is_on++) {
        struct trial *trial = trial_create(BAD_PATH, is_on ? NULL : "lag.max_rewind_seconds=0");
        trial_escape_percent(trial, cell, CHASES);
        ck_assert_double_eq_tol(trial->friend_hits, is_on ? CHASES : 0, 2.5);
        trial_destroy(trial);
    }
}
