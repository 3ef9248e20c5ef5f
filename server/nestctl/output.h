/* What nestctl's output is made with. Whatever came from a player or the daemon is escaped on its
 * way, and a key that is missing or of another type reads as blank. */
#ifndef SERVER_NESTCTL_OUTPUT_H
#define SERVER_NESTCTL_OUTPUT_H

#include <jansson.h>
#include <stdbool.h>

enum { LINE_MAX_BYTES = 2000, PHRASE_SIZE = 64 };

/* One line on stderr. Always false, so that a failing function can return it. */
__attribute__((format(printf, 1, 2))) bool complain(const char *format, ...);

__attribute__((format(printf, 2, 3))) void line(FILE *out, const char *format, ...);

/* A line on stdout, after a label. */
__attribute__((format(printf, 2, 3))) void row(const char *label, const char *format, ...);

json_int_t count(const json_t *object, const char *key);
double number(const json_t *object, const char *key);
bool flag(const json_t *object, const char *key);
const char *text(const json_t *object, const char *key);
const char *text_or(const json_t *object, const char *key, const char *otherwise);

/* The longest text under that key in a list of objects, and at least `least`. */
int column_width(const json_t *list, const char *key, int least);

const char *date(json_int_t unix_ms, char phrase[PHRASE_SIZE]);

/* As a configuration file would have it. */
const char *format_value(const json_t *value, char out[LINE_MAX_BYTES]);

#endif
