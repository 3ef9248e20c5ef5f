/* Loads a configuration and keeps what the loader said about it. */
#ifndef TESTS_CONFIG_LOADING_H
#define TESTS_CONFIG_LOADING_H

#include "server/config/config.h"
#include "tests/support/test.h"

struct loading {
    struct config *config;
    int errors, warnings;
    char messages[8192];
};

enum { TEXT_SIZE = 65536 };

/* Glen, from 0 to 200 with a rock at [65, 0], and Fen, up to 300. It has no creatures. */
extern const char small_world[];

/* Returns `edited`: the text with its first `old` replaced. */
const char *edit_text(const char *text, const char *old, const char *new, char edited[TEXT_SIZE]);

/* The result lasts until the next call. */
const struct loading *load_source(struct config_source source);

/* As the file test.conf, with one override or NULL. */
const struct loading *load_text(const char *text, const char *override);

/* What --print-config would print, loaded afresh. */
const struct loading *load_printed(const struct config *config);

void expect_clean(const struct loading *loading);
void expect_said(const struct loading *loading, const char *words);
void expect_refused(const struct loading *loading, const char *words);

#endif
