#include "server/record/bytes.h"

#include <stdlib.h>
#include <string.h>

bool writer_reserve(struct writer *writer, size_t size) {
    if (writer->capacity - writer->size >= size)
        return true;
    size_t capacity = 2 * writer->size + size;
    uint8_t *bytes = realloc(writer->bytes, capacity);
    if (!bytes) {
        writer->has_failed = true;
        return false;
    }
    writer->bytes = bytes;
    writer->capacity = capacity;
    return true;
}

void writer_raw(struct writer *writer, const void *bytes, size_t size) {
    if (size == 0 || !writer_reserve(writer, size))
        return;
    memcpy(writer->bytes + writer->size, bytes, size);
    writer->size += size;
}

void writer_blob(struct writer *writer, const void *bytes, size_t size) {
    writer_number(writer, size);
    writer_raw(writer, bytes, size);
}

void writer_text(struct writer *writer, const char *text) {
    writer_blob(writer, text, strlen(text));
}

void reader_fail(struct reader *reader) {
    reader->next = reader->end;
    reader->has_failed = true;
}

uint64_t reader_number(struct reader *reader, uint64_t most) {
    uint64_t number = 0;
    if (varint_take(&reader->next, reader->end, &number) && number <= most)
        return number;
    reader_fail(reader);
    return 0;
}

struct reader reader_blob(struct reader *reader) {
    uint64_t size = reader_number(reader, UINT64_MAX);
    if (size > reader_left(reader)) {
        reader_fail(reader);
        size = 0;
    }
    const uint8_t *first = reader->next;
    reader->next += size;
    return (struct reader){first, reader->next, reader->has_failed};
}

void reader_text(struct reader *reader, char *text, size_t size) {
    struct reader blob = reader_blob(reader);
    size_t length = reader_left(&blob);
    if (length >= size || memchr(blob.next, '\0', length)) {
        reader_fail(reader);
        length = 0;
    }
    memcpy(text, blob.next, length);
    text[length] = '\0';
}
