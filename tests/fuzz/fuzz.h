/* What a fuzz target is. Each is one file that defines `fuzz_target`, linked with $(FUZZ_LIBS).
 *
 *     fuzz-NAME                       the brief run, with a fixed seed: a test
 *     fuzz-NAME --cpu-seconds=N ...   a long run; other arguments are libFuzzer's
 *     fuzz-NAME FILE                  one input again, with the log shown
 *
 * Check's assertions, and so the tests' helpers, work in a target: one that fails is a finding. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include <stddef.h>
#include <stdint.h>

#include "tests/support/test.h"

struct fuzz_target {
    size_t max_bytes;    /* of an input */
    unsigned brief_runs; /* seeds included; about two seconds' worth */

    /* Once, before any input: makes the seeds and the dictionary, and whatever `run` only reads. */
    void (*prepare)(void);

    /* Must leave nothing behind that the next input could meet. libsodium's random bytes start
     * afresh for each, and clock_gettime stands still. */
    void (*run)(const uint8_t *bytes, size_t size);

    /* Optional: changes an input in a way that suits its format, and returns the new size. It takes
     * turns with libFuzzer's own mutations. */
    size_t (*mutate)(uint8_t *bytes, size_t size, size_t max_bytes);

    /* Optional: removes what `prepare` put on disk. Not called after a finding. */
    void (*finish)(void);
};

extern const struct fuzz_target fuzz_target;

/* For `prepare`. All are copied. A word of over 64 bytes is left out. */
void fuzz_add_seed(const void *bytes, size_t size);
void fuzz_add_word(const char *text);

/* The path of a file in memory with these contents, until the next call. */
const char *fuzz_file(const void *bytes, size_t size);

/* The bytes with a NUL after them, for the caller to free. */
char *fuzz_text(const uint8_t *bytes, size_t size);

/* For `mutate`: a number below `count`, a word of the dictionary, and libFuzzer's own mutation. */
uint32_t fuzz_choose(size_t count);
const char *fuzz_choose_word(void);
size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t max_bytes);

#endif
