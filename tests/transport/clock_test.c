/* Transports that share ENet with a program that moves its clock, or whose wall clock jumps. */
#include "tests/support/test.h"
#include "tests/transport/pair.h"

static const int32_t steps_ms[] = {300, -300, 20000, -20000, 40000, -40000, 3600000, INT32_MIN};

TEST_EACH(a_clock_step_costs_no_link_no_message_and_no_round_trip_time, COUNT_OF(steps_ms)) {
    enum { ROUND_TRIP_MS = 100, MESSAGES = 200 };
    struct pair *pair = pair_create(PAIR_SHARED_ENET);
    pair_set_path(pair, (struct fake_path){.round_trip_ms = ROUND_TRIP_MS, .loss_percent = 10});
    pair_connect(pair);
    pair_run(pair, 10000);
    for (uint32_t i = 0; i < MESSAGES; i++) {
        if (i % 50 == 25)
            pair->enet_offset_ms += (uint32_t)steps_ms[row];
        side_send(&pair->client, CHANNEL_RELIABLE, i, 24);
        pair_run(pair, PAIR_STEP_MS);
        ck_assert_uint_lt(side_describe(&pair->client).round_trip_ms, 3 * ROUND_TRIP_MS);
    }
    pair_run(pair, 2000);
    ck_assert(pair->client.closed == 0 && pair->server.closed == 0);
    ck_assert_uint_eq(pair->server.received[CHANNEL_RELIABLE], MESSAGES);
}
