/* Values on their way to and from PostgreSQL: a statement's parameters as text, JSON, and
 * the rows of a binary result. */
#ifndef SERVER_STORE_POSTGRES_VALUES_H
#define SERVER_STORE_POSTGRES_VALUES_H

#include <libpq-fe.h>
#include <sqlite3.h>

#include "server/store/fleet.h"

enum { PARAMETER_BYTES_MAX = 32 };

struct parameter {
    char text[2 + 2 * PARAMETER_BYTES_MAX + 1];
};

struct parameter parameter_integer(int64_t value);
struct parameter parameter_bytes(const uint8_t *bytes, size_t size);

static inline const char *parameter_boolean(bool is_true) {
    return is_true ? "true" : "false";
}

/* PostgreSQL fails a whole statement for text that is not. */
bool text_is_utf8(const char *text);

/* ---- Writing JSON into SQLite's string builder, which grows, and remembers a failure. `key` is
 * NULL but for a member of an object. A bracket is one of [ ] { }. */

void document_open(sqlite3_str *document, const char *key, char bracket);
void document_close(sqlite3_str *document, char bracket);
void document_integer(sqlite3_str *document, const char *key, int64_t value);
void document_real(sqlite3_str *document, const char *key, double value); /* exactly */
void document_bytes(sqlite3_str *document, const char *key, const uint8_t *bytes, size_t size);

/* A byte that is not UTF-8 becomes "?". */
void document_string(sqlite3_str *document, const char *key, const char *text);

/* ---- Reading a row of a binary result from left to right. NULL reads as zero, or as empty. */

struct postgres_row {
    const PGresult *result;
    int number, column;
};

bool row_is_null(const struct postgres_row *row); /* of the next column, which is not passed */

int64_t row_integer(struct postgres_row *row); /* of any width, or a boolean */
double row_real(struct postgres_row *row);
const char *row_text(struct postgres_row *row); /* it lasts as long as the result */
void row_copy_text(struct postgres_row *row, char *text, size_t size);
void row_copy_bytes(struct postgres_row *row, uint8_t *bytes, size_t size);

/* The columns of the view `listings`. */
void row_server_record(struct postgres_row *row, struct server_record *server);

#endif
