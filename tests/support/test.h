/* Check tests that register themselves, so that none can be written and never run. Each file
 * becomes a suite of its own name: CK_RUN_SUITE=guardian_test ./check-game runs one. */
#ifndef TESTS_SUPPORT_TEST_H
#define TESTS_SUPPORT_TEST_H

#include <check.h>
#include <stdbool.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* For what is checked on every packet or tick. Check's own assertions write to a file each time
 * that they pass, which is too slow. */
#define REQUIRE(condition) ((condition) ? (void)0 : ck_abort_msg("not so: %s", #condition))

/* By these ./dev chooses where a test runs. Rows from `usual_rows` on have the test's own. */
enum test_tag { TEST_USUAL, TEST_UNSANITIZED, TEST_LONG, TEST_TAG_COUNT };

#define TEST_ROWS(name, rows, usual_rows, tag)                                                     \
    static void name(int row);                                                                     \
    __attribute__((constructor)) static void register_##name(void) {                               \
        static const TTest test = {#name, name, __FILE__, __LINE__};                               \
        test_register(&test, (int)(rows), (int)(usual_rows), tag);                                 \
    }                                                                                              \
    static void name(__attribute__((unused)) int row)

/* A test that runs `rows` times, with `row` counting from 0. */
#define TEST_EACH(name, rows) TEST_ROWS(name, rows, rows, TEST_USUAL)
#define TEST(name) TEST_EACH(name, 1)

/* For a slow test whose rows differ only in luck or timing. */
#define TEST_SEEDS(name, rows) TEST_ROWS(name, rows, 2, TEST_UNSANITIZED)

/* For a slow test that reaches no code that others do not. */
#define UNSANITIZED_TEST_EACH(name, rows) TEST_ROWS(name, rows, 0, TEST_UNSANITIZED)
#define UNSANITIZED_TEST(name) UNSANITIZED_TEST_EACH(name, 1)

/* For a test that measures odds over many games. It is left to ./dev long-test. */
#define LONG_TEST_EACH(name, rows) TEST_ROWS(name, rows, 0, TEST_LONG)
#define LONG_TEST(name) LONG_TEST_EACH(name, 1)

void test_register(const TTest *test, int rows, int usual_rows, enum test_tag tag);

#endif
