/* Makes any bytes safe to show as part of one line, in a log or on a terminal. */
#ifndef SERVER_UTIL_ESCAPE_H
#define SERVER_UTIL_ESCAPE_H

#include <stddef.h>

/* Control characters and broken UTF-8 become \xNN. Text past `max_bytes` becomes "...", so `out`
 * needs four bytes more than that. Returns the place of the closing NUL. */
char *escape_text(char *out, size_t max_bytes, const char *text);

#endif
