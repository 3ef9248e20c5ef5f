#include "server/store/problem.h"
#include "server/store/sqlite/query.h"

static enum store_status reject(struct sqlite_database *sqlite, const char *why) {
    PROBLEM(sqlite->problem, "%s", why);
    return STORE_REJECTED;
}

enum store_status sqlite_create(struct database *database, const struct store_job *login) {
    struct sqlite_database *sqlite = sqlite_of(database);
    sqlite3_stmt *insert = sqlite->queries[QUERY_CREATE_PLAYER];
    sqlite3_bind_blob(insert, 1, login->login.credential.hash, CREDENTIAL_BYTES, SQLITE_STATIC);
    query_bind_progress(insert, &login->login.profile.progress);
    sqlite3_bind_text(insert, PARAMETER_NAME, login->login.profile.name, -1, SQLITE_STATIC);
    sqlite3_bind_text(insert, PARAMETER_ACCOUNT, login->login.account, -1, SQLITE_STATIC);
    sqlite3_bind_int64(insert, PARAMETER_CREATED, login->login.now_unix_ms);
    return query_run(sqlite, insert);
}

enum store_status sqlite_erase(struct database *database, uint64_t player) {
    struct sqlite_database *sqlite = sqlite_of(database);
    enum store_status status =
        query_run(sqlite, query_for_player(sqlite, QUERY_DELETE_PLAYER, player));
    if (status == STORE_OK && sqlite3_changes(sqlite->handle) == 0)
        return STORE_NOT_FOUND;
    sqlite->log_is_stale = true;
    return status;
}

static enum store_status run_replacement(struct sqlite_database *sqlite, enum query query,
                                         const struct store_job *job) {
    sqlite3_stmt *update = sqlite->queries[query];
    sqlite3_bind_blob(update, 1, job->replacement.old.hash, CREDENTIAL_BYTES, SQLITE_STATIC);
    sqlite3_bind_blob(update, 2, job->replacement.next.hash, CREDENTIAL_BYTES, SQLITE_STATIC);
    return query_run(sqlite, update);
}

enum store_status sqlite_replace_credential(struct database *database, struct store_job *job) {
    struct sqlite_database *sqlite = sqlite_of(database);
    enum store_status status = run_replacement(sqlite, QUERY_REPLACE_CREDENTIAL, job);
    if (status == STORE_OK && sqlite3_changes(sqlite->handle) > 0)
        status = run_replacement(sqlite, QUERY_MOVE_BAN, job);
    if (status != STORE_OK)
        return status;

    sqlite3_stmt *row = sqlite->queries[QUERY_PLAYER_BY_CREDENTIAL];
    sqlite3_bind_blob(row, 1, job->replacement.next.hash, CREDENTIAL_BYTES, SQLITE_STATIC);
    status = query_next(sqlite, row);
    if (status == STORE_OK)
        job->replacement.player = (uint64_t)sqlite3_column_int64(row, 0);
    sqlite3_reset(row);
    return status;
}

static sqlite3_stmt *query_for_item(struct sqlite_database *sqlite, enum query query,
                                    const struct profile_write *write) {
    sqlite3_stmt *statement = query_for_player(sqlite, query, write->player);
    query_bind_item(statement, &write->item, write->sequence);
    return statement;
}

static enum store_status save_item(struct sqlite_database *sqlite,
                                   const struct profile_write *write) {
    bool is_gained = write->item_change == ITEM_GAINED;
    enum store_status status = query_run(
        sqlite, query_for_item(sqlite, is_gained ? QUERY_GAIN_ITEM : QUERY_ALTER_ITEM, write));
    if (status != STORE_OK)
        return status;
    if (sqlite3_changes(sqlite->handle) == 0)
        return reject(sqlite, "the player has no such item");
    bool is_delivered = is_gained && !item_id_is_gift(write->item.id);
    return is_delivered ? query_run(sqlite, sqlite->queries[QUERY_COUNT_EGG]) : STORE_OK;
}

static enum store_status save(struct sqlite_database *sqlite, const struct profile_write *write) {
    sqlite3_stmt *progress = query_for_player(sqlite, QUERY_SAVE_PROGRESS, write->player);
    sqlite3_stmt *name = query_for_player(sqlite, QUERY_RENAME, write->player);
    query_bind_progress(progress, &write->progress);
    sqlite3_bind_text(name, PARAMETER_NAME, write->name, -1, SQLITE_STATIC);

    enum store_status status = query_run(sqlite, progress);
    if (status == STORE_OK)
        status = query_run(sqlite, name);
    if (status == STORE_OK && write->item_change != ITEM_UNTOUCHED)
        status = save_item(sqlite, write);
    return status;
}

static enum store_status save_all_or_nothing(struct sqlite_database *sqlite,
                                             const struct profile_write *write) {
    if (query_run(sqlite, sqlite->queries[QUERY_MARK]) != STORE_OK)
        return STORE_UNAVAILABLE;
    enum store_status status = save(sqlite, write);
    if (status == STORE_UNAVAILABLE ||
        (status == STORE_REJECTED &&
         query_run(sqlite, sqlite->queries[QUERY_UNDO_TO_MARK]) != STORE_OK) ||
        query_run(sqlite, sqlite->queries[QUERY_DROP_MARK]) != STORE_OK)
        return STORE_UNAVAILABLE;
    return status;
}

/* An egg is confirmed on the strength of this answer, so its number alone is not proof enough. */
static enum store_status check_repeat(struct sqlite_database *sqlite,
                                      const struct profile_write *write) {
    if (write->item_change != ITEM_GAINED)
        return STORE_OK;
    sqlite3_stmt *row = query_for_item(sqlite, QUERY_WAS_GAINED, write);
    enum store_status status = query_next(sqlite, row);
    sqlite3_reset(row);
    return status == STORE_NOT_FOUND ? reject(sqlite, "another write had its number") : status;
}

enum store_status sqlite_write(struct database *database, const struct profile_write *write) {
    struct sqlite_database *sqlite = sqlite_of(database);
    sqlite3_stmt *row = query_for_player(sqlite, QUERY_SEQUENCE, write->player);
    enum store_status status = query_next(sqlite, row);
    if (status != STORE_OK)
        return status == STORE_NOT_FOUND ? reject(sqlite, "there is no such player") : status;
    uint64_t applied = (uint64_t)sqlite3_column_int64(row, 0);
    sqlite3_reset(row);

    if (write->sequence <= applied)
        return check_repeat(sqlite, write);
    if (write->sequence > applied + 1)
        return reject(sqlite, "the write before it is missing");
    return save_all_or_nothing(sqlite, write);
}
