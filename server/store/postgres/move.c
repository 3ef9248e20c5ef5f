#include "server/store/postgres/move.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "server/store/postgres/schema.h"
#include "server/store/postgres/values.h"
#include "server/store/sqlite/clean_shutdown.h"
#include "server/store/sqlite/file.h"

/* ---- The source: the SQLite file, checked, at one moment, and in the newest schema */

#define UPGRADED STATE_DIR_SCRATCH "upgraded"

enum { BUSY_MS = 2000, FILE_PATH_SIZE = PATH_MAX + NAME_MAX };

static const char *path_of(const struct state_dir *dir, const char *name,
                           char path[FILE_PATH_SIZE]) {
    snprintf(path, FILE_PATH_SIZE, "%s/%s", state_dir_path(dir), name);
    return path;
}

static bool is_there_to_move(const struct state_dir *dir, char *problem) {
    const char *path = state_dir_path(dir);
    bool has_database = state_dir_has(dir, STATE_DIR_DATABASE);
    if (!state_dir_has(dir, STATE_DIR_MOVED))
        return has_database ||
               PROBLEM(problem,
                       "%s: there is no " STATE_DIR_DATABASE " to move; name the game's directory "
                       "with --state-dir, or put a backup there under that name",
                       path);
    if (has_database)
        return PROBLEM(problem,
                       "%s/" STATE_DIR_MOVED ": is left from an earlier move; move it away", path);
    return PROBLEM(problem,
                   "%s: this game has been moved already; start nestd, or to move the old "
                   "data once more, rename " STATE_DIR_MOVED " to " STATE_DIR_DATABASE,
                   path);
}

static sqlite3 *upgrade_copy(const struct state_dir *dir, sqlite3 *original, char *problem) {
    char path[FILE_PATH_SIZE];
    char *sql = sqlite3_mprintf("VACUUM INTO %Q", path_of(dir, UPGRADED, path));
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600); /* it will hold the key */
    if (fd >= 0)
        close(fd);
    bool is_copied = sql && sqlite3_exec(original, sql, NULL, NULL, NULL) == SQLITE_OK;
    if (!is_copied)
        sqlite_file_explain(original, problem);
    sqlite3_free(sql);
    sqlite3_close(original);
    return is_copied ? sqlite_file_open(path, &sqlite_schema, problem) : NULL;
}

static void close_source(const struct state_dir *dir, sqlite3 *source) {
    sqlite3_close(source);
    state_dir_retire(dir, UPGRADED, NULL);
}

/* The file's contents are never changed: one of an older schema is upgraded in a scratch copy. */
static sqlite3 *open_source(const struct state_dir *dir, char problem[STORE_PROBLEM_SIZE]) {
    if (!is_there_to_move(dir, problem) || !state_dir_prepare_database(dir, problem))
        return NULL;
    char path[FILE_PATH_SIZE];
    int version = 0;
    sqlite3 *source =
        sqlite_file_open_to_read(path_of(dir, STATE_DIR_DATABASE, path), &version, problem);
    if (source && version < sqlite_schema.version)
        source = upgrade_copy(dir, source, problem);
    if (source && (sqlite3_exec(source, "BEGIN", NULL, NULL, NULL) == SQLITE_OK ||
                   sqlite_file_explain(source, problem)))
        return source;
    close_source(dir, source);
    return NULL;
}

/* Fails while another program is reading an older moment. */
static bool empty_log(const char *path) {
    sqlite3 *handle;
    bool is_empty = sqlite3_open_v2(path, &handle, SQLITE_OPEN_READWRITE, NULL) == SQLITE_OK &&
                    sqlite3_busy_timeout(handle, BUSY_MS) == SQLITE_OK &&
                    sqlite3_exec(handle, "PRAGMA schema_version", NULL, NULL, NULL) == SQLITE_OK &&
                    sqlite3_wal_checkpoint_v2(handle, "main", SQLITE_CHECKPOINT_TRUNCATE, NULL,
                                              NULL) == SQLITE_OK;
    sqlite3_close(handle);
    return is_empty;
}

/* Renames the closed file to STATE_DIR_MOVED, with all that was in its log. */
static bool retire_source(const struct state_dir *dir, char problem[STORE_PROBLEM_SIZE]) {
    char path[FILE_PATH_SIZE];
    const char *cause = NULL;
    if (!empty_log(path_of(dir, STATE_DIR_DATABASE, path)))
        cause = "another program has it open, or the disk is full";
    else if (!state_dir_retire(dir, STATE_DIR_DATABASE, STATE_DIR_MOVED))
        cause = strerror(errno);
    if (cause)
        return PROBLEM(problem,
                       "%.600s: is now in PostgreSQL, but cannot be put away: %s; put that right, "
                       "and repeat the command",
                       path, cause);
    state_dir_retire(dir, STATE_DIR_DATABASE CLEAN_SHUTDOWN_SUFFIX, NULL);
    return true;
}

/* ---- The rows, a batch at a time. Both ends are in a transaction, and a failure leaves its line
 * in the link's `problem`. */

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
    {"grants", "number", "number"},
    {"entitlements", "player, name", "player, name"},
    {"list_entries", "player, list, name", "player, list, name"},
    {"mod_states", "player", "player"},
    {"feed", "position", "position"},
    {"api_keys", "name", "name"},
};

enum { TABLE_COUNT = sizeof tables / sizeof tables[0] };

/* One table, being read from SQLite. */
struct reader {
    const struct table *table;
    sqlite3 *source;
    sqlite3_stmt *row;
    char *columns;
    bool has_ended;
    struct postgres_link *link;
};

static bool next_row(struct reader *reader) {
    int code = sqlite3_step(reader->row);
    reader->has_ended = code == SQLITE_DONE;
    return code == SQLITE_ROW || reader->has_ended ||
           sqlite_file_explain(reader->source, reader->link->problem);
}

/* Leaves it at its first row. */
static bool begin_reading(struct reader *reader) {
    char select[STATEMENT_SIZE];
    snprintf(select, sizeof select, "SELECT * FROM %s ORDER BY %s", reader->table->name,
             reader->table->source_order);
    if (sqlite3_prepare_v2(reader->source, select, -1, &reader->row, NULL) != SQLITE_OK)
        return sqlite_file_explain(reader->source, reader->link->problem);

    sqlite3_str *columns = sqlite3_str_new(NULL);
    for (int i = 0; i < sqlite3_column_count(reader->row); i++)
        sqlite3_str_appendf(columns, "%s\"%w\"", i > 0 ? ", " : "",
                            sqlite3_column_name(reader->row, i));
    reader->columns = sqlite3_str_finish(columns);
    return reader->columns ? next_row(reader) : PROBLEM(reader->link->problem, "out of memory");
}

static void end_reading(struct reader *reader) {
    sqlite3_finalize(reader->row);
    sqlite3_free(reader->columns);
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

static bool put_row(sqlite3_str *batch, const struct reader *reader) {
    sqlite3_stmt *row = reader->row;
    int count = sqlite3_column_count(row);
    for (int i = 0; i < count; i++) {
        if (!put_value(batch, row, i))
            return PROBLEM(reader->link->problem,
                           "%s.%s, where %s = %lld, has a NUL or is not UTF-8, which PostgreSQL "
                           "cannot hold; change it with sqlite3",
                           reader->table->name, sqlite3_column_name(row, i),
                           sqlite3_column_name(row, 0), sqlite3_column_int64(row, 0));
        sqlite3_str_appendchar(batch, 1, i + 1 < count ? '\t' : '\n');
    }
    return true;
}

/* A statement for each batch, so that each has a deadline whatever the table's size. */
static bool copy_batch(struct reader *reader) {
    sqlite3_str *batch = sqlite3_str_new(NULL);
    bool is_good = true;
    while (is_good && !reader->has_ended && sqlite3_str_length(batch) < BATCH_BYTES)
        is_good = put_row(batch, reader) && next_row(reader);

    char *copy = sqlite3_mprintf("COPY %s (%s) FROM STDIN", reader->table->name, reader->columns);
    if (is_good && (!copy || sqlite3_str_errcode(batch) != SQLITE_OK))
        is_good = PROBLEM(reader->link->problem, "out of memory");
    is_good = is_good && postgres_link_copy(reader->link, copy, sqlite3_str_value(batch),
                                            sqlite3_str_length(batch));
    sqlite3_free(copy);
    sqlite3_free(sqlite3_str_finish(batch));
    return is_good;
}

static bool copy_tables(sqlite3 *source, struct postgres_link *link) {
    bool is_good = true;
    for (const struct table *table = tables; table < tables + TABLE_COUNT && is_good; table++) {
        struct reader reader = {.table = table, .source = source, .link = link};
        is_good = begin_reading(&reader);
        while (is_good && !reader.has_ended)
            is_good = copy_batch(&reader);
        end_reading(&reader);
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

static bool is_same_row(const struct reader *reader, const PGresult *batch, int number) {
    bool is_same = !reader->has_ended;
    for (int column = 0; column < PQnfields(batch) && is_same; column++)
        is_same = is_same_value(reader->row, (struct postgres_row){batch, number, column});
    return is_same;
}

static bool compare_batches(struct reader *reader, bool *is_same) {
    for (int count = 1; count > 0 && *is_same;) {
        PGresult *batch = postgres_link_ask(reader->link, FETCH_BATCH, NULL);
        bool is_good = batch != NULL;
        count = PQntuples(batch);
        for (int number = 0; number < count && is_good && *is_same; number++) {
            *is_same = is_same_row(reader, batch, number);
            is_good = !*is_same || next_row(reader);
        }
        PQclear(batch);
        if (!is_good)
            return false;
    }
    *is_same = *is_same && reader->has_ended;
    return true;
}

static bool compare_table(struct reader *reader, bool *is_same) {
    struct postgres_link *link = reader->link;
    char *declare =
        sqlite3_mprintf("DECLARE arrived NO SCROLL CURSOR FOR SELECT %s FROM %s "
                        "ORDER BY %s",
                        reader->columns, reader->table->name, reader->table->target_order);
    bool is_open = declare ? postgres_link_run(link, declare, link->timeout_ms)
                           : PROBLEM(link->problem, "out of memory");
    sqlite3_free(declare);
    return is_open && compare_batches(reader, is_same) &&
           postgres_link_run(link, "CLOSE arrived", link->timeout_ms);
}

/* Reads both sides, value by value. `differing` names the first table that differs, or is NULL. */
static bool compare_tables(sqlite3 *source, struct postgres_link *link, const char **differing) {
    bool is_good = true, is_same = true;
    for (const struct table *table = tables; table < tables + TABLE_COUNT && is_good && is_same;
         table++) {
        struct reader reader = {.table = table, .source = source, .link = link};
        is_good = begin_reading(&reader) && compare_table(&reader, &is_same);
        end_reading(&reader);
        *differing = is_same ? NULL : table->name;
    }
    return is_good;
}

/* ---- The move */

/* Longer than store.timeout_seconds, as nobody is playing. */
enum { STATEMENT_TIMEOUT_MS = 120000 };

#define BEGIN_MOVE "BEGIN; SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = '10s'"

/* A server that starts meanwhile writes to the first of these before it reads the key. */
#define LOCK_OUT_SERVERS "LOCK TABLE server, servers, players, bans IN EXCLUSIVE MODE"

/* What a server leaves that was started before the move, and had no players. */
#define CLEAR_LEFTOVERS                                                                            \
    "DELETE FROM server; DELETE FROM egg_counts; DELETE FROM used_saves;"                          \
    "DELETE FROM api_keys; DELETE FROM feed; DELETE FROM new_events;"                              \
    "DELETE FROM servers; DELETE FROM rooms; DELETE FROM summonses; DELETE FROM runs"

/* A server that is connected counts even if it is frozen past its lease. */
#define INSPECT_TARGET                                                                             \
    "SELECT EXISTS (SELECT FROM players) OR EXISTS (SELECT FROM bans),"                            \
    "  EXISTS (SELECT FROM server WHERE secret_key = $1),"                                         \
    "  EXISTS (SELECT FROM servers WHERE state != $2 AND beat_at + lease > now()) OR EXISTS ("     \
    "    SELECT FROM pg_locks JOIN pg_database ON database = pg_database.oid"                      \
    "    WHERE locktype = 'advisory' AND classid = 'servers'::regclass"                            \
    "      AND datname = current_database())"

#define COUNT_SOURCE                                                                               \
    "SELECT (SELECT count(*) FROM players),"                                                       \
    "  max((SELECT ifnull(max(seq), 0) FROM sqlite_sequence WHERE name = 'players'),"              \
    "      (SELECT ifnull(max(id), 0) FROM players)),"                                             \
    "  (SELECT count(*) FROM items), (SELECT count(*) FROM items WHERE place = 2),"                \
    "  (SELECT count(*) FROM bans), (SELECT count(*) FROM used_saves), eggs_delivered, secret_key" \
    " FROM server WHERE length(secret_key) = 32"

struct move {
    sqlite3 *source;
    struct postgres_link link;
    struct moved *moved;
    bool has_game, has_our_key, has_live_servers; /* the target, as last inspected */
    bool may_have_committed;
};

static bool count_source(sqlite3 *source, const struct state_dir *dir, struct moved *moved,
                         char *problem) {
    sqlite3_stmt *row = NULL;
    int code = sqlite3_prepare_v2(source, COUNT_SOURCE, -1, &row, NULL);
    if (code == SQLITE_OK)
        code = sqlite3_step(row);
    if (code == SQLITE_ROW) {
        int64_t *const counts[] = {
            &moved->players, &moved->last_player_id, &moved->items,         &moved->sold_items,
            &moved->bans,    &moved->used_saves,     &moved->eggs_delivered};
        int column = 0;
        for (; column < (int)(sizeof counts / sizeof counts[0]); column++)
            *counts[column] = sqlite3_column_int64(row, column);
        memcpy(moved->key, sqlite3_column_blob(row, column), SERVER_KEY_BYTES);
    } else if (code == SQLITE_DONE) {
        PROBLEM(problem, "%s/" STATE_DIR_DATABASE ": is empty, so there is nothing to move",
                state_dir_path(dir));
    } else {
        sqlite_file_explain(source, problem);
    }
    sqlite3_finalize(row);
    return code == SQLITE_ROW;
}

static bool run(struct move *move, const char *script) {
    return postgres_link_run(&move->link, script, move->link.timeout_ms);
}

static bool inspect_target(struct move *move) {
    struct parameter key = parameter_bytes(move->moved->key, SERVER_KEY_BYTES);
    struct parameter gone = parameter_integer(SERVER_STATE_GONE);
    PGresult *result = postgres_link_ask(&move->link, INSPECT_TARGET, VALUES(key.text, gone.text));
    if (!result)
        return false;
    struct postgres_row row = {.result = result};
    move->has_game = row_integer(&row);
    move->has_our_key = row_integer(&row);
    move->has_live_servers = row_integer(&row);
    PQclear(result);
    return true;
}

/* For a target that has a game: true if it is just what the move would have put there. */
static bool was_there(struct move *move) {
    const char *differing = NULL;
    if (!move->has_our_key)
        return PROBLEM(move->link.problem,
                       "the database already has another game's players or bans; name an empty "
                       "database or schema, or if that game is not wanted, drop and recreate it");
    if (!compare_tables(move->source, &move->link, &differing))
        return false;
    move->moved->was_there = !differing;
    return !differing ||
           PROBLEM(move->link.problem,
                   "the database already has this game, but its %s table differs; to keep "
                   "PostgreSQL's version, rename " STATE_DIR_DATABASE " to " STATE_DIR_MOVED
                   ", and to keep the file's, name an empty database or schema",
                   differing);
}

/* A rollback does not undo setval, unless the sequence was restarted in the same transaction. */
static bool carry_over_ids(struct move *move) {
    char script[160];
    int64_t last = move->moved->last_player_id;
    snprintf(script, sizeof script,
             "ALTER TABLE players ALTER id RESTART; SELECT setval('players_id_seq', %" PRId64
             ", %s)",
             last > 0 ? last : 1, last > 0 ? "true" : "false");
    return run(move, script) &&
           run(move, "SELECT setval('grants_number_seq', max(number)) FROM grants");
}

static bool fill(struct move *move) {
    const char *differing = NULL;
    if (!run(move, CLEAR_LEFTOVERS) || !copy_tables(move->source, &move->link) ||
        !carry_over_ids(move) || !run(move, "ANALYZE players, items") ||
        !compare_tables(move->source, &move->link, &differing))
        return false;
    if (differing)
        return PROBLEM(move->link.problem,
                       "the %s table did not arrive as it was sent; remove any trigger or rule "
                       "that was added to it",
                       differing);
    move->may_have_committed = true;
    return run(move, "COMMIT");
}

/* It looks before it locks, so a move that is aimed at a game in play does not hold that up. */
static bool transfer(struct move *move) {
    if (!postgres_link_connect(&move->link) || !postgres_schema_migrate(&move->link))
        return false;
    if (move->link.timeout_ms < STATEMENT_TIMEOUT_MS)
        move->link.timeout_ms = STATEMENT_TIMEOUT_MS;
    if (!run(move, BEGIN_MOVE) || !inspect_target(move))
        return false;
    if (!move->has_game && !move->has_live_servers &&
        !(run(move, LOCK_OUT_SERVERS) && inspect_target(move)))
        return false;
    if (move->has_game)
        return was_there(move);
    if (move->has_live_servers)
        return PROBLEM(move->link.problem, "a server is using the database; stop every one, and "
                                           "wait for fleet.lease_seconds");
    return fill(move);
}

static bool send_game(struct move *move, const struct postgres_options *options, char *problem) {
    bool is_sent = postgres_link_init(&move->link, options) && transfer(move);
    if (!is_sent)
        PROBLEM(problem, "%s: %.900s",
                move->may_have_committed ? "the move may not be complete, so repeat it"
                                         : "nothing was moved",
                move->link.problem);
    postgres_link_clear(&move->link);
    return is_sent;
}

bool move_to_postgres(const struct state_dir *dir, const struct postgres_options *options,
                      struct moved *moved, char problem[STORE_PROBLEM_SIZE]) {
    *moved = (struct moved){0};
    struct move move = {.source = open_source(dir, problem), .moved = moved};
    if (!move.source)
        return false;
    bool is_sent =
        count_source(move.source, dir, moved, problem) && send_game(&move, options, problem);
    close_source(dir, move.source);
    return is_sent && retire_source(dir, problem);
}
