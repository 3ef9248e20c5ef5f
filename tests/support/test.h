/* Check tests that register themselves, so that none can be written and never run. Each file
 * becomes a suite of its own name: CK_RUN_SUITE=guardian_test ./check-game runs one. */
#ifndef TESTS_SUPPORT_TEST_H
#define TESTS_SUPPORT_TEST_H

#include <check.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* A test that runs `rows` times, with `row` counting from 0. */
#define TEST_EACH(name, rows)                                                                      \
    static void name(int row);                                                                     \
    __attribute__((constructor)) static void register_##name(void) {                               \
        static const TTest test = {#name, name, __FILE__, __LINE__};                               \
        test_register(&test, (int)(rows));                                                         \
    }                                                                                              \
    static void name(__attribute__((unused)) int row)

#define TEST(name) TEST_EACH(name, 1)

void test_register(const TTest *test, int rows);

#endif
