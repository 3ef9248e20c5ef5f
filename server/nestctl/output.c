#include "server/nestctl/output.h"

#include <float.h>
#include <stdarg.h>
#include <string.h>
#include <time.h>

#include "server/util/escape.h"

__attribute__((format(printf, 2, 0))) static void put_line(FILE *out, const char *format,
                                                           va_list arguments) {
    char raw[LINE_MAX_BYTES + 2];
    char safe[LINE_MAX_BYTES + sizeof "..."];
    (void)vsnprintf(raw, sizeof raw, format, arguments);
    escape_text(safe, LINE_MAX_BYTES, raw);
    (void)fprintf(out, "%s\n", safe);
}

void line(FILE *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    put_line(out, format, arguments);
    va_end(arguments);
}

void row(const char *label, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char safe[PHRASE_SIZE + sizeof "..."];
    escape_text(safe, PHRASE_SIZE, label);
    printf("%-17s ", safe);
    put_line(stdout, format, arguments);
    va_end(arguments);
}

bool complain(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)fputs("nestctl: ", stderr);
    put_line(stderr, format, arguments);
    va_end(arguments);
    return false;
}

json_int_t count(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

double number(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

bool flag(const json_t *object, const char *key) {
    return json_is_true(json_object_get(object, key));
}

const char *text_or(const json_t *object, const char *key, const char *otherwise) {
    const char *value = json_string_value(json_object_get(object, key));
    return value ? value : otherwise;
}

const char *text(const json_t *object, const char *key) {
    return text_or(object, key, "?");
}

int column_width(const json_t *list, const char *key, int least) {
    int width = least;
    for (size_t i = 0; i < json_array_size(list); i++) {
        int length = (int)strnlen(text(json_array_get(list, i), key), PHRASE_SIZE);
        width = length > width ? length : width;
    }
    return width;
}

const char *date(json_int_t unix_ms, char phrase[PHRASE_SIZE]) {
    time_t seconds = (time_t)(unix_ms / 1000);
    struct tm parts;
    bool is_known =
        gmtime_r(&seconds, &parts) && strftime(phrase, PHRASE_SIZE, "%F %T UTC", &parts);
    return is_known ? phrase : "?";
}

const char *format_value(const json_t *value, char out[LINE_MAX_BYTES]) {
    size_t size =
        json_dumpb(value, out, LINE_MAX_BYTES - 1, JSON_ENCODE_ANY | JSON_REAL_PRECISION(DBL_DIG));
    out[size < LINE_MAX_BYTES ? size : 0] = '\0';
    return out;
}
