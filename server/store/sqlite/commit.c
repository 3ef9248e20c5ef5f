/* The SQLite backend's transactions. */
#include "server/store/sqlite/query.h"

static bool run(struct sqlite_database *sqlite, enum query query) {
    return query_run(sqlite, sqlite->queries[query]) == STORE_OK;
}

static void roll_back(struct sqlite_database *sqlite) {
    sqlite->has_failed = true;
    if (!sqlite3_get_autocommit(sqlite->handle))
        run(sqlite, QUERY_ROLL_BACK);
}

static enum store_status apply(struct database *database, struct store_job *job) {
    if (job->kind == STORE_LOGIN)
        return job->login.may_create ? sqlite_create(database, job) : STORE_OK;
    if (job->kind == STORE_BAN)
        return sqlite_ban(database, job->ban);
    if (job->kind == STORE_UNBAN)
        return sqlite_unban(database, job->subject_to_unban);
    if (job->kind == STORE_CLEAR_BANS)
        return sqlite_clear_bans(database, job);
    if (job->kind == STORE_REPLACE_CREDENTIAL)
        return sqlite_replace_credential(database, job);

    if (job->kind == STORE_DELETE) {
        enum store_status status = sqlite_erase(database, job->deletion.player);
        /* A commit that seemed to fail may have deleted them. */
        return status == STORE_NOT_FOUND && job->status == STORE_OK ? STORE_OK : status;
    }

    enum store_status status = sqlite_write(database, &job->write.change);
    if (status == STORE_REJECTED)
        database_log_refusal(job, sqlite_of(database)->problem);
    return status;
}

static bool apply_all(struct database *database, struct store_job *job, uint32_t count) {
    for (; count > 0; job = job->next, count--) {
        enum store_status status = apply(database, job);
        if (status == STORE_UNAVAILABLE)
            return false;
        job->status = status;
    }
    return true;
}

bool sqlite_commit(struct database *database, struct store_job *first, uint32_t count) {
    struct sqlite_database *sqlite = sqlite_of(database);
    if (run(sqlite, QUERY_BEGIN) && apply_all(database, first, count) && run(sqlite, QUERY_COMMIT))
        return true;
    roll_back(sqlite);
    return false;
}

enum store_status sqlite_use_save(struct database *database, const uint8_t id[SAVE_ID_BYTES],
                                  int64_t now_unix_ms) {
    struct sqlite_database *sqlite = sqlite_of(database);
    sqlite3_stmt *insert = sqlite->queries[QUERY_USE_SAVE];
    sqlite3_bind_blob(insert, 1, id, SAVE_ID_BYTES, SQLITE_STATIC);
    sqlite3_bind_int64(insert, 2, now_unix_ms);
    enum store_status status = query_run(sqlite, insert);
    sqlite->has_failed |= status == STORE_UNAVAILABLE;
    return status;
}
