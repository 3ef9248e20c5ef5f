#include "server/store/postgres/move_source.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "server/store/problem.h"
#include "server/store/sqlite/clean_shutdown.h"
#include "server/store/sqlite/file.h"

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

sqlite3 *move_source_open(const struct state_dir *dir, char problem[STORE_PROBLEM_SIZE]) {
    if (!is_there_to_move(dir, problem) || !state_dir_prepare_database(dir, problem))
        return NULL;
    char path[FILE_PATH_SIZE];
    int version = 0;
    sqlite3 *source = sqlite_file_open_to_read(path_of(dir, STATE_DIR_DATABASE, path),
                                               &sqlite_schema, &version, problem);
    if (source && version < sqlite_schema.version)
        source = upgrade_copy(dir, source, problem);
    if (source && (sqlite3_exec(source, "BEGIN", NULL, NULL, NULL) == SQLITE_OK ||
                   sqlite_file_explain(source, problem)))
        return source;
    move_source_close(dir, source);
    return NULL;
}

void move_source_close(const struct state_dir *dir, sqlite3 *source) {
    sqlite3_close(source);
    state_dir_retire(dir, UPGRADED, NULL);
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

bool move_source_retire(const struct state_dir *dir, char problem[STORE_PROBLEM_SIZE]) {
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
    state_dir_retire(dir, STATE_DIR_DATABASE VOUCHER_SUFFIX, NULL);
    return true;
}
