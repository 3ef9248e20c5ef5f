/* Check tests that register themselves, so that none can be written and never run. Each file
 * becomes a suite of its own name: CK_RUN_SUITE=guardian_test ./check-game runs one. */
#ifndef TESTS_SUPPORT_TEST_H
#define TESTS_SUPPORT_TEST_H

#include <check.h>
#include <stdbool.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define TEST_TAGGED(name, rows, is_unsanitized)                                                    \
    static void name(int row);                                                                     \
    __attribute__((constructor)) static void register_##name(void) {                               \
        static const TTest test = {#name, name, __FILE__, __LINE__};                               \
        test_register(&test, (int)(rows), is_unsanitized);                                         \
    }                                                                                              \
    static void name(__attribute__((unused)) int row)

/* A test that runs `rows` times, with `row` counting from 0. */
#define TEST_EACH(name, rows) TEST_TAGGED(name, rows, false)
#define TEST(name) TEST_EACH(name, 1)

/* For a slow test that reaches no code that others do not. ./dev test runs it in the plain build
 * only, by CK_EXCLUDE_TAGS=unsanitized. */
#define UNSANITIZED_TEST_EACH(name, rows) TEST_TAGGED(name, rows, true)
#define UNSANITIZED_TEST(name) UNSANITIZED_TEST_EACH(name, 1)

void test_register(const TTest *test, int rows, bool is_unsanitized);

#endif
