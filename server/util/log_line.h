/* How a log line looks: a time and level, or the journal's priority, then the escaped message. */
#ifndef SERVER_UTIL_LOG_LINE_H
#define SERVER_UTIL_LOG_LINE_H

#include <stddef.h>

#include "server/util/log.h"

struct log_line {
    char text[LOG_MESSAGE_MAX_BYTES + 64]; /* ends in a newline, not a NUL */
    size_t size;
};

void log_line_format(struct log_line *line, enum log_level level, const char *message);

#endif
