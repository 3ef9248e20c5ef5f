#include "server/store/sqlite/file.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "server/store/sqlite/clean_shutdown.h"
#include "server/util/log.h"
#include "server/util/supervisor.h"

enum { START_UP_BUSY_MS = 2000 };

#define RESTORE_ADVICE "it has been left as it is; restore a backup into an empty state directory"

/* ---- A VFS that tells systemd that a long start or stop is making progress. SQLite's own progress
 * handler is not called during a check, a log's recovery or a checkpoint. */

/* It follows the usual VFS's struct for the file, whose other methods thus work unchanged. */
struct wrapper {
    sqlite3_io_methods methods;
    const sqlite3_io_methods *usual;
};

static sqlite3_vfs *usual_vfs, vfs;

static const sqlite3_io_methods *usual_methods(const sqlite3_file *file) {
    return ((const struct wrapper *)file->pMethods)->usual;
}

static int read_page(sqlite3_file *file, void *bytes, int size, sqlite3_int64 offset) {
    supervisor_report_progress();
    return usual_methods(file)->xRead(file, bytes, size, offset);
}

static int write_page(sqlite3_file *file, const void *bytes, int size, sqlite3_int64 offset) {
    int code = usual_methods(file)->xWrite(file, bytes, size, offset);
    if (code == SQLITE_OK)
        supervisor_report_progress();
    return code;
}

static int open_file(sqlite3_vfs *self, const char *name, sqlite3_file *file, int flags,
                     int *granted) {
    (void)self;
    int code = usual_vfs->xOpen(usual_vfs, name, file, flags, granted);
    if (code != SQLITE_OK)
        return code;
    struct wrapper *wrapper = (void *)((char *)file + usual_vfs->szOsFile);
    *wrapper = (struct wrapper){*file->pMethods, file->pMethods};
    wrapper->methods.xRead = read_page;
    wrapper->methods.xWrite = write_page;
    file->pMethods = &wrapper->methods;
    return SQLITE_OK;
}

static void register_vfs(void) {
    usual_vfs = sqlite3_vfs_find(NULL);
    vfs = *usual_vfs;
    vfs.zName = "nestd-progress";
    vfs.szOsFile += (int)sizeof(struct wrapper);
    vfs.xOpen = open_file;
    sqlite3_vfs_register(&vfs, 0);
}

/* ---- Errors */

/* SQLite keeps no errno for a failed commit, but the log that it was writing does. */
static int system_reason(sqlite3 *handle) {
    int reason = sqlite3_system_errno(handle);
    sqlite3_file *log = NULL;
    if (reason == 0 && handle)
        sqlite3_file_control(handle, "main", SQLITE_FCNTL_JOURNAL_POINTER, &log);
    if (log && log->pMethods)
        log->pMethods->xFileControl(log, SQLITE_FCNTL_LAST_ERRNO, &reason);
    return reason;
}

void sqlite_file_error(sqlite3 *handle, char problem[STORE_PROBLEM_SIZE]) {
    int code = sqlite3_errcode(handle);
    int reason = code == SQLITE_IOERR || code == SQLITE_CANTOPEN ? system_reason(handle) : 0;
    if (reason != 0)
        PROBLEM(problem, "%s (%s)", sqlite3_errmsg(handle), strerror(reason));
    else
        PROBLEM(problem, "%s", sqlite3_errmsg(handle));
}

bool sqlite_file_explain(sqlite3 *handle, char problem[STORE_PROBLEM_SIZE]) {
    const char *path = sqlite3_db_filename(handle, "main");
    char error[STORE_PROBLEM_SIZE];
    sqlite_file_error(handle, error);
    switch (sqlite3_errcode(handle)) {
    case SQLITE_BUSY:
        return PROBLEM(problem, "%s: another program has the database locked; close that program",
                       path);
    case SQLITE_NOTADB:
    case SQLITE_CORRUPT:
    case SQLITE_ERROR: /* our own SQL does not fit its tables */
        return PROBLEM(problem, "%s: the database is corrupt (%.200s); " RESTORE_ADVICE, path,
                       error);
    default:
        return PROBLEM(problem, "%s: %.200s; check the disk's free space and the file's owner",
                       path, error);
    }
}

static bool execute(sqlite3 *handle, const char *sql, char *problem) {
    return sqlite3_exec(handle, sql, NULL, NULL, NULL) == SQLITE_OK ||
           sqlite_file_explain(handle, problem);
}

/* A statement at its first row, for the caller to finalize; or NULL. */
static sqlite3_stmt *ask(sqlite3 *handle, const char *sql, char *problem) {
    sqlite3_stmt *row = NULL;
    if (sqlite3_prepare_v2(handle, sql, -1, &row, NULL) == SQLITE_OK &&
        sqlite3_step(row) == SQLITE_ROW)
        return row;
    sqlite_file_explain(handle, problem);
    sqlite3_finalize(row);
    return NULL;
}

/* ---- Checking and migrating */

static bool read_version(sqlite3 *handle, int newest, int *version, char *problem) {
    sqlite3_stmt *row = ask(handle,
                            "SELECT application_id, user_version, (SELECT count(*) FROM "
                            "sqlite_schema) FROM pragma_application_id, pragma_user_version",
                            problem);
    if (!row)
        return false;
    int application = sqlite3_column_int(row, 0);
    *version = sqlite3_column_int(row, 1);
    bool is_blank = application == 0 && *version == 0 && sqlite3_column_int(row, 2) == 0;
    sqlite3_finalize(row);

    const char *path = sqlite3_db_filename(handle, "main");
    if (!is_blank && (application != SCHEMA_APPLICATION_ID || *version < 1))
        return PROBLEM(problem,
                       "%s: this is another program's database; move it away, or choose another "
                       "state directory",
                       path);
    if (*version > newest)
        return PROBLEM(problem,
                       "%s: the database is from a newer nestd (schema version %d, and this one "
                       "knows %d); upgrade nestd, or restore an older backup",
                       path, *version, newest);
    return true;
}

/* The check visits pages in the order of their trees, which from a cold disk is a seek for each. */
static void read_ahead(sqlite3 *handle) {
    sqlite3_file *file;
    char chunk[65536];
    sqlite3_file_control(handle, "main", SQLITE_FCNTL_FILE_POINTER, &file);
    for (sqlite3_int64 offset = 0;
         file->pMethods && file->pMethods->xRead(file, chunk, sizeof chunk, offset) == SQLITE_OK;)
        offset += (sqlite3_int64)sizeof chunk;
}

static bool check_pages(sqlite3 *handle, char *problem) {
    read_ahead(handle);
    sqlite3_stmt *row = ask(handle, "PRAGMA quick_check(1)", problem);
    if (!row)
        return false;
    const char *verdict = (const char *)sqlite3_column_text(row, 0);
    bool is_intact = verdict && strcmp(verdict, "ok") == 0;
    if (!is_intact) {
        const char *last_line = verdict ? strrchr(verdict, '\n') : NULL;
        PROBLEM(problem, "%s: the database is corrupt (%.200s); " RESTORE_ADVICE,
                sqlite3_db_filename(handle, "main"), last_line ? last_line + 1 : verdict);
    }
    sqlite3_finalize(row);
    return is_intact;
}

static bool take_step(sqlite3 *handle, const struct schema *schema, int version, char *problem) {
    char *sql = sqlite3_mprintf(
        "BEGIN IMMEDIATE; %s; PRAGMA application_id = %d; PRAGMA user_version = %d; COMMIT",
        schema->steps[version - 1], SCHEMA_APPLICATION_ID, version);
    bool is_done = sql && sqlite3_exec(handle, sql, NULL, NULL, NULL) == SQLITE_OK;
    sqlite3_free(sql);

    const char *path = sqlite3_db_filename(handle, "main");
    if (!is_done) {
        char error[STORE_PROBLEM_SIZE];
        sqlite_file_error(handle, error);
        return PROBLEM(problem, "%s: cannot set up schema version %d: %.200s; it stays at %d", path,
                       version, error, version - 1);
    }
    if (version > 1)
        log_info("%s: upgraded to schema version %d", path, version);
    return true;
}

/* Closing would fold a log that was there into the file, which may yet be refused. True if there is
 * one. */
static bool keep_any_log(sqlite3 *handle) {
    const char *log = sqlite3_filename_wal(sqlite3_db_filename(handle, "main"));
    int has_log = log && access(log, F_OK) == 0;
    sqlite3_db_config(handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, has_log, NULL);
    return has_log;
}

static bool set_up(sqlite3 *handle, const struct schema *schema, char *problem) {
    bool has_log = keep_any_log(handle);
    const char *path = sqlite3_db_filename(handle, "main");
    bool was_shut_down_cleanly = path && path[0] != '\0' && clean_shutdown_take(path) && !has_log;
    int version;
    if (!read_version(handle, schema->version, &version, problem))
        return false;
    bool needs_check = !was_shut_down_cleanly || version != schema->version;
    if ((needs_check && !check_pages(handle, problem)) ||
        !execute(handle,
                 "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;"
                 "PRAGMA temp_store = MEMORY",
                 problem))
        return false;
    while (version < schema->version)
        if (!take_step(handle, schema, ++version, problem))
            return false;

    /* Only now: a step that rebuilds a table must not set off its cascades. */
    return execute(handle, "PRAGMA foreign_keys = ON", problem);
}

/* ---- Opening and closing */

/* The handle is to be closed even after a failure. */
static bool open_handle(const char *path, int mode, sqlite3 **handle, char *problem) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_vfs);
    int code = sqlite3_open_v2(path, handle, mode | SQLITE_OPEN_NOMUTEX, vfs.zName);
    if (code != SQLITE_OK)
        return PROBLEM(problem, "%s: %s", path, sqlite3_errstr(code));
    sqlite3_busy_timeout(*handle, START_UP_BUSY_MS);
    return true;
}

sqlite3 *sqlite_file_open(const char *path, const struct schema *schema,
                          char problem[STORE_PROBLEM_SIZE]) {
    sqlite3 *handle;
    if (open_handle(path, SQLITE_OPEN_READWRITE, &handle, problem) &&
        set_up(handle, schema, problem))
        return handle;
    sqlite3_close(handle);
    return NULL;
}

sqlite3 *sqlite_file_open_to_read(const char *path, int *version,
                                  char problem[STORE_PROBLEM_SIZE]) {
    sqlite3 *handle;
    if (open_handle(path, SQLITE_OPEN_READONLY, &handle, problem) &&
        read_version(handle, sqlite_schema.version, version, problem) &&
        check_pages(handle, problem))
        return handle;
    sqlite3_close(handle);
    return NULL;
}

static bool read_game(sqlite3 *handle, struct stored_game *game, char *problem) {
    sqlite3_stmt *row = ask(
        handle, "SELECT (SELECT secret_key FROM server), EXISTS (SELECT 1 FROM players)", problem);
    if (!row)
        return false;
    const void *key = sqlite3_column_blob(row, 0);
    game->exists = sqlite3_column_bytes(row, 0) == SERVER_KEY_BYTES;
    if (game->exists)
        memcpy(game->key, key, SERVER_KEY_BYTES);
    game->has_players = sqlite3_column_int(row, 1);
    sqlite3_finalize(row);
    return true;
}

/* Not read-only, as such a connection leaves an empty log behind. */
bool sqlite_file_peek(const char *path, const struct schema *schema, struct stored_game *game,
                      char problem[STORE_PROBLEM_SIZE]) {
    sqlite3 *handle;
    int version;
    bool is_read = open_handle(path, SQLITE_OPEN_READWRITE, &handle, problem);
    if (is_read) {
        keep_any_log(handle);
        is_read = read_version(handle, schema->version, &version, problem) &&
                  (version == 0 || read_game(handle, game, problem));
    }
    sqlite3_close(handle);
    return is_read;
}

int64_t sqlite_file_foreign_writes(sqlite3 *handle) {
    char problem[STORE_PROBLEM_SIZE];
    sqlite3_stmt *row = ask(handle, "PRAGMA data_version", problem);
    int64_t version = row ? sqlite3_column_int64(row, 0) : -1;
    sqlite3_finalize(row);
    return version;
}

void sqlite_file_close_clean(sqlite3 *handle) {
    const char *name = sqlite3_db_filename(handle, "main");
    char *path = sqlite3_mprintf("%s", name), *log = sqlite3_mprintf("%s-wal", name);
    /* The log stays if it could not be folded in, or another program has the file open. */
    if (sqlite3_close(handle) == SQLITE_OK && path && log && path[0] != '\0' &&
        access(log, F_OK) != 0)
        clean_shutdown_mark(path);
    sqlite3_free(path);
    sqlite3_free(log);
}
