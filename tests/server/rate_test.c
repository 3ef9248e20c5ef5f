#include "server/util/rate.h"
#include "tests/support/test.h"

static uint32_t take_all(struct bucket *bucket, struct rate rate, uint64_t now_ms) {
    uint32_t count = 0;
    while (bucket_take(bucket, rate, now_ms))
        count++;
    return count;
}

TEST(a_bucket_allows_a_burst_and_then_its_rate_and_rest_saves_up_no_more) {
    struct bucket bucket = {0};
    struct rate rate = {10, SECOND_MS};
    ck_assert_uint_eq(take_all(&bucket, rate, 0), 10);
    ck_assert_uint_eq(take_all(&bucket, rate, 99), 0);
    ck_assert_uint_eq(take_all(&bucket, rate, 100), 1);
    ck_assert_uint_eq(take_all(&bucket, rate, 600), 5);
    ck_assert_uint_eq(take_all(&bucket, rate, MINUTE_MS), 10);
}

TEST(a_rate_that_does_not_divide_its_period_holds_over_time) {
    struct bucket bucket = {0};
    uint32_t count = 0;
    for (uint64_t now_ms = 0; now_ms <= MINUTE_MS; now_ms += 20)
        count += take_all(&bucket, (struct rate){240, SECOND_MS}, now_ms);
    ck_assert_double_eq_tol(count, 240 * 61, 5);
}
