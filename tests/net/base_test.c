#include "tests/net/harness.h"

/* With one slot and an inventory of two, where an egg goes shows in how many can be brought. */
TEST_EACH(deliveries_fill_the_inventory_and_without_free_placement_the_slots_too, 2) {
    struct harness *harness = START(row ? "base.free_placement=false" : "base.free_placement=true",
                                    "base.slots=1", "base.inventory_size=2");
    struct client *thief = harness_join(harness, VISITOR(0));
    for (int trip = 0; trip < 2 + row; trip++) {
        harness_walk_to(harness, thief, SMALL_NEST_X);
        ck_assert_int_eq(harness_take(harness, thief, SMALL_NEST), OUTCOME_DONE);
        harness_walk_to(harness, thief, SPAWN_X);
        RUN_UNTIL(harness, thief->view.eggs[SMALL_NEST].state == EGG_NEST);
    }
    harness_walk_to(harness, thief, SMALL_NEST_X);
    ck_assert_int_eq(harness_take(harness, thief, SMALL_NEST), OUTCOME_INVENTORY_FULL);
    ck_assert_uint_eq(harness_stats(harness).deliveries, 2 + row);
    harness_stop(harness);
}
