/* N7 and N8 as players meet them. The `crowds` benchmark plays the same games for longer. */
#include "tests/crowds/games.h"
#include "tests/support/test.h"

#define NO_SPARES "eggs.fill_spare_nests=false"

LONG_TEST(half_of_15_newcomers_have_an_egg_within_20_seconds) {
    struct crowd crowd = {.newcomers = 15, .games = 3};
    ck_assert_double_lt(crowd_play(crowd).median_seconds, 20);
    crowd.setting = NO_SPARES;
    ck_assert_double_gt(crowd_play(crowd).median_seconds, 40);
}

TEST(spare_nests_give_nothing_to_a_player_who_is_alone_or_among_idle_guests) {
    uint32_t eggs = eggs_among_idlers(0, NO_SPARES);
    ck_assert_uint_gt(eggs, 50);
    ck_assert_uint_eq(eggs_among_idlers(0, NULL), eggs);
    ck_assert_uint_le(eggs_among_idlers(15, NULL), eggs);
}

/* WAIT_FOR_EACH_RESET comes too close to staying put for so short a game to tell them apart. */
static const enum hopping hoppers[] = {OPEN_NAMED_ROOMS, REJOIN_PUBLIC_ROOM, COME_FOR_EACH_RESET};

LONG_TEST_EACH(hopping_earns_at_most_a_quarter_more_rare_eggs, COUNT_OF(hoppers)) {
    struct farm farm = {STAY_PUT, .minutes = 20};
    double staying = rare_eggs_an_hour(farm);
    ck_assert_double_gt(staying, 0);
    farm.hopping = hoppers[row];
    ck_assert_double_le(rare_eggs_an_hour(farm), 1.25 * staying);
    farm.is_under_old_rules = true;
    ck_assert_double_gt(rare_eggs_an_hour(farm), 3 * staying);
}
