/* A statement's parameters as text, and among them JSON, which is written straight into a buffer
 * that is used again. */
#ifndef SERVER_STORE_POSTGRES_TEXT_H
#define SERVER_STORE_POSTGRES_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { PARAMETER_BYTES_MAX = 32 };

struct parameter {
    char text[2 + 2 * PARAMETER_BYTES_MAX + 1];
};

struct parameter parameter_integer(int64_t value);
struct parameter parameter_bytes(const uint8_t *bytes, size_t size);

static inline const char *parameter_truth(bool is_true) {
    return is_true ? "true" : "false";
}

/* PostgreSQL fails a whole statement for text that is not. */
bool text_is_utf8(const char *text);

/* All zeros to begin with. The owner frees `text`. */
struct document {
    char *text;
    size_t length, capacity;
    bool is_short_of_memory;
};

void document_reset(struct document *document);

/* NULL if memory ran out. */
const char *document_text(const struct document *document);

/* `key` is NULL but for a member of an object. A bracket is one of [ ] { }. */
void document_open(struct document *document, const char *key, char bracket);
void document_close(struct document *document, char bracket);
void document_integer(struct document *document, const char *key, int64_t value);
void document_real(struct document *document, const char *key, double value); /* exactly */
void document_bytes(struct document *document, const char *key, const uint8_t *bytes, size_t size);

/* A byte that is not UTF-8 becomes "?". */
void document_string(struct document *document, const char *key, const char *text);

#endif
