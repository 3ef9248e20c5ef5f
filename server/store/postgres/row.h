/* Reading a row of a binary result from left to right. NULL reads as zero, or as empty. */
#ifndef SERVER_STORE_POSTGRES_ROW_H
#define SERVER_STORE_POSTGRES_ROW_H

#include <libpq-fe.h>

#include "server/store/fleet.h"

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

/* The columns of the view `server records`. */
void row_server_record(struct postgres_row *row, struct server_record *server_record);

#endif
