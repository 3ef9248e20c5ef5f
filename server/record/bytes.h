/* Varints and texts, written to a buffer that grows and read from one that cannot be trusted. A
 * failure sticks, so the caller asks once, at the end. */
#ifndef SERVER_RECORD_BYTES_H
#define SERVER_RECORD_BYTES_H

#include "proto/varint.h"

/* Starts as all zeros. The owner frees `bytes`. */
struct writer {
    uint8_t *bytes;
    size_t size, capacity;
    bool has_failed; /* out of memory */
};

/* False unless there is now room for `size` more bytes. */
bool writer_reserve(struct writer *writer, size_t size);

void writer_raw(struct writer *writer, const void *bytes, size_t size);

/* Each with its length in front. */
void writer_blob(struct writer *writer, const void *bytes, size_t size);
void writer_text(struct writer *writer, const char *text);

static inline void writer_number(struct writer *writer, uint64_t number) {
    if (writer->capacity - writer->size < VARINT_MAX_BYTES &&
        !writer_reserve(writer, VARINT_MAX_BYTES))
        return;
    writer->size = (size_t)(varint_put(writer->bytes + writer->size, number) - writer->bytes);
}

/* After a failure every read gives zero, or nothing. */
struct reader {
    const uint8_t *next, *end;
    bool has_failed;
};

static inline size_t reader_left(const struct reader *reader) {
    return (size_t)(reader->end - reader->next);
}

void reader_fail(struct reader *reader);

/* Fails on a value past `most`. */
uint64_t reader_number(struct reader *reader, uint64_t most);

static inline uint32_t reader_u32(struct reader *reader, uint32_t most) {
    return (uint32_t)reader_number(reader, most);
}

struct reader reader_blob(struct reader *reader);

/* Fails on a text that does not fit with its NUL, or has one of its own. */
void reader_text(struct reader *reader, char *text, size_t size);

#endif
