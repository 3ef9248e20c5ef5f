#include "server/config/printer.h"

#include <stdarg.h>

void print_line(const struct printer *printer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)fprintf(printer->out, "%*s", 2 * printer->depth, "");
    (void)vfprintf(printer->out, format, arguments);
    (void)fputc('\n', printer->out);
    va_end(arguments);
}

void print_begin(struct printer *printer, const char *opening) {
    print_line(printer, "%s", opening);
    printer->depth++;
}

void print_end(struct printer *printer, const char *closing) {
    printer->depth--;
    print_line(printer, "%s", closing);
}

void print_end_item(struct printer *printer, bool is_last) {
    print_end(printer, is_last ? "}" : "},");
}

bool print_next_group(struct printer *printer, const char *key, uint32_t index, uint32_t count) {
    if (index == 0) {
        print_line(printer, "%s = (", key);
        printer->depth++;
    } else {
        print_end_item(printer, index == count);
    }
    if (index < count)
        print_begin(printer, "{");
    else
        print_end(printer, ");");
    return index < count;
}

const char *format_decimal(double number, char text[VALUE_TEXT_SIZE]) {
    return value_format(&(struct value_type){.kind = VALUE_NUMBER}, &number, text);
}

const char *format_quoted(const char *value, char text[VALUE_TEXT_SIZE]) {
    return value_format(&(struct value_type){.kind = VALUE_TEXT}, value, text);
}

void print_number(const struct printer *printer, const char *key, double number) {
    char text[VALUE_TEXT_SIZE];
    print_line(printer, "%s = %s;", key, format_decimal(number, text));
}

void print_text(const struct printer *printer, const char *key, const char *value) {
    char text[VALUE_TEXT_SIZE];
    print_line(printer, "%s = %s;", key, format_quoted(value, text));
}

void print_pair(const struct printer *printer, const char *before, double first, double second,
                const char *after) {
    char texts[2][VALUE_TEXT_SIZE];
    print_line(printer, "%s[%s, %s]%s", before, format_decimal(first, texts[0]),
               format_decimal(second, texts[1]), after);
}

void print_point(const struct printer *printer, struct vec2 point, bool is_last) {
    print_pair(printer, "", point.x, point.z, is_last ? "" : ",");
}
