#include "server/store/postgres/move_rows.h"

#include <string.h>

#include "server/store/postgres/row.h"
#include "server/store/postgres/text.h"
#include "server/store/problem.h"
#include "server/store/sqlite/file.h"

enum { BATCH_BYTES = 1024 * 1024, STATEMENT_SIZE = 256 };

#define FETCH_BATCH "FETCH 5000 FROM arrived"

/* The columns are whichever SQLite has, so one that PostgreSQL lacks fails the move. */
static const struct table {
    const char *name, *source_order, *target_order;
} tables[] = {
    {"server", "id", "id"},
    {"players", "id", "id"},
    {"items", "room_instance, egg", "room_instance, egg"},
    {"bans", "rowid", "number"},
    {"used_saves", "id", "id"},
};

enum { TABLE_COUNT = sizeof tables / sizeof tables[0] };

/* One table, being read from SQLite. */
struct reading {
    const struct table *table;
    sqlite3 *source;
    sqlite3_stmt *row;
    char *columns;
    bool has_ended;
    struct postgres_link *link;
};

static bool next_row(struct reading *reading) {
    int code = sqlite3_step(reading->row);
    reading->has_ended = code == SQLITE_DONE;
    return code == SQLITE_ROW || reading->has_ended ||
           sqlite_file_explain(reading->source, reading->link->problem);
}

/* Leaves it at its first row. */
static bool begin_reading(struct reading *reading) {
    char select[STATEMENT_SIZE];
    snprintf(select, sizeof select, "SELECT * FROM %s ORDER BY %s", reading->table->name,
             reading->table->source_order);
    if (sqlite3_prepare_v2(reading->source, select, -1, &reading->row, NULL) != SQLITE_OK)
        return sqlite_file_explain(reading->source, reading->link->problem);

    sqlite3_str *columns = sqlite3_str_new(NULL);
    for (int i = 0; i < sqlite3_column_count(reading->row); i++)
        sqlite3_str_appendf(columns, "%s\"%w\"", i > 0 ? ", " : "",
                            sqlite3_column_name(reading->row, i));
    reading->columns = sqlite3_str_finish(columns);
    return reading->columns ? next_row(reading) : PROBLEM(reading->link->problem, "out of memory");
}

static void end_reading(struct reading *reading) {
    sqlite3_finalize(reading->row);
    sqlite3_free(reading->columns);
}

/* ---- Copying, in COPY's text format */

static void put_text(sqlite3_str *batch, const char *text) {
    for (; *text; text++) {
        if (*text == '\\' || (uint8_t)*text < ' ')
            sqlite3_str_appendf(batch, "\\%03o", *text);
        else
            sqlite3_str_appendchar(batch, 1, *text);
    }
}

static void put_bytes(sqlite3_str *batch, const uint8_t *bytes, int size) {
    sqlite3_str_appendall(batch, "\\\\x");
    for (int i = 0; i < size; i++)
        sqlite3_str_appendf(batch, "%02x", bytes[i]);
}

/* SQLite's own printf does not always give digits that read back the same. */
static void put_real(sqlite3_str *batch, double real) {
    char digits[32];
    snprintf(digits, sizeof digits, "%.17g", real);
    sqlite3_str_appendall(batch, digits);
}

/* False for text that PostgreSQL cannot hold, which only an edit by hand can have made. */
static bool put_value(sqlite3_str *batch, sqlite3_stmt *row, int column) {
    int type = sqlite3_column_type(row, column);
    if (type == SQLITE_NULL) {
        sqlite3_str_appendall(batch, "\\N");
    } else if (type == SQLITE_INTEGER) {
        sqlite3_str_appendf(batch, "%lld", sqlite3_column_int64(row, column));
    } else if (type == SQLITE_FLOAT) {
        put_real(batch, sqlite3_column_double(row, column));
    } else if (type == SQLITE_BLOB) {
        put_bytes(batch, sqlite3_column_blob(row, column), sqlite3_column_bytes(row, column));
    } else {
        const char *text = (const char *)sqlite3_column_text(row, column);
        if (!text || strlen(text) != (size_t)sqlite3_column_bytes(row, column) ||
            !text_is_utf8(text))
            return false;
        put_text(batch, text);
    }
    return true;
}

static bool put_row(sqlite3_str *batch, const struct reading *reading) {
    sqlite3_stmt *row = reading->row;
    int count = sqlite3_column_count(row);
    for (int i = 0; i < count; i++) {
        if (!put_value(batch, row, i))
            return PROBLEM(reading->link->problem,
                           "%s.%s, where %s = %lld, has a NUL or is not UTF-8, which PostgreSQL "
                           "cannot hold; change it with sqlite3",
                           reading->table->name, sqlite3_column_name(row, i),
                           sqlite3_column_name(row, 0), sqlite3_column_int64(row, 0));
        sqlite3_str_appendchar(batch, 1, i + 1 < count ? '\t' : '\n');
    }
    return true;
}

/* A statement for each batch, so that each has a deadline whatever the table's size. */
static bool copy_batch(struct reading *reading) {
    sqlite3_str *batch = sqlite3_str_new(NULL);
    bool is_good = true;
    while (is_good && !reading->has_ended && sqlite3_str_length(batch) < BATCH_BYTES)
        is_good = put_row(batch, reading) && next_row(reading);

    char *copy = sqlite3_mprintf("COPY %s (%s) FROM STDIN", reading->table->name, reading->columns);
    if (is_good && (!copy || sqlite3_str_errcode(batch) != SQLITE_OK))
        is_good = PROBLEM(reading->link->problem, "out of memory");
    is_good = is_good && postgres_link_copy(reading->link, copy, sqlite3_str_value(batch),
                                            sqlite3_str_length(batch));
    sqlite3_free(copy);
    sqlite3_free(sqlite3_str_finish(batch));
    return is_good;
}

bool move_rows_copy(sqlite3 *source, struct postgres_link *link) {
    bool is_good = true;
    for (const struct table *table = tables; table < tables + TABLE_COUNT && is_good; table++) {
        struct reading reading = {.table = table, .source = source, .link = link};
        is_good = begin_reading(&reading);
        while (is_good && !reading.has_ended)
            is_good = copy_batch(&reading);
        end_reading(&reading);
    }
    return is_good;
}

/* ---- Comparing */

static int64_t bits_of(double real) {
    int64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return bits;
}

static bool is_same_value(sqlite3_stmt *sent, struct postgres_row arrived) {
    int column = arrived.column;
    int type = sqlite3_column_type(sent, column);
    if (type == SQLITE_NULL || row_is_null(&arrived))
        return type == SQLITE_NULL && row_is_null(&arrived);
    if (type == SQLITE_INTEGER)
        return row_integer(&arrived) == sqlite3_column_int64(sent, column);
    if (type == SQLITE_FLOAT)
        return bits_of(row_real(&arrived)) == bits_of(sqlite3_column_double(sent, column));
    const void *bytes = sqlite3_column_blob(sent, column);
    int size = sqlite3_column_bytes(sent, column);
    return size == PQgetlength(arrived.result, arrived.number, column) &&
           (size == 0 || memcmp(bytes, row_text(&arrived), (size_t)size) == 0);
}

static bool is_same_row(const struct reading *reading, const PGresult *batch, int number) {
    bool is_same = !reading->has_ended;
    for (int column = 0; column < PQnfields(batch) && is_same; column++)
        is_same = is_same_value(reading->row, (struct postgres_row){batch, number, column});
    return is_same;
}

static bool compare_batches(struct reading *reading, bool *is_same) {
    for (int count = 1; count > 0 && *is_same;) {
        PGresult *batch = postgres_link_ask(reading->link, FETCH_BATCH, NULL);
        bool is_good = batch != NULL;
        count = PQntuples(batch);
        for (int number = 0; number < count && is_good && *is_same; number++) {
            *is_same = is_same_row(reading, batch, number);
            is_good = !*is_same || next_row(reading);
        }
        PQclear(batch);
        if (!is_good)
            return false;
    }
    *is_same = *is_same && reading->has_ended;
    return true;
}

static bool compare_table(struct reading *reading, bool *is_same) {
    struct postgres_link *link = reading->link;
    char *declare =
        sqlite3_mprintf("DECLARE arrived NO SCROLL CURSOR FOR SELECT %s FROM %s "
                        "ORDER BY %s",
                        reading->columns, reading->table->name, reading->table->target_order);
    bool is_open = declare ? postgres_link_run(link, declare, link->timeout_ms)
                           : PROBLEM(link->problem, "out of memory");
    sqlite3_free(declare);
    return is_open && compare_batches(reading, is_same) &&
           postgres_link_run(link, "CLOSE arrived", link->timeout_ms);
}

bool move_rows_compare(sqlite3 *source, struct postgres_link *link, const char **differing) {
    bool is_good = true, is_same = true;
    for (const struct table *table = tables; table < tables + TABLE_COUNT && is_good && is_same;
         table++) {
        struct reading reading = {.table = table, .source = source, .link = link};
        is_good = begin_reading(&reading) && compare_table(&reading, &is_same);
        end_reading(&reading);
        *differing = is_same ? NULL : table->name;
    }
    return is_good;
}
