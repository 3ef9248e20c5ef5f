#include "server/store/postgres/values.h"

#include <assert.h>
#include <inttypes.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <utf8proc.h>

struct parameter parameter_integer(int64_t value) {
    struct parameter parameter;
    snprintf(parameter.text, sizeof parameter.text, "%" PRId64, value);
    return parameter;
}

struct parameter parameter_bytes(const uint8_t *bytes, size_t size) {
    assert(size <= PARAMETER_BYTES_MAX);
    struct parameter parameter = {"\\x"};
    sodium_bin2hex(parameter.text + 2, sizeof parameter.text - 2, bytes, size);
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

static void begin_value(sqlite3_str *document, const char *key) {
    int length = sqlite3_str_length(document);
    if (length > 0 && !strchr("[{", sqlite3_str_value(document)[length - 1]))
        sqlite3_str_appendall(document, ",");
    if (key)
        sqlite3_str_appendf(document, "\"%s\":", key);
}

void document_open(sqlite3_str *document, const char *key, char bracket) {
    begin_value(document, key);
    sqlite3_str_appendchar(document, 1, bracket);
}

void document_close(sqlite3_str *document, char bracket) {
    sqlite3_str_appendchar(document, 1, bracket);
}

void document_integer(sqlite3_str *document, const char *key, int64_t value) {
    begin_value(document, key);
    sqlite3_str_appendf(document, "%lld", (long long)value);
}

/* In quotes, as JSON's own numbers have no infinity. SQLite's printf would not be exact. */
void document_real(sqlite3_str *document, const char *key, double value) {
    char number[32];
    snprintf(number, sizeof number, "\"%.17g\"", value);
    begin_value(document, key);
    sqlite3_str_appendall(document, number);
}

void document_bytes(sqlite3_str *document, const char *key, const uint8_t *bytes, size_t size) {
    struct parameter hexadecimal = parameter_bytes(bytes, size);
    begin_value(document, key);
    sqlite3_str_appendf(document, "\"\\%s\"", hexadecimal.text);
}

void document_string(sqlite3_str *document, const char *key, const char *text) {
    begin_value(document, key);
    sqlite3_str_appendall(document, "\"");
    while (*text) {
        size_t length = character_length(text);
        if (length == 0)
            sqlite3_str_appendall(document, "?");
        else if (*text == '"' || *text == '\\')
            sqlite3_str_append(document, (char[]){'\\', *text}, 2);
        else if ((uint8_t)*text < ' ')
            sqlite3_str_appendf(document, "\\u%04x", (uint8_t)*text);
        else
            sqlite3_str_append(document, text, (int)length);
        text += length > 0 ? length : 1;
    }
    sqlite3_str_appendall(document, "\"");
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
    server->address.host = ip_from_v4((uint32_t)row_integer(row));
    server->address.port = (uint16_t)row_integer(row);
    row_copy_bytes(row, server->public_key, sizeof server->public_key);
    row_copy_text(row, server->version, sizeof server->version);
    server->state = (enum server_state)row_integer(row);
    server->players = (uint32_t)row_integer(row);
    server->max_players = (uint32_t)row_integer(row);
    server->rooms = (uint32_t)row_integer(row);
    server->silent_ms = (uint32_t)row_integer(row);
    server->has_lapsed = row_integer(row) != 0;
    struct ip ipv6;
    if (ip_parse(row_text(row), &ipv6))
        server->address.host = ipv6;
    row_copy_text(row, server->url, sizeof server->url);
}
