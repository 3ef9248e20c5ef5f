#include "tests/support/test.h"

#include <stdlib.h>
#include <string.h>

/* There only under AddressSanitizer. */
/* NOLINTNEXTLINE(*-reserved-identifier) */
__attribute__((weak)) int __lsan_do_recoverable_leak_check(void);

/* Only there to end a hang; no test is judged by how long it takes. */
enum { TIMEOUT_SECONDS = 300 };
enum { SUITES_MAX = 64, SUITE_NAME_SIZE = 64 };

static struct file {
    const char *path;
    char name[SUITE_NAME_SIZE];
    TCase *tests[TEST_TAG_COUNT];
} files[SUITES_MAX];
static size_t file_count;

static TCase *create_case(const char *name, const char *tags) {
    TCase *tests = tcase_create(name);
    tcase_set_timeout(tests, TIMEOUT_SECONDS);
    tcase_set_tags(tests, tags);
    return tests;
}

static struct file *find_file(const char *path) {
    for (size_t i = 0; i < file_count; i++)
        if (strcmp(files[i].path, path) == 0)
            return &files[i];
    if (file_count == SUITES_MAX)
        abort();

    struct file *file = &files[file_count++];
    const char *base = strrchr(path, '/') + 1;
    memcpy(file->name, base, strcspn(base, ".") % SUITE_NAME_SIZE);
    file->path = path;
    file->tests[TEST_USUAL] = create_case(file->name, "usual");
    file->tests[TEST_UNSANITIZED] = create_case(file->name, "unsanitized");
    file->tests[TEST_LONG] = create_case(file->name, "long");
    return file;
}

void test_register(const TTest *test, int rows, int usual_rows, enum test_tag tag) {
    struct file *file = find_file(test->file);
    tcase_add_loop_test(file->tests[TEST_USUAL], test, 0, usual_rows);
    tcase_add_loop_test(file->tests[tag], test, usual_rows, rows);
}

int main(void) {
    SRunner *runner = srunner_create(NULL);
    for (struct file *file = files; file < files + file_count; file++) {
        Suite *suite = suite_create(file->name);
        for (size_t tag = 0; tag < TEST_TAG_COUNT; tag++)
            suite_add_tcase(suite, file->tests[tag]);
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
    /* To run nothing means a misspelt choice, but many programs have no test of this tag. */
    const char *tags = getenv("CK_INCLUDE_TAGS");
    bool may_be_none = tags && strcmp(tags, "unsanitized") == 0;
    return failed == 0 && (ran > 0 || may_be_none) ? EXIT_SUCCESS : EXIT_FAILURE;
}
