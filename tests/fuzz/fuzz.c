/* Joins a target to libFuzzer, which has `main`. Seeds and the dictionary reach it as files in
 * memory, so a run leaves nothing on disk but its findings. */
#include "tests/fuzz/fuzz.h"

#include <errno.h>
#include <jansson.h>
#include <sanitizer/lsan_interface.h>
#include <signal.h>
#include <sodium.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "server/game/rng.h"
#include "server/util/log.h"

#define CPU_SECONDS_OPTION "--cpu-seconds="
#define DESCRIPTOR_PATH "/proc/self/fd/%d"

enum { SEEDS_MAX = 512, WORDS_MAX = 2048, WORD_MAX_BYTES = 64, ARGUMENTS_MAX = 256 };

/* Only there to end a hang, on however busy a machine. */
enum { TIMEOUT_SECONDS = 120 };

enum { FROZEN_SECONDS = 1800000000 };

static struct {
    int seeds[SEEDS_MAX];
    char *words[WORDS_MAX];
    char *arguments[ARGUMENTS_MAX];
    size_t seed_count, word_count;
    int argument_count;

    unsigned long runs, cpu_seconds;
    bool is_over;
    struct rng mutations, secrets;
} fuzz;

/* ---- Check's assertions, without its runner */

void _mark_point(const char *file, int line) { /* NOLINT(*-reserved-identifier) */
    (void)file;
    (void)line;
}

/* NOLINTNEXTLINE(*-reserved-identifier) */
void _ck_assert_failed(const char *file, int line, const char *expr, const char *msg, ...) {
    va_list arguments;
    va_start(arguments, msg);
    printf("%s:%d: %s: ", file, line, expr);
    if (msg)
        vprintf(msg, arguments);
    va_end(arguments);
    putchar('\n');
    fflush(stdout);
    abort();
}

/* ---- For targets */

static int memory_file(const void *bytes, size_t size) {
    int file = memfd_create("fuzz", 0);
    ck_assert_msg(file >= 0 && write(file, bytes, size) == (ssize_t)size, "%s", strerror(errno));
    return file;
}

void fuzz_add_seed(const void *bytes, size_t size) {
    ck_assert_uint_le(size, fuzz_target.max_bytes);
    ck_assert_uint_lt(fuzz.seed_count, SEEDS_MAX);
    fuzz.seeds[fuzz.seed_count++] = memory_file(bytes, size);
}

void fuzz_add_word(const char *text) {
    if (text[0] == '\0' || strlen(text) > WORD_MAX_BYTES)
        return;
    for (size_t i = 0; i < fuzz.word_count; i++)
        if (strcmp(fuzz.words[i], text) == 0)
            return;
    ck_assert_uint_lt(fuzz.word_count, WORDS_MAX);
    fuzz.words[fuzz.word_count++] = fuzz_text((const uint8_t *)text, strlen(text));
}

const char *fuzz_file(const void *bytes, size_t size) {
    static int file = -1;
    static char path[32];
    if (file >= 0)
        close(file);
    file = memory_file(bytes, size);
    snprintf(path, sizeof path, DESCRIPTOR_PATH, file);
    return path;
}

char *fuzz_text(const uint8_t *bytes, size_t size) {
    char *text = malloc(size + 1);
    ck_assert_ptr_nonnull(text);
    memcpy(text, bytes, size);
    text[size] = '\0';
    return text;
}

uint32_t fuzz_choose(size_t count) {
    return (uint32_t)(rng_next(&fuzz.mutations) % count);
}

const char *fuzz_choose_word(void) {
    return fuzz.word_count > 0 ? fuzz.words[fuzz_choose(fuzz.word_count)] : "";
}

/* ---- Chance that repeats */

static uint32_t secret_number(void) {
    return (uint32_t)rng_next(&fuzz.secrets);
}

static void secret_bytes(void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)bytes)[i] = (uint8_t)secret_number();
}

static void fix_chance(void) {
    static randombytes_implementation source = {.random = secret_number, .buf = secret_bytes};
    randombytes_set_implementation(&source);
    ck_assert_int_ge(sodium_init(), 0);
    json_object_seed(1);
    fuzz.secrets = (struct rng){0};
}

/* With --wrap, our own code's clocks stand still: even timing a commit takes one branch or another.
 * They stand far ahead, so that a thread which waits for a deadline does wait. */
/* NOLINTNEXTLINE(*-reserved-identifier) */
int __wrap_clock_gettime(clockid_t which, struct timespec *time) {
    (void)which;
    *time = (struct timespec){.tv_sec = FROZEN_SECONDS};
    return 0;
}

/* ---- libFuzzer's command line */

__attribute__((format(printf, 1, 2))) static void add_argument(const char *format, ...) {
    ck_assert_int_lt(fuzz.argument_count + 1, ARGUMENTS_MAX);
    va_list arguments;
    va_start(arguments, format);
    ck_assert_int_ge(vasprintf(&fuzz.arguments[fuzz.argument_count++], format, arguments), 0);
    va_end(arguments);
}

static void add_seeds_argument(void) {
    char list[SEEDS_MAX * 32];
    int length = 0;
    ck_assert_uint_gt(fuzz.seed_count, 0);
    for (size_t i = 0; i < fuzz.seed_count; i++)
        length += sprintf(list + length, "," DESCRIPTOR_PATH, fuzz.seeds[i]);
    add_argument("-seed_inputs=%s", list + 1);
}

static void add_dictionary_argument(void) {
    int file = memory_file("#\n", 2);
    for (size_t i = 0; i < fuzz.word_count; i++) {
        char line[4 * WORD_MAX_BYTES + 1];
        for (size_t k = 0; fuzz.words[i][k]; k++)
            sprintf(line + 4 * k, "\\x%02x", (uint8_t)fuzz.words[i][k]);
        dprintf(file, "\"%s\"\n", line);
    }
    add_argument("-dict=" DESCRIPTOR_PATH, file);
}

static void take_argument(const char *argument) {
    struct stat status;
    if (strncmp(argument, CPU_SECONDS_OPTION, strlen(CPU_SECONDS_OPTION)) == 0) {
        char *end;
        fuzz.cpu_seconds = strtoul(argument + strlen(CPU_SECONDS_OPTION), &end, 10);
        if (*end == '\0' && fuzz.cpu_seconds > 0)
            return;
        fprintf(stderr, "%s: use a whole number above 0\n", argument);
        exit(2);
    }
    if (stat(argument, &status) == 0 && S_ISREG(status.st_mode))
        add_argument("-close_fd_mask=0");
    add_argument("%s", argument);
}

static void report_brief_run(void) {
    if (fuzz.runs >= fuzz_target.brief_runs)
        printf("ok 1 - %s\n", program_invocation_short_name);
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    fix_chance();
    fuzz_target.prepare();
    if (fuzz_target.finish)
        atexit(fuzz_target.finish);

    add_argument("%s", (*argv)[0]);
    add_seeds_argument();
    add_dictionary_argument();
    add_argument("-max_len=%zu", fuzz_target.max_bytes);
    add_argument("-timeout=%d", TIMEOUT_SECONDS);
    add_argument("-report_slow_units=%d", TIMEOUT_SECONDS);
    add_argument("-artifact_prefix=%s-", (*argv)[0]);
    add_argument("-close_fd_mask=2"); /* the log; a sanitizer's report still shows */
    add_argument("-print_funcs=0");
    add_argument("-print_final_stats=1");
    if (*argc == 1) {
        add_argument("-seed=1");
        add_argument("-runs=%u", fuzz_target.brief_runs);
        add_argument("-use_cmp=0"); /* what memcmp is given may hold an address or the time */
        atexit(report_brief_run);
    }
    for (int i = 1; i < *argc; i++)
        take_argument((*argv)[i]);
    *argc = fuzz.argument_count;
    *argv = fuzz.arguments;
    return 0;
}

/* ---- Running */

/* libFuzzer's own limit is in wall time. It takes SIGUSR1 as a request to stop, but then leaves
 * without looking for leaks or running atexit's functions. */
static void stop_if_time_is_up(void) {
    unsigned long used_seconds = (unsigned long)(clock() / CLOCKS_PER_SEC);
    if (used_seconds < fuzz.cpu_seconds)
        return;
    __lsan_do_leak_check();
    printf("stat::cpu_seconds: %lu\n", used_seconds);
    fflush(stdout);
    if (fuzz_target.finish)
        fuzz_target.finish();
    fuzz.is_over = true;
    raise(SIGUSR1);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    if (fuzz.is_over)
        return 0;
    fuzz.secrets = (struct rng){0};
    log_set_level(LOG_LEVEL_DEBUG);
    fuzz_target.run(bytes, size);
    fuzz.runs++;
    if (fuzz.cpu_seconds > 0)
        stop_if_time_is_up();
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t max_bytes, unsigned seed) {
    fuzz.mutations.state = seed;
    bool is_targets_turn = fuzz_target.mutate && fuzz_choose(4) > 0;
    return (is_targets_turn ? fuzz_target.mutate : LLVMFuzzerMutate)(bytes, size, max_bytes);
}
