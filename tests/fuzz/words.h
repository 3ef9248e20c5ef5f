/* Text made of words and punctuation, mutated a word at a time so that most of it still parses. */
#ifndef TESTS_FUZZ_WORDS_H
#define TESTS_FUZZ_WORDS_H

#include "tests/fuzz/fuzz.h"

/* Adds each word of the text to the dictionary, but for numbers. */
void words_learn(const char *text);

/* A `mutate` for struct fuzz_target. */
size_t words_mutate(uint8_t *bytes, size_t size, size_t max_bytes);

#endif
