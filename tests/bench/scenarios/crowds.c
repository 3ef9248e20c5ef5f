/* The `crowds` scenario of ./dev bench. tests/crowds/games.h says how the games are played. */
#include <stdio.h>

#include "tests/crowds/games.h"
#include "tests/support/test.h"

enum { GAMES = 20 };

/* Whole turns of the built-in world's scheduled event, and more of them where the race is close. */
static uint32_t hours_for(struct farm farm) {
    bool is_close = farm.hopping == STAY_PUT || farm.hopping == WAIT_FOR_EACH_RESET;
    return is_close && !farm.is_under_old_rules ? 16 : 4;
}

TEST(a_full_room_feeds_its_newcomers) {
    static const struct crowd crowds[] = {
        {1, 0, GAMES, "eggs.fill_spare_nests=false"},   {1, 0, GAMES, NULL},
        {15, 0, GAMES, "eggs.fill_spare_nests=false"},  {15, 0, GAMES, NULL},
        {15, 30, GAMES, "eggs.fill_spare_nests=false"}, {15, 30, GAMES, NULL},
    };
    printf("Seconds to a first egg, over %d games\n"
           "Newcomers  Ticks apart  Spare nests  Median    p90  Races lost\n",
           GAMES);
    bool is_slow = false;
    for (const struct crowd *it = crowds; it < crowds + COUNT_OF(crowds); it++) {
        struct waits waits = crowd_play(*it);
        printf("%9u%13u%13s%8.1f%7.1f%12.0f\n", it->newcomers, it->ticks_apart,
               it->setting ? "off" : "on", waits.median_seconds, waits.p90_seconds,
               waits.median_races_lost);
        is_slow |= !it->setting && waits.median_seconds >= 20;
    }
    ck_assert_msg(!is_slow, "the median wait is 20 s or more");
}

/* Prints a row, and returns the best hopper's rare eggs for each that staying put earns. */
static double compare(struct farm farm) {
    double eggs[HOPPING_COUNT], best = 0;
    printf("%-5s%-6s%-5s", farm.wants_big ? "big" : "near", farm.is_busy ? "yes" : "no",
           farm.is_under_old_rules ? "off" : "on");
    for (farm.hopping = STAY_PUT; farm.hopping < HOPPING_COUNT; farm.hopping++) {
        farm.minutes = 60 * hours_for(farm);
        eggs[farm.hopping] = rare_eggs_an_hour(farm);
        printf("%8.1f", eggs[farm.hopping]);
        if (farm.hopping != STAY_PUT && eggs[farm.hopping] > best)
            best = eggs[farm.hopping];
    }
    printf("%8.2f\n", best / eggs[STAY_PUT]);
    fflush(stdout);
    return best / eggs[STAY_PUT];
}

TEST(hopping_is_no_way_to_farm) {
    puts("Rare eggs an hour\nEggs Busy  Rules    Stay   Named  Public    Come    Wait   Ratio");
    bool has_gained = false;
    for (int row = 0; row < 4; row++) {
        struct farm farm = {.wants_big = row < 2, .is_busy = row % 2};
        has_gained |= compare(farm) > 1.25;
        farm.is_under_old_rules = true;
        compare(farm);
    }
    ck_assert_msg(!has_gained, "hopping earned over 1.25 times the rare eggs of staying put");
}
