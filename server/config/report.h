/* Reports and counts the problems found in a configuration, as `FILE:LINE: key: cause; cure`. */
#ifndef SERVER_CONFIG_REPORT_H
#define SERVER_CONFIG_REPORT_H

#include <libconfig.h>
#include <stdbool.h>

#include "server/config/config.h"

#define PRINTF_LIKE(index) __attribute__((format(printf, index, (index) + 1)))

enum { KEY_SIZE = 160 };

/* libconfig allows no dot in a name, so the scanner writes this in its place. */
enum { DOT_STAND_IN = '*' };

struct report {
    config_report_fn *callback;
    void *context;
    const char *origin; /* the file or option being read */
    unsigned error_count;
    bool hides_lines; /* of a text that nobody could look up */
    bool *is_refused; /* for each setting of the table */
};

/* Line 0 is none. Returns false, for the caller to pass on. */
PRINTF_LIKE(3) bool report_line(struct report *report, unsigned line, const char *format, ...);

/* These give the node's line and key. The error returns false. */
PRINTF_LIKE(3)
bool report_error(struct report *report, const config_setting_t *node, const char *format, ...);
PRINTF_LIKE(3)
void report_warning(struct report *report, const config_setting_t *node, const char *format, ...);

/* Such as `world.biomes[2].name`. Lists count from 1. */
const char *node_key(const config_setting_t *node, char key[KEY_SIZE]);

/* The likeliest meaning of a mistyped word. Set `typed`, offer each candidate, then read `best`,
 * which stays NULL if none was close. */
struct guess {
    const char *typed;
    const char *best;
    size_t edits;
};

/* Compares with `spelling`, and remembers `meaning`. */
void guess_offer(struct guess *guess, const char *spelling, const char *meaning);

/* ---- Keeping passwords out of messages that quote what an operator typed. The table says which
 * settings are secret, but a mistake may put the value under another name, or under none. */

#define SECRET_STAND_IN "(hidden)"

/* Whether the text has either of libpq's ways to give a password, or a word that is, or nearly is,
 * the last part of a secret setting's name. It errs towards yes. */
bool secret_may_be_in(const char *text, size_t length);

/* The text itself, or SECRET_STAND_IN. */
const char *secret_hide(const char *text);

#endif
