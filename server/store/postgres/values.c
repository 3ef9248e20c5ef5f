#include "server/store/postgres/values.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

struct parameter parameter_integer(int64_t value) {
    struct parameter parameter;
    snprintf(parameter.text, sizeof parameter.text, "%" PRId64, value);
    return parameter;
}

struct parameter parameter_bytes(const uint8_t *bytes, size_t size) {
    static const char digits[] = "0123456789abcdef";
    assert(size <= PARAMETER_BYTES_MAX);
    struct parameter parameter = {"\\x"};
    for (size_t i = 0; i < size; i++) {
        parameter.text[2 + 2 * i] = digits[bytes[i] >> 4];
        parameter.text[3 + 2 * i] = digits[bytes[i] & 15];
    }
    return parameter;
}

/* 0 at the end, or at a byte that begins no character. */
static size_t character_length(const char *text) {
    utf8proc_int32_t character;
    utf8proc_ssize_t length =
        utf8proc_iterate((const uint8_t *)text, (utf8proc_ssize_t)strnlen(text, 4), &character);
    return length > 0 ? (size_t)length : 0;
}

bool text_is_utf8(const char *text) {
    for (size_t length; (length = character_length(text)) > 0;)
        text += length;
    return *text == '\0';
}

/* ---- JSON */

static void append(struct document *document, const char *bytes, size_t count) {
    if (document->length + count >= document->capacity) {
        size_t capacity = 2 * (document->length + count) + 1;
        char *text = realloc(document->text, capacity);
        if (!text) {
            document->is_out_of_memory = true;
            return;
        }
        document->text = text;
        document->capacity = capacity;
    }
    memcpy(document->text + document->length, bytes, count);
    document->length += count;
    document->text[document->length] = '\0';
}

static void append_text(struct document *document, const char *text) {
    append(document, text, strlen(text));
}

static void begin_value(struct document *document, const char *key) {
    if (document->length > 0 && !strchr("[{", document->text[document->length - 1]))
        append_text(document, ",");
    if (key) {
        append_text(document, "\"");
        append_text(document, key);
        append_text(document, "\":");
    }
}

void document_reset(struct document *document) {
    document->length = 0;
    document->is_out_of_memory = false;
}

const char *document_text(const struct document *document) {
    return document->is_out_of_memory ? NULL : document->text;
}

void document_open(struct document *document, const char *key, char bracket) {
    begin_value(document, key);
    append(document, &bracket, 1);
}

void document_close(struct document *document, char bracket) {
    append(document, &bracket, 1);
}

void document_integer(struct document *document, const char *key, int64_t value) {
    struct parameter number = parameter_integer(value);
    begin_value(document, key);
    append_text(document, number.text);
}

/* In quotes, as JSON's own numbers have no infinity. */
void document_real(struct document *document, const char *key, double value) {
    char number[32];
    snprintf(number, sizeof number, "\"%.17g\"", value);
    begin_value(document, key);
    append_text(document, number);
}

void document_bytes(struct document *document, const char *key, const uint8_t *bytes, size_t size) {
    struct parameter hexadecimal = parameter_bytes(bytes, size);
    begin_value(document, key);
    append_text(document, "\"\\");
    append_text(document, hexadecimal.text);
    append_text(document, "\"");
}

void document_string(struct document *document, const char *key, const char *text) {
    begin_value(document, key);
    append_text(document, "\"");
    while (*text) {
        size_t length = character_length(text);
        if (length == 0) {
            append_text(document, "?");
        } else if ((uint8_t)*text < ' ' || *text == '"' || *text == '\\') {
            char escape[8];
            snprintf(escape, sizeof escape, "\\u%04x", (uint8_t)*text);
            append_text(document, escape);
        } else {
            append(document, text, length);
        }
        text += length > 0 ? length : 1;
    }
    append_text(document, "\"");
}

/* ---- Rows */

bool row_is_null(const struct postgres_row *row) {
    return PQgetisnull(row->result, row->number, row->column);
}

static const char *take(struct postgres_row *row, size_t *length) {
    *length = (size_t)PQgetlength(row->result, row->number, row->column);
    const char *value = PQgetvalue(row->result, row->number, row->column++);
    return value ? value : "";
}

int64_t row_integer(struct postgres_row *row) {
    size_t length;
    const uint8_t *bytes = (const uint8_t *)take(row, &length);
    uint64_t value = length > 0 && bytes[0] >= 0x80 ? UINT64_MAX : 0;
    for (size_t i = 0; i < length; i++)
        value = value << 8 | bytes[i];
    return (int64_t)value;
}

double row_real(struct postgres_row *row) {
    int64_t bits = row_integer(row);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

const char *row_text(struct postgres_row *row) {
    size_t length;
    return take(row, &length);
}

void row_copy_text(struct postgres_row *row, char *text, size_t size) {
    snprintf(text, size, "%s", row_text(row));
}

void row_copy_bytes(struct postgres_row *row, uint8_t *bytes, size_t size) {
    size_t length;
    const char *value = take(row, &length);
    if (length == size)
        memcpy(bytes, value, size);
    else
        memset(bytes, 0, size);
}

void row_server_record(struct postgres_row *row, struct server_record *server) {
    *server = (struct server_record){.id = (uint64_t)row_integer(row)};
    server->address.host = (uint32_t)row_integer(row);
    server->address.port = (uint16_t)row_integer(row);
    row_copy_bytes(row, server->public_key, sizeof server->public_key);
    row_copy_text(row, server->version, sizeof server->version);
    server->state = (enum server_state)row_integer(row);
    server->players = (uint32_t)row_integer(row);
    server->max_players = (uint32_t)row_integer(row);
    server->rooms = (uint32_t)row_integer(row);
    server->silent_ms = (uint32_t)row_integer(row);
    server->has_lapsed = row_integer(row) != 0;
}
