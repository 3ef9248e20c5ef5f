/* One typed value and its text, the same in a file, on a command line and in the manual. */
#ifndef SERVER_CONFIG_VALUE_H
#define SERVER_CONFIG_VALUE_H

#include <stdbool.h>
#include <stddef.h>

#include "server/game/settings.h"

/* Bytes enough for any explanation, and for any value with every character escaped. */
enum { PHRASE_SIZE = 320, VALUE_TEXT_SIZE = 1100 };

enum value_kind {
    VALUE_SWITCH,         /* bool */
    VALUE_SWITCH_OR_AUTO, /* enum switch_or_auto */
    VALUE_COUNT,          /* uint32_t */
    VALUE_AMOUNT,         /* int64_t */
    VALUE_NUMBER,         /* double */
    VALUE_TEXT,           /* char[most + 1]: UTF-8 with no control characters */
};

struct value_type {
    enum value_kind kind;
    double least, most;            /* inclusive; for text, its length in bytes */
    size_t most_characters;        /* if set, a further limit on text */
    const char *const *choices;    /* if set, the only texts allowed, in any case; ends with NULL */
    bool (*accepts)(const char *); /* if set, a further test of text */
    const char *wanted;            /* if set, says what is allowed better than the limits do */
    bool is_secret;                /* only --print-config may show it */
};

/* Text needs no quotes. On failure `value` is untouched and `problem` has the cause and cure. */
bool value_parse(const struct value_type *type, const char *text, void *value,
                 char problem[PHRASE_SIZE]);

/* As a file would have it, so text is quoted. It reads back to the very same value. */
const char *value_format(const struct value_type *type, const void *value,
                         char text[VALUE_TEXT_SIZE]);

/* The index of `text`, in any case; or of the NULL that ends the choices. */
unsigned value_find_choice(const char *const *choices, const char *text);

size_t value_size(const struct value_type *type);
bool value_equals(const struct value_type *type, const void *a, const void *b);

/* What is allowed, such as "a number from 0 to 6". */
const char *value_describe(const struct value_type *type, char phrase[PHRASE_SIZE]);

/* The shortest digits that read back as `number`. */
const char *number_format(double number, char text[PHRASE_SIZE]);

#endif
