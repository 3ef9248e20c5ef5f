/* One column of the table in docs/measurements.md, as JSON. fairness.py puts the columns together.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/fairness/trial.h"
#include "tests/support/test.h"

enum { CHASES_MAX = 100000 };

static const uint32_t biomes[] = {1, 5, 10};
static const char *const paces[PACE_COUNT] = {"0.25", "0.7 to 1.4", "2"};

static void print_cells(struct trial *trial, enum bot_kind kind, uint32_t chases) {
    const char *comma = "";
    for (size_t i = 0; i < sizeof biomes / sizeof *biomes; i++) {
        for (enum pace pace = 0; pace < PACE_COUNT; pace++, comma = ", ") {
            double percent =
                trial_escape_percent(trial, (struct cell){kind, biomes[i], pace}, chases);
            printf("%s{\"biome\": %u, \"pace\": \"%s\", \"percent\": %.1f}", comma, biomes[i],
                   paces[pace], percent);
        }
    }
}

static bool is_chosen(const char *variable, const char *value) {
    const char *given = getenv(variable);
    return given && strcmp(given, value) == 0;
}

/* The trial asserts with Check, so this is a test, and its options come from the environment. */
TEST(every_chase_ends) {
    const char *given = getenv("FAIRNESS_CHASES");
    unsigned long chases = given ? strtoul(given, NULL, 10) : 0;
    ck_assert_msg(chases >= 1 && chases <= CHASES_MAX, "set FAIRNESS_CHASES, from 1 to %d",
                  CHASES_MAX);
    struct trial *trial = trial_create(is_chosen("FAIRNESS_LINK", "poor") ? POOR_PATH : CLEAN_PATH,
                                       !is_chosen("FAIRNESS_COMPENSATION", "off"));
    printf("{\"cells\": [");
    print_cells(trial, is_chosen("FAIRNESS_BOT", "fighter") ? BOT_FIGHTER : BOT_RUNNER,
                (uint32_t)chases);
    const struct prediction_stats *predictions = &trial->predictions;
    printf("], \"snapshots\": %" PRIu64 ", \"mispredicted\": %" PRIu64 ", \"corrected\": %" PRIu64
           ", \"p99_studs\": %.2f, \"worst_studs\": %.2f}\n",
           predictions->corrections.count, predictions->mispredicted, predictions->corrected,
           prediction_stats_correction_studs(predictions, 99),
           prediction_stats_correction_studs(predictions, 100));
    trial_destroy(trial);
}
