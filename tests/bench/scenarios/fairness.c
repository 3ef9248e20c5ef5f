/* One cell of the tables in docs/fairness.md, as JSON. fairness.py puts the cells together. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/fairness/trial.h"
#include "tests/support/test.h"

static const char *option(const char *name) {
    const char *given = getenv(name);
    return given ? given : "";
}

static double number(const char *name) {
    return strtod(option(name), NULL);
}

static enum bot_kind chosen_kind(void) {
    enum bot_kind kind = 0;
    while (kind < BOT_KIND_COUNT && strcmp(option("BOT"), bot_kind_name(kind)) != 0)
        kind++;
    return kind;
}

/* The trial asserts with Check, so this is a test, and its options come from the environment. */
TEST(every_chase_ends) {
    struct cell cell = {
        .bot = {.kind = chosen_kind(),
                .biome = (uint32_t)number("BIOME"),
                .target = number("CREATURES") ? TARGET_BY_A_CREATURE : TARGET_BIG,
                .is_unarmed = number("UNARMED")},
        .shares = {number("LEAST"), number("MOST")},
        .is_of_speed_shown = number("SHOWN"),
        .has_friend = number("FRIEND"),
    };
    struct fake_path path = {.round_trip_ms = (uint32_t)number("LATENCY"),
                             .jitter_ms = 2 * (uint32_t)number("JITTER"),
                             .loss_percent = number("LOSS"),
                             .gap_period_ms = 1000 * (uint32_t)number("GAPS"),
                             .is_stream = number("STREAM")};
    ck_assert_msg(cell.bot.kind < BOT_KIND_COUNT && cell.bot.biome >= 1 && number("CHASES") >= 1,
                  "run this with ./dev bench --scenario fairness");

    struct trial *trial = trial_create(path, getenv("SETTING"));
    double percent = trial_escape_percent(trial, cell, (uint32_t)number("CHASES"));
    const struct prediction_stats *stats = &trial->predictions;
    printf("{\"percent\": %.1f, \"friend_percent\": %.1f, \"snapshots\": %" PRIu64
           ", \"mispredicted\": %" PRIu64 ", \"corrected\": %" PRIu64
           ", \"correction_p99\": %.2f, \"chaser_p99\": %.2f}\n",
           percent, 100.0 * trial->friend_hits / number("CHASES"), stats->snapshots,
           stats->mispredicted, stats->corrections.count, percentile_studs(&stats->corrections, 99),
           percentile_studs(&stats->chaser_errors, 99));
    trial_destroy(trial);
}
