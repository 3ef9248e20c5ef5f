#include "server/util/duration.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DAY_SECONDS = 24 * 3600, MAX_SECONDS = DURATION_MAX_DAYS * DAY_SECONDS };

static const char unit_letters[] = "dhms";
static const int64_t unit_seconds[] = {DAY_SECONDS, 3600, 60, 1};
enum { SMALLEST_UNIT = 3 };

bool duration_parse(const char *text, int64_t *seconds) {
    *seconds = 0;
    while (isdigit((unsigned char)*text)) {
        char *end;
        long long count = strtoll(text, &end, 10);
        /* Lower case only, as 3M may well be meant as months. */
        const char *unit = *end != '\0' ? strchr(unit_letters, *end) : NULL;
        if (!unit || count > MAX_SECONDS)
            return false;
        *seconds += count * unit_seconds[unit - unit_letters];
        if (*seconds > MAX_SECONDS)
            return false;
        text = end + 1 + (end[1] == ' ');
    }
    return *text == '\0' && *seconds > 0;
}

static size_t largest_unit(int64_t seconds) {
    size_t unit = 0;
    while (unit < SMALLEST_UNIT && seconds < unit_seconds[unit])
        unit++;
    return unit;
}

const char *duration_format(int64_t seconds, char text[DURATION_TEXT_SIZE]) {
    size_t unit = largest_unit(seconds);
    int64_t step = unit < SMALLEST_UNIT ? unit_seconds[unit + 1] : 1;
    seconds = (seconds + step - 1) / step * step;

    unit = largest_unit(seconds);
    long long whole = seconds / unit_seconds[unit];
    long long rest = seconds % unit_seconds[unit] / step;
    if (rest > 0 && unit < SMALLEST_UNIT)
        (void)snprintf(text, DURATION_TEXT_SIZE, "%lld%c %lld%c", whole, unit_letters[unit], rest,
                       unit_letters[unit + 1]);
    else
        (void)snprintf(text, DURATION_TEXT_SIZE, "%lld%c", whole, unit_letters[unit]);
    return text;
}
