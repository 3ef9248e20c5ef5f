/* Spans of time as people write them: 90s, 30m, 12h, 7d, 1d12h. */
#ifndef SERVER_UTIL_DURATION_H
#define SERVER_UTIL_DURATION_H

#include <stdbool.h>
#include <stdint.h>

enum { DURATION_MAX_DAYS = 3650, DURATION_TEXT_SIZE = 48 };

/* False unless every number has a unit, and the whole is from a second to DURATION_MAX_DAYS. */
bool duration_parse(const char *text, int64_t *seconds);

/* In at most two units, rounded up: "2d 4h". Returns `text`. */
const char *duration_format(int64_t seconds, char text[DURATION_TEXT_SIZE]);

/* Rounded up. */
static inline int64_t duration_seconds(int64_t duration_ms) {
    return duration_ms / 1000 + (duration_ms % 1000 > 0);
}

#endif
