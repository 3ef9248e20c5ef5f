/* One slot's records, made by hand, and what is drawn between them. */
#include "client/interpolate.h"
#include "proto/terms.h"
#include "tests/support/test.h"

struct slot {
    struct slot_history history;
    struct track track;
};

static void hear(struct slot *slot, uint32_t tick, double x, int32_t state) {
    uint32_t place = tick % SNAPSHOT_HISTORY_TICKS;
    slot->history.newest_tick = slot->history.ticks[place] = tick;
    slot->history.poses[place] =
        (struct pose){.x = pose_from_studs(x), .state = state, .entity = 1};
}

static double x_at(struct slot *slot, double tick, bool is_creature) {
    return nc_track_follow(&slot->track, &slot->history, tick, is_creature).position.x;
}

TEST(a_relocation_is_not_walked_but_a_guardians_way_home_is) {
    struct slot creature = {0};
    hear(&creature, 10, 0, CREATURE_HIDDEN);
    hear(&creature, 11, 50, CREATURE_IDLE);
    ck_assert_double_eq(x_at(&creature, 10.5, true), 0);
    ck_assert_double_eq(x_at(&creature, 11, true), 50);

    struct slot guardian = {0};
    hear(&guardian, 10, 0, GUARDIAN_RETURNING);
    hear(&guardian, 11, 2, GUARDIAN_SLEEPING);
    ck_assert_double_eq(x_at(&guardian, 10.5, false), 1);
}

TEST(a_body_sets_off_from_where_it_stood_though_that_record_is_overwritten) {
    struct slot slot = {0};
    hear(&slot, 10, 0, 0);
    ck_assert_double_eq(x_at(&slot, 40, false), 0);
    hear(&slot, 10 + SNAPSHOT_HISTORY_TICKS, 4, 0);
    ck_assert_double_eq(x_at(&slot, 41, false), 2);
}

TEST_EACH(a_distant_body_glides_though_it_is_seldom_sent, 2) {
    uint32_t period = snapshot_period_ticks(row ? 1000 : 200, DETAIL_FULL);
    ck_assert_uint_gt(period, 2);
    struct slot slot = {0};
    for (uint32_t tick = 30; tick < 200; tick++) {
        if (tick % period == 0)
            hear(&slot, tick, tick, 0);
        nc_track_pace(&slot.track, period, 1);
        double x = x_at(&slot, tick - 2.0, false);
        if (tick > 50)
            ck_assert_double_eq_tol(x, tick - 1.0 - period, 1e-9);
    }
}
