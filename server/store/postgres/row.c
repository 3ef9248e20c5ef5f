#include "server/store/postgres/row.h"

#include <stdio.h>
#include <string.h>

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

void row_server_record(struct postgres_row *row, struct server_record *server_record) {
    *server_record = (struct server_record){.id = (uint64_t)row_integer(row)};
    server_record->address.host = (uint32_t)row_integer(row);
    server_record->address.port = (uint16_t)row_integer(row);
    row_copy_bytes(row, server_record->public_key, sizeof server_record->public_key);
    row_copy_text(row, server_record->version, sizeof server_record->version);
    server_record->state = (enum server_state)row_integer(row);
    server_record->players = (uint32_t)row_integer(row);
    server_record->max_players = (uint32_t)row_integer(row);
    server_record->rooms = (uint32_t)row_integer(row);
    server_record->silent_ms = (uint32_t)row_integer(row);
    server_record->has_lapsed = row_integer(row) != 0;
}
