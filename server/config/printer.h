/* Indented lines of strict libconfig, which any other reader of that format can take. A failed
 * write stays in the stream's error flag, for its owner to find. */
#ifndef SERVER_CONFIG_PRINTER_H
#define SERVER_CONFIG_PRINTER_H

#include "server/config/report.h"
#include "server/config/value.h"

struct printer {
    FILE *out;
    int depth;
};

PRINTF_LIKE(2) void print_line(const struct printer *printer, const char *format, ...);
void print_begin(struct printer *printer, const char *opening);
void print_end(struct printer *printer, const char *closing);
void print_end_item(struct printer *printer, bool is_last);

/* The condition of a loop over a list of groups, whose body prints the members of group `index`. It
 * prints the key, the brackets and the commas around them. */
bool print_next_group(struct printer *printer, const char *key, uint32_t index, uint32_t count);

void print_number(const struct printer *printer, const char *key, double number);
void print_text(const struct printer *printer, const char *key, const char *value);
void print_pair(const struct printer *printer, const char *before, double first, double second,
                const char *after);
void print_point(const struct printer *printer, struct vec2 point, bool is_last);

/* These return `text`. */
const char *format_decimal(double number, char text[VALUE_TEXT_SIZE]);
const char *format_quoted(const char *value, char text[VALUE_TEXT_SIZE]);

#endif
