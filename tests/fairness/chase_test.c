/* A small part of the table that `./dev bench --scenario fairness` prints. */
#include "tests/fairness/trial.h"
#include "tests/support/test.h"

enum { CHASES = 20 };

static const uint32_t biomes[] = {1, 5, 10};

/* Returns the rate on the clean link. */
static double compare_links(struct cell cell) {
    struct trial *clean = trial_create(CLEAN_PATH, true), *poor = trial_create(POOR_PATH, true);
    double percent = trial_escape_percent(clean, cell, CHASES);
    ck_assert_double_le(fabs(trial_escape_percent(poor, cell, CHASES) - percent), 5);

    ck_assert_uint_gt(clean->predictions.corrections.count, 1000);
    ck_assert_uint_eq(clean->predictions.mispredicted, 0);
    ck_assert_uint_gt(poor->predictions.corrections.count, 1000);
    ck_assert_double_lt(prediction_stats_correction_studs(&poor->predictions, 99), 0.5);
    trial_destroy(clean);
    trial_destroy(poor);
    return percent;
}

UNSANITIZED_TEST_EACH(near_the_escape_speed_a_runners_speed_decides_and_not_its_link,
                      COUNT_OF(biomes)) {
    double percent = compare_links((struct cell){BOT_RUNNER, biomes[row], PACE_NEAR});
    ck_assert_double_gt(percent, 30);
    ck_assert_double_lt(percent, 90);
}

UNSANITIZED_TEST_EACH(a_fighter_with_a_quarter_of_the_escape_speed_gets_home_on_any_link,
                      COUNT_OF(biomes)) {
    ck_assert_double_ge(compare_links((struct cell){BOT_FIGHTER, biomes[row], PACE_QUARTER}), 85);
}

UNSANITIZED_TEST(a_poor_link_does_not_save_a_runner_who_is_too_slow) {
    ck_assert_double_eq(compare_links((struct cell){BOT_RUNNER, 1, PACE_QUARTER}), 0);
}
