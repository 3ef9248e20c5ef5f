/* Transports that share ENet with a program that moves its clock, or whose wall clock jumps. */
#include "tests/support/test.h"
#include "tests/transport/rig.h"

static const int32_t steps_ms[] = {300, -300, 20000, -20000, 40000, -40000, 3600000, INT32_MIN};

TEST_EACH(a_clock_step_costs_no_link_no_message_and_no_round_trip_time, COUNT_OF(steps_ms)) {
    enum { ROUND_TRIP_MS = 100, MESSAGES = 200 };
    struct rig *rig = rig_create(RIG_SHARED_ENET);
    rig_set_path(rig, (struct fake_path){.round_trip_ms = ROUND_TRIP_MS, .loss_percent = 10});
    rig_connect(rig);
    rig_run(rig, 10000);
    for (uint32_t i = 0; i < MESSAGES; i++) {
        if (i % 50 == 25)
            rig->enet_offset_ms += (uint32_t)steps_ms[row];
        side_send(&rig->client, CHANNEL_RELIABLE, i, 24);
        rig_run(rig, RIG_STEP_MS);
        ck_assert_uint_lt(side_describe(&rig->client).round_trip_ms, 3 * ROUND_TRIP_MS);
    }
    rig_run(rig, 2000);
    ck_assert(rig->client.closed == 0 && rig->server.closed == 0);
    ck_assert_uint_eq(rig->server.received[CHANNEL_RELIABLE], MESSAGES);
}
