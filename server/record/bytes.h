/* Varints and texts, written to a buffer that grows and read from one that cannot be trusted. A
 * failure sticks, so the caller asks once, at the end. */
#ifndef SERVER_RECORD_BYTES_H
#define SERVER_RECORD_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { VARINT_MAX_BYTES = 10, VARINT_MORE = 0x80 };

/* Starts as all zeros. The owner frees `bytes`. */
struct pen {
    uint8_t *bytes;
    size_t size, capacity;
    bool has_failed; /* for want of memory */
};

/* False unless there is now room for `size` more bytes. */
bool pen_reserve(struct pen *pen, size_t size);

void pen_raw(struct pen *pen, const void *bytes, size_t size);
void pen_double(struct pen *pen, double value);

/* Each with its length in front. */
void pen_blob(struct pen *pen, const void *bytes, size_t size);
void pen_text(struct pen *pen, const char *text);

static inline void pen_number(struct pen *pen, uint64_t number) {
    if (pen->capacity - pen->size < VARINT_MAX_BYTES && !pen_reserve(pen, VARINT_MAX_BYTES))
        return;
    for (; number >= VARINT_MORE; number >>= 7)
        pen->bytes[pen->size++] = (uint8_t)(number | VARINT_MORE);
    pen->bytes[pen->size++] = (uint8_t)number;
}

/* After a failure every read gives zero, or nothing. */
struct scan {
    const uint8_t *next, *end;
    bool has_failed;
};

static inline size_t scan_left(const struct scan *scan) {
    return (size_t)(scan->end - scan->next);
}

void scan_fail(struct scan *scan);

/* These fail on a value past `most`, and the second also on one below zero or not a number. */
uint64_t scan_number(struct scan *scan, uint64_t most);
double scan_double(struct scan *scan, double most);

static inline uint32_t scan_u32(struct scan *scan, uint32_t most) {
    return (uint32_t)scan_number(scan, most);
}

struct scan scan_blob(struct scan *scan);

/* Fails on a text that does not fit with its NUL, or has one of its own. */
void scan_text(struct scan *scan, char *text, size_t size);

#endif
