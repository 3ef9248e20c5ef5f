#include "server/util/escape.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <utf8proc.h>

/* Controls, line separators, and the marks that turn the rest of a line around. */
static bool needs_escape(int32_t code) {
    return code < 0x20 || (code >= 0x7f && code <= 0x9f) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

char *escape_text(char *out, size_t max_bytes, const char *text) {
    const char *limit = out + max_bytes;
    const uint8_t *in = (const uint8_t *)text;
    const uint8_t *end = in + strlen(text);
    while (in < end) {
        int32_t code;
        ptrdiff_t size = utf8proc_iterate(in, end - in, &code);
        const void *piece = in;
        char escape[sizeof "\\xff"];
        if (size <= 0 || needs_escape(code)) {
            size = snprintf(escape, sizeof escape, "\\x%02x", *in++);
            piece = escape;
        } else {
            in += size;
        }
        if (size > limit - out) {
            out = stpcpy(out, "...");
            break;
        }
        out = mempcpy(out, piece, (size_t)size);
    }
    *out = '\0';
    return out;
}
