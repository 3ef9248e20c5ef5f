#include "tests/support/test.h"

#include <stdlib.h>
#include <string.h>

/* There only under AddressSanitizer. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
__attribute__((weak)) int __lsan_do_recoverable_leak_check(void);

/* Only there to end a hang; no test is judged by how long it takes. */
enum { TIMEOUT_SECONDS = 120 };
enum { SUITES_MAX = 64, SUITE_NAME_SIZE = 64 };

static struct {
    const char *file;
    char name[SUITE_NAME_SIZE];
    TCase *tests;
} suites[SUITES_MAX];
static size_t suite_count;

static TCase *tests_of_file(const char *file) {
    for (size_t i = 0; i < suite_count; i++)
        if (strcmp(suites[i].file, file) == 0)
            return suites[i].tests;
    if (suite_count == SUITES_MAX)
        abort();

    const char *base = strrchr(file, '/') + 1;
    char *name = suites[suite_count].name;
    memcpy(name, base, strcspn(base, ".") % SUITE_NAME_SIZE);
    suites[suite_count].file = file;
    suites[suite_count].tests = tcase_create(name);
    tcase_set_timeout(suites[suite_count].tests, TIMEOUT_SECONDS);
    return suites[suite_count++].tests;
}

void test_register(const TTest *test, int rows) {
    tcase_add_loop_test(tests_of_file(test->file), test, 0, rows);
}

int main(void) {
    SRunner *runner = srunner_create(NULL);
    for (size_t i = 0; i < suite_count; i++) {
        Suite *suite = suite_create(suites[i].name);
        suite_add_tcase(suite, suites[i].tests);
        srunner_add_suite(runner, suite);
    }

    /* Each test's process ends with a search for leaks through all static memory. After one here,
     * they inherit those pages and need not each fault them in. */
    if (__lsan_do_recoverable_leak_check && __lsan_do_recoverable_leak_check() != 0)
        return EXIT_FAILURE;
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    int ran = srunner_ntests_run(runner);
    srunner_free(runner);
    return failed == 0 && ran > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
