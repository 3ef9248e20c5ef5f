#include "server/config/report.h"

#include <ctype.h>
#include <stdarg.h>
#include <string.h>
#include <utf8proc.h>

#include "server/config/table.h"

enum { MESSAGE_SIZE = 1024, DEPTH_SHOWN_MAX = 16 };

/* A message quotes the file, which may hold anything. It must stay one line of valid text. */
static void make_printable(char *text) {
    while (*text) {
        utf8proc_int32_t character = 0;
        utf8proc_ssize_t length = utf8proc_iterate((utf8proc_uint8_t *)text, -1, &character);
        if (length < 0 || utf8proc_category(character) == UTF8PROC_CATEGORY_CC)
            *text++ = '?';
        else
            text += length;
    }
}

__attribute__((format(printf, 5, 0))) static void
send_message(struct report *report, enum config_severity severity, unsigned line, const char *key,
             const char *format, va_list arguments) {
    char place[sizeof ":4294967295"] = "";
    if (line > 0 && !report->hides_lines)
        (void)snprintf(place, sizeof place, ":%u", line);

    char message[MESSAGE_SIZE];
    int length = snprintf(message, sizeof message, "%.400s%s: %s%s", report->origin, place, key,
                          *key ? ": " : "");
    (void)vsnprintf(message + length, sizeof message - (size_t)length, format, arguments);
    make_printable(message);

    report->error_count += severity == CONFIG_ERROR;
    report->callback(report->context, severity, message);
}

bool report_line(struct report *report, unsigned line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    send_message(report, CONFIG_ERROR, line, "", format, arguments);
    va_end(arguments);
    return false;
}

bool report_error(struct report *report, const config_setting_t *node, const char *format, ...) {
    char key[KEY_SIZE];
    va_list arguments;
    va_start(arguments, format);
    send_message(report, CONFIG_ERROR, node->line, node_key(node, key), format, arguments);
    va_end(arguments);
    return false;
}

void report_warning(struct report *report, const config_setting_t *node, const char *format, ...) {
    char key[KEY_SIZE];
    va_list arguments;
    va_start(arguments, format);
    send_message(report, CONFIG_WARNING, node->line, node_key(node, key), format, arguments);
    va_end(arguments);
}

const char *node_key(const config_setting_t *node, char key[KEY_SIZE]) {
    const config_setting_t *chain[DEPTH_SHOWN_MAX];
    size_t depth = 0;
    for (; node->parent && depth < DEPTH_SHOWN_MAX; node = node->parent)
        chain[depth++] = node;

    key[0] = '\0';
    while (depth > 0) {
        node = chain[--depth];
        size_t length = strlen(key);
        if (node->name)
            (void)snprintf(key + length, KEY_SIZE - length, "%s%s", length ? "." : "", node->name);
        else
            (void)snprintf(key + length, KEY_SIZE - length, "[%d]", config_setting_index(node) + 1);
    }
    for (char *dot = strchr(key, DOT_STAND_IN); dot; dot = strchr(dot, DOT_STAND_IN))
        *dot = '.';
    return key;
}

/* ---- Guessing what was meant */

static size_t lesser(size_t a, size_t b) {
    return a < b ? a : b;
}

/* Levenshtein's distance, blind to case. */
static size_t count_edits(const char *typed, const char *spelling) {
    size_t length = strnlen(spelling, KEY_SIZE);
    size_t row[KEY_SIZE + 1];
    for (size_t k = 0; k <= length; k++)
        row[k] = k;

    for (; *typed; typed++) {
        size_t diagonal = row[0]++;
        for (size_t k = 1; k <= length; k++) {
            bool differs =
                tolower((unsigned char)*typed) != tolower((unsigned char)spelling[k - 1]);
            size_t edits = lesser(diagonal + differs, lesser(row[k], row[k - 1]) + 1);
            diagonal = row[k];
            row[k] = edits;
        }
    }
    return row[length];
}

void guess_offer(struct guess *guess, const char *spelling, const char *meaning) {
    size_t edits = count_edits(guess->typed, spelling);
    size_t allowed = lesser((strlen(spelling) + 2) / 3, 3);
    if (edits <= allowed && (!guess->best || edits < guess->edits)) {
        guess->best = meaning;
        guess->edits = edits;
    }
}

/* ---- Secrets */

static bool suggests_secret(const char *word) {
    struct guess guess = {.typed = word};
    guess_offer(&guess, "password", "");
    guess_offer(&guess, "sslpassword", "");
    for (const struct setting *it = setting_table; it < setting_table + setting_count; it++)
        if (it->type.is_secret)
            guess_offer(&guess, strchr(it->name, '.') + 1, "");
    return guess.best && guess.edits <= 2;
}

bool secret_may_be_in(const char *text, size_t length) {
    for (size_t at = 0; at < length;) {
        char word[KEY_SIZE];
        size_t used = 0;
        for (; at < length && isalpha((unsigned char)text[at]); at++)
            if (used + 1 < sizeof word)
                word[used++] = text[at];
        word[used] = '\0';
        if (used > 0 && suggests_secret(word))
            return true;
        if (length - at >= strlen("://") && strncmp(text + at, "://", strlen("://")) == 0)
            return true;
        at++;
    }
    return false;
}

const char *secret_hide(const char *text) {
    return secret_may_be_in(text, strlen(text)) ? SECRET_STAND_IN : text;
}
