/* Two bodies on one spot have no direction between them. The audit of every tick finds a position
 * that is not finite, and the processor remembers any NaN that was made on the way. */
#include <fenv.h>
#include <string.h>

#include "tests/game/support/habitat.h"

static void expect_no_nan_to_the_end(void) {
    advance(5 * SECOND);
    ck_assert(!fetestexcept(FE_INVALID));
}

TEST(a_guardian_catches_and_throws_a_thief_who_is_on_its_very_spot) {
    open_room();
    struct player *thief = chased_thief();
    feclearexcept(FE_INVALID);
    pin_warden(150, 0);
    place(thief, 150, 0);
    advance(SECOND);
    ck_assert_uint_eq(times_heard(EVENT_CATCH), 1);
    ck_assert(!vec2_within(thief->body.position, (struct vec2){150, 0}, 1));
    expect_no_nan_to_the_end();
}

TEST(a_bat_swung_on_one_spot_with_a_guardian_and_a_player_makes_no_nan) {
    open_room();
    settings.bat.hits_players = true;
    struct player *thief = chased_thief();
    struct player *friend = join_at(150, 0);
    join_at(150, 0);
    place(thief, 100, 0);
    pin_warden(150, 0);
    feclearexcept(FE_INVALID);
    look(friend, 0, 0);
    ck_assert_int_eq(act(friend, ACTION_BAT), OUTCOME_DONE);
    expect_no_nan_to_the_end();
}

TEST(every_built_in_creature_copes_with_players_on_its_very_spot) {
    uint32_t count = load_with("")->world->species_count;
    for (uint32_t species = 0; species < count; species++) {
        char id[WORLD_NAME_SIZE];
        memcpy(id, load_with("")->world->species[species].id, sizeof id);
        struct creature *creature = open_with_builtin(id);
        struct player *carrier = carrier_at(DEN_X, 0);
        struct player *friend = join_at(DEN_X, 0);
        feclearexcept(FE_INVALID);
        for (int tick = 0; tick < 3 * SECOND; tick++) {
            place(carrier, creature->body.position.x, creature->body.position.z);
            place(friend, creature->body.position.x, creature->body.position.z);
            if (tick == 2 * SECOND)
                order_action(friend, ACTION_BAT, 0);
            advance(1);
        }
        ck_assert(creature->is_awake);
        expect_no_nan_to_the_end();
    }
}
