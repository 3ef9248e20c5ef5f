#include "server/record/bytes.h"

#include <stdlib.h>
#include <string.h>

bool pen_reserve(struct pen *pen, size_t size) {
    if (pen->capacity - pen->size >= size)
        return true;
    size_t capacity = 2 * pen->size + size;
    uint8_t *bytes = realloc(pen->bytes, capacity);
    if (!bytes) {
        pen->has_failed = true;
        return false;
    }
    pen->bytes = bytes;
    pen->capacity = capacity;
    return true;
}

void pen_raw(struct pen *pen, const void *bytes, size_t size) {
    if (size == 0 || !pen_reserve(pen, size))
        return;
    memcpy(pen->bytes + pen->size, bytes, size);
    pen->size += size;
}

void pen_double(struct pen *pen, double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    pen_number(pen, bits);
}

void pen_blob(struct pen *pen, const void *bytes, size_t size) {
    pen_number(pen, size);
    pen_raw(pen, bytes, size);
}

void pen_text(struct pen *pen, const char *text) {
    pen_blob(pen, text, strlen(text));
}

void scan_fail(struct scan *scan) {
    scan->next = scan->end;
    scan->has_failed = true;
}

uint64_t scan_number(struct scan *scan, uint64_t most) {
    uint64_t number = 0;
    for (int shift = 0; shift < 64 && scan->next < scan->end; shift += 7) {
        uint8_t byte = *scan->next++;
        number |= (uint64_t)(byte & ~VARINT_MORE) << shift;
        if (number > most)
            break;
        if (!(byte & VARINT_MORE))
            return number;
    }
    scan_fail(scan);
    return 0;
}

double scan_double(struct scan *scan, double most) {
    uint64_t bits = scan_number(scan, UINT64_MAX);
    double value;
    memcpy(&value, &bits, sizeof value);
    if (value >= 0 && value <= most)
        return value;
    scan_fail(scan);
    return 0;
}

struct scan scan_blob(struct scan *scan) {
    uint64_t size = scan_number(scan, UINT64_MAX);
    if (size > scan_left(scan)) {
        scan_fail(scan);
        size = 0;
    }
    const uint8_t *first = scan->next;
    scan->next += size;
    return (struct scan){first, scan->next, scan->has_failed};
}

void scan_text(struct scan *scan, char *text, size_t size) {
    struct scan blob = scan_blob(scan);
    size_t length = scan_left(&blob);
    if (length >= size || memchr(blob.next, '\0', length)) {
        scan_fail(scan);
        length = 0;
    }
    memcpy(text, blob.next, length);
    text[length] = '\0';
}
