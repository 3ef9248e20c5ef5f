#include "server/util/duration.h"

#include "tests/support/test.h"

TEST_EACH(a_duration_reads_back_rounded_up_to_two_units, 8) {
    static const struct {
        const char *typed, *shown;
        int64_t seconds;
    } cases[] = {
        {"1s", "1s", 1},         {"90s", "1m 30s", 90},         {"30m", "30m", 1800},
        {"1h1s", "1h 1m", 3601}, {"86399s", "1d", 86399},       {"1d 12h", "1d 12h", 129600},
        {"7d", "7d", 604800},    {"3650d", "3650d", 315360000},
    };
    int64_t seconds;
    char text[DURATION_TEXT_SIZE];
    ck_assert(duration_parse(cases[row].typed, &seconds));
    ck_assert_int_eq(seconds, cases[row].seconds);
    ck_assert_str_eq(duration_format(seconds, text), cases[row].shown);
}

TEST_EACH(what_is_not_a_duration_is_refused, 10) {
    static const char *const texts[] = {"",   "30",   "m",     "0s",      "-1h",
                                        "3M", "1.5h", "7days", "3650d1s", "99999999999999999999d"};
    int64_t seconds;
    ck_assert(!duration_parse(texts[row], &seconds));
}
