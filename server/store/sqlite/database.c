#include "server/store/sqlite/database.h"

#include <stdlib.h>
#include <string.h>

#include "server/store/problem.h"
#include "server/store/sqlite/file.h"
#include "server/store/sqlite/query.h"
#include "server/store/sqlite/watch.h"

/* Long enough for a reader's brief hold on the lock. For anything longer the store backs off. */
enum { BUSY_MS = 10 };

/* A checkpoint holds up the next commit, so they are kept small. A log that has grown past the
 * limit, behind a slow reader, is cut back when it is next reused. */
enum { CHECKPOINT_PAGES = 1000 };
#define LOG_LIMIT_BYTES "16777216"

struct watched_database {
    struct sqlite_database sqlite;
    struct sqlite_watch *watch;
};

struct sqlite_watch *sqlite_database_watch(struct database *database) {
    return ((struct watched_database *)database)->watch;
}

/* ---- Nothing is written unless the files are in place, nor answered unless they still are. */

static enum file_state enter(struct database *database) {
    return sqlite_watch_enter(sqlite_database_watch(database), sqlite_of(database)->problem);
}

static enum file_state leave(struct database *database) {
    return sqlite_watch_leave(sqlite_database_watch(database), false, sqlite_of(database)->problem);
}

static bool commit(struct database *database, struct store_job *first, uint32_t count) {
    bool is_committed = enter(database) == FILES_IN_PLACE && sqlite_commit(database, first, count);
    return leave(database) == FILES_IN_PLACE && is_committed;
}

static enum store_status use_save(struct database *database, const uint8_t id[SAVE_ID_BYTES],
                                  int64_t now_unix_ms) {
    enum store_status status = enter(database) == FILES_IN_PLACE
                                   ? sqlite_use_save(database, id, now_unix_ms)
                                   : STORE_UNAVAILABLE;
    return leave(database) == FILES_IN_PLACE ? status : STORE_UNAVAILABLE;
}

/* A file that was overwritten would answer with another game's rows. */
static bool can_read(struct database *database) {
    enter(database);
    return leave(database) != FILES_DAMAGED;
}

static enum store_status load(struct database *database, const struct credential *credential,
                              struct profile *profile) {
    return can_read(database) ? sqlite_load(database, credential, profile) : STORE_UNAVAILABLE;
}

static enum store_status leaders(struct database *database, struct player_summary *list,
                                 uint32_t *count) {
    return can_read(database) ? sqlite_leaders(database, list, count) : STORE_UNAVAILABLE;
}

static enum store_status find(struct database *database, struct store_find *search) {
    return can_read(database) ? sqlite_find(database, search) : STORE_UNAVAILABLE;
}

static bool count_eggs(struct database *database, int64_t *delivered) {
    struct sqlite_database *sqlite = sqlite_of(database);
    sqlite3_stmt *row = sqlite->queries[QUERY_SERVER];
    if (query_next(sqlite, row) != STORE_OK)
        return false;
    *delivered = sqlite3_column_int64(row, 1);
    sqlite3_reset(row);
    return true;
}

/* ---- Housekeeping */

/* This replaces SQLite's own checkpoints, which would run before a commit's answers went out. */
static int note_log_size(void *argument, sqlite3 *handle, const char *name, int pages) {
    (void)handle;
    (void)name;
    sqlite_of(argument)->log_pages = pages;
    return SQLITE_OK;
}

/* True if all of the log is now in the file, which a reader of an older moment prevents. */
static bool checkpoint(struct sqlite_database *sqlite, int mode) {
    int pages, copied;
    return sqlite3_wal_checkpoint_v2(sqlite->handle, "main", mode, &pages, &copied) == SQLITE_OK &&
           copied == pages;
}

/* After a failure too: on a full disk, reusing the log may be the only room there is. */
static bool needs_checkpoint(const struct sqlite_database *sqlite) {
    return sqlite->log_pages >= CHECKPOINT_PAGES || sqlite->has_failed || sqlite->log_is_stale;
}

/* The files are watched for as long as they are open, even if nobody plays. */
static bool tidy(struct database *database) {
    struct sqlite_database *sqlite = sqlite_of(database);
    struct sqlite_watch *watch = sqlite_database_watch(database);
    if (!watch)
        return true;
    bool is_due = enter(database) == FILES_IN_PLACE && needs_checkpoint(sqlite);
    if (is_due && checkpoint(sqlite, SQLITE_CHECKPOINT_PASSIVE) &&
        (!sqlite->log_is_stale || checkpoint(sqlite, SQLITE_CHECKPOINT_TRUNCATE))) {
        sqlite->log_pages = 0;
        sqlite->has_failed = sqlite->log_is_stale = false;
    }
    if (sqlite_watch_leave(watch, is_due, sqlite->problem) != FILES_IN_PLACE)
        sqlite_watch_tend(watch);
    return false;
}

/* ---- Opening and closing */

static const char *last_problem(struct database *database) {
    return sqlite_of(database)->problem;
}

/* Closing checkpoints the log and then removes it by name, and the name may be another's by now. */
static void close_database(struct database *database) {
    struct sqlite_database *sqlite = sqlite_of(database);
    struct sqlite_watch *watch = sqlite_database_watch(database);
    bool are_in_place = sqlite_watch_finish(watch);
    if (!are_in_place)
        sqlite3_db_config(sqlite->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    queries_finalize(sqlite);
    if (are_in_place && sqlite->seems_sound &&
        sqlite_file_foreign_writes(sqlite->handle) == sqlite->foreign_writes)
        sqlite_file_close_sound(sqlite->handle);
    else
        sqlite3_close(sqlite->handle);
    sqlite_watch_destroy(watch);
    free(sqlite);
}

static bool settle_key(struct sqlite_database *sqlite, uint8_t key[SERVER_KEY_BYTES]) {
    sqlite3_stmt *row = sqlite->queries[QUERY_SERVER];
    enum store_status status = query_next(sqlite, row);
    if (status == STORE_NOT_FOUND) {
        sqlite3_bind_blob(sqlite->queries[QUERY_CREATE_SERVER], 1, key, SERVER_KEY_BYTES,
                          SQLITE_STATIC);
        return query_run(sqlite, sqlite->queries[QUERY_CREATE_SERVER]) == STORE_OK;
    }
    const void *stored = status == STORE_OK ? sqlite3_column_blob(row, 0) : NULL;
    if (!stored || sqlite3_column_bytes(row, 0) != SERVER_KEY_BYTES)
        return false;
    memcpy(key, stored, SERVER_KEY_BYTES);
    sqlite3_reset(row);
    return true;
}

static bool start(struct sqlite_database *sqlite, uint8_t key[SERVER_KEY_BYTES], char *problem) {
    if (!queries_prepare(sqlite) || !settle_key(sqlite, key) ||
        sqlite3_exec(sqlite->handle, "PRAGMA journal_size_limit = " LOG_LIMIT_BYTES, NULL, NULL,
                     NULL) != SQLITE_OK)
        return sqlite_file_explain(sqlite->handle, problem);
    sqlite3_db_config(sqlite->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
    sqlite3_busy_timeout(sqlite->handle, BUSY_MS);
    sqlite3_wal_hook(sqlite->handle, note_log_size, sqlite);
    sqlite->foreign_writes = sqlite_file_foreign_writes(sqlite->handle);
    sqlite->seems_sound = sqlite->foreign_writes >= 0;
    return true;
}

static bool watch_files(struct watched_database *watched, const char *path, char *problem) {
    if (strcmp(path, ":memory:") == 0)
        return true;
    watched->watch = sqlite_watch_create(watched->sqlite.handle, path, problem);
    watched->sqlite.seems_sound &= watched->watch != NULL;
    return watched->watch != NULL;
}

struct database *sqlite_database_open(const char *path, uint8_t key[SERVER_KEY_BYTES],
                                      char problem[STORE_PROBLEM_SIZE]) {
    struct watched_database *watched = calloc(1, sizeof *watched);
    if (!watched) {
        PROBLEM(problem, "%s: out of memory", path);
        return NULL;
    }
    struct sqlite_database *sqlite = &watched->sqlite;
    sqlite->database = (struct database){
        .commit = commit,
        .use_save = use_save,
        .load = load,
        .leaders = leaders,
        .find = find,
        .count_eggs = count_eggs,
        .load_bans = sqlite_load_bans,
        .tidy = tidy,
        .problem = last_problem,
        .close = close_database,
    };
    sqlite->handle = sqlite_file_open(path, &sqlite_schema, problem);
    if (sqlite->handle && start(sqlite, key, problem) && watch_files(watched, path, problem))
        return &sqlite->database;
    close_database(&sqlite->database);
    return NULL;
}

struct sqlite3 *sqlite_database_handle(struct database *database) {
    return sqlite_of(database)->handle;
}
