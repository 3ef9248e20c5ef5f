#include "server/config/value.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <utf8proc.h>

#include "server/config/report.h"

/* Every whole number up to here is a double; beyond it, one may have been rounded. */
#define EXACT_WHOLE_MAX 9007199254740991.0

const char *number_format(double number, char text[PHRASE_SIZE]) {
    for (int digits = 15; digits <= 17; digits++) {
        (void)snprintf(text, PHRASE_SIZE, "%.*g", digits, number);
        if (strtod(text, NULL) == number)
            break;
    }
    return text;
}

static void describe_choices(const char *const *choices, char phrase[PHRASE_SIZE]) {
    int length = 0;
    for (size_t i = 0; choices[i] && length < PHRASE_SIZE; i++) {
        const char *joint = choices[i + 1] ? ", " : " or ";
        length += snprintf(phrase + length, (size_t)(PHRASE_SIZE - length), "%s\"%s\"",
                           i > 0 ? joint : "", choices[i]);
    }
}

const char *value_describe(const struct value_type *type, char phrase[PHRASE_SIZE]) {
    if (type->wanted)
        (void)snprintf(phrase, PHRASE_SIZE, "%s", type->wanted);
    else if (type->choices)
        describe_choices(type->choices, phrase);
    else if (type->kind == VALUE_SWITCH)
        (void)snprintf(phrase, PHRASE_SIZE, "true or false");
    else if (type->kind == VALUE_SWITCH_OR_AUTO)
        (void)snprintf(phrase, PHRASE_SIZE, "true, false or \"auto\"");
    else if (type->most_characters)
        (void)snprintf(phrase, PHRASE_SIZE, "text of %.0f to %zu characters", type->least,
                       type->most_characters);
    else if (type->kind == VALUE_TEXT)
        (void)snprintf(phrase, PHRASE_SIZE, "text of %.0f to %.0f bytes", type->least, type->most);
    else
        (void)snprintf(phrase, PHRASE_SIZE, "a %snumber from %.15g to %.15g",
                       type->kind == VALUE_NUMBER ? "" : "whole ", type->least, type->most);
    return phrase;
}

/* Each parser returns what is wrong with the text, or NULL once it has stored the value. */

static const char *parse_switch(const char *text, bool *value) {
    bool is_on = strcasecmp(text, "true") == 0;
    if (!is_on && strcasecmp(text, "false") != 0)
        return "is neither true nor false";
    *value = is_on;
    return NULL;
}

static const char *parse_switch_or_auto(const char *text, enum switch_or_auto *value) {
    bool is_on = false, is_auto = strcasecmp(text, "auto") == 0;
    if (!is_auto && parse_switch(text, &is_on))
        return "is not one of the choices";
    *value = is_auto ? SWITCH_AUTO : is_on ? SWITCH_ON : SWITCH_OFF;
    return NULL;
}

static const char *parse_number(const struct value_type *type, const char *text, double *value) {
    char *end = NULL;
    double number = strtod(text, &end);
    if (end == text || *end || isnan(number))
        return "is not a number";
    if (number < type->least || number > type->most)
        return "is out of range";
    *value = number == 0 ? 0 : number; /* never minus zero */
    return NULL;
}

/* Much of the world writes ten thousand as 10.000. */
static bool may_be_thousands(const char *text) {
    size_t digits = strspn(text, "0123456789");
    return digits >= 1 && digits <= 3 && text[0] != '0' && strcmp(text + digits, ".000") == 0;
}

static const char *parse_whole(const struct value_type *type, const char *text, int64_t *value) {
    if (may_be_thousands(text))
        return "could be thousands or a decimal, so write it without the point";
    double number = 0;
    const char *fault = parse_number(type, text, &number);
    if (fault)
        return fault;
    if (number != floor(number))
        return "is not a whole number";
    if (fabs(number) <= EXACT_WHOLE_MAX) {
        *value = (int64_t)number;
        return NULL;
    }

    char *end = NULL;
    errno = 0;
    int64_t whole = strtoll(text, &end, 10);
    if (errno)
        return "is out of range";
    if (*end)
        return "is too large to be exact unless all its digits are written";
    *value = whole;
    return NULL;
}

static const char *parse_count(const struct value_type *type, const char *text, uint32_t *value) {
    int64_t whole = 0;
    const char *fault = parse_whole(type, text, &whole);
    if (!fault)
        *value = (uint32_t)whole;
    return fault;
}

static const char *find_unprintable(const char *text) {
    for (const utf8proc_uint8_t *at = (const utf8proc_uint8_t *)text; *at;) {
        utf8proc_int32_t character = 0;
        utf8proc_ssize_t length = utf8proc_iterate(at, -1, &character);
        if (length < 0)
            return "is not valid UTF-8 (save the file as UTF-8)";
        if (utf8proc_category(character) == UTF8PROC_CATEGORY_CC)
            return "has a control character in it";
        at += length;
    }
    return NULL;
}

static size_t count_characters(const char *text) {
    size_t count = 0;
    for (; *text; text++)
        count += (*text & 0xc0) != 0x80;
    return count;
}

unsigned value_find_choice(const char *const *choices, const char *text) {
    unsigned index = 0;
    while (choices[index] && strcasecmp(choices[index], text) != 0)
        index++;
    return index;
}

static const char *parse_text(const struct value_type *type, const char *text, char *value) {
    if (type->choices)
        text = type->choices[value_find_choice(type->choices, text)];
    if (!text)
        return "is not one of the choices";

    size_t length = strlen(text);
    if ((double)length < type->least)
        return "is too short";
    if ((double)length > type->most ||
        (type->most_characters && count_characters(text) > type->most_characters))
        return "is too long";
    const char *fault = find_unprintable(text);
    if (fault)
        return fault;
    if (type->accepts && !type->accepts(text))
        return "is not in the right form";
    (void)strncpy(value, text, (size_t)type->most + 1);
    return NULL;
}

static const char *parse(const struct value_type *type, const char *text, void *value) {
    switch (type->kind) {
    case VALUE_SWITCH:
        return parse_switch(text, value);
    case VALUE_SWITCH_OR_AUTO:
        return parse_switch_or_auto(text, value);
    case VALUE_COUNT:
        return parse_count(type, text, value);
    case VALUE_AMOUNT:
        return parse_whole(type, text, value);
    case VALUE_NUMBER:
        return parse_number(type, text, value);
    case VALUE_TEXT:
        break;
    }
    return parse_text(type, text, value);
}

bool value_parse(const struct value_type *type, const char *text, void *value,
                 char problem[PHRASE_SIZE]) {
    const char *fault = parse(type, text, value);
    if (!fault)
        return true;

    enum { SHOWN_MAX = 40 };
    const char *quote = type->kind == VALUE_TEXT || !*text ? "\"" : "";
    if (type->is_secret || secret_may_be_in(text, strlen(text))) {
        text = "the value";
        quote = "";
    }
    char allowed[PHRASE_SIZE];
    (void)snprintf(problem, PHRASE_SIZE, "%s%.*s%s%s %s; use %.190s", quote, SHOWN_MAX, text,
                   strlen(text) > SHOWN_MAX ? "..." : "", quote, fault,
                   value_describe(type, allowed));
    return false;
}

static void quote(const char *value, char text[VALUE_TEXT_SIZE]) {
    size_t length = 0;
    text[length++] = '"';
    for (; *value && length + 4 < VALUE_TEXT_SIZE; value++) {
        if (*value == '"' || *value == '\\')
            text[length++] = '\\';
        text[length++] = *value;
    }
    text[length++] = '"';
    text[length] = '\0';
}

const char *value_format(const struct value_type *type, const void *value,
                         char text[VALUE_TEXT_SIZE]) {
    static const char *const positions[] = {
        [SWITCH_OFF] = "false", [SWITCH_ON] = "true", [SWITCH_AUTO] = "\"auto\""};
    switch (type->kind) {
    case VALUE_SWITCH:
        (void)snprintf(text, VALUE_TEXT_SIZE, "%s", positions[*(const bool *)value]);
        break;
    case VALUE_SWITCH_OR_AUTO:
        (void)snprintf(text, VALUE_TEXT_SIZE, "%s", positions[*(const enum switch_or_auto *)value]);
        break;
    case VALUE_COUNT:
        (void)snprintf(text, VALUE_TEXT_SIZE, "%" PRIu32, *(const uint32_t *)value);
        break;
    case VALUE_AMOUNT:
        (void)snprintf(text, VALUE_TEXT_SIZE, "%" PRId64, *(const int64_t *)value);
        break;
    case VALUE_NUMBER:
        if (!strpbrk(number_format(*(const double *)value, text), ".e"))
            memcpy(text + strlen(text), ".0", sizeof ".0");
        break;
    case VALUE_TEXT:
        quote(value, text);
        break;
    }
    return text;
}

size_t value_size(const struct value_type *type) {
    static const size_t sizes[] = {
        [VALUE_SWITCH] = sizeof(bool),    [VALUE_SWITCH_OR_AUTO] = sizeof(enum switch_or_auto),
        [VALUE_COUNT] = sizeof(uint32_t), [VALUE_AMOUNT] = sizeof(int64_t),
        [VALUE_NUMBER] = sizeof(double),
    };
    return type->kind == VALUE_TEXT ? (size_t)type->most + 1 : sizes[type->kind];
}

bool value_equals(const struct value_type *type, const void *a, const void *b) {
    return (type->kind == VALUE_TEXT ? strcmp(a, b) : memcmp(a, b, value_size(type))) == 0;
}
