/* What cheating gains: the `cheater` scenario of ./dev bench. contest.h says how it is measured. */
#include <stdio.h>

#include "tests/client/contest.h"
#include "tests/support/test.h"

enum { GAMES = 3, GAME_SECONDS = 600 };

static const char *const speeds[] = {"0", "10000", "1000000000"};
static const struct fake_path paths[] = {
    {.round_trip_ms = 0},
    {.round_trip_ms = 150, .jitter_ms = 20, .loss_percent = 5},
};

/* Prints a row, and returns the cheater's eggs for each of the looter's. */
static double compare(const char *speed, struct fake_path path) {
    char setting[64];
    snprintf(setting, sizeof setting, "player.starting_speed=%s", speed);
    struct contest contest = {
        .kind = BOT_LOOTER,
        .biome = 1,
        .settings = OVERRIDES(setting, "creatures.enabled=false"),
        .path = path,
        .games = GAMES,
        .seconds = GAME_SECONDS,
    };
    double honest = contest_play(contest).eggs_per_minute;
    contest.kind = BOT_CHEATER;
    double cheating = contest_play(contest).eggs_per_minute;
    printf("%10s%12u%9.2f%9.2f%8.2f\n", speed, path.round_trip_ms, honest, cheating,
           cheating / honest);
    return cheating / honest;
}

TEST(cheating_gains_nothing) {
    printf("Eggs a minute, over %d games of %d s\n%10s%12s%9s%9s%8s\n", GAMES, GAME_SECONDS,
           "Speed", "link (ms)", "looter", "cheater", "ratio");
    bool has_gained = false;
    for (size_t i = 0; i < sizeof speeds / sizeof *speeds; i++)
        for (size_t j = 0; j < sizeof paths / sizeof *paths; j++)
            has_gained |= compare(speeds[i], paths[j]) > 1;
    ck_assert_msg(!has_gained, "the cheater delivered more than the looter");
}
