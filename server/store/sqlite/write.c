/* Writing to SQLite: saving profiles, changing players and bans, and the enclosing transaction. */
#include "server/store/sqlite/query.h"
#include "server/store/sqlite/watch.h"

static bool run(struct sqlite_database *sqlite, enum query query) {
    return query_run(sqlite, sqlite->queries[query]) == STORE_OK;
}

static enum store_status reject(struct sqlite_database *sqlite, const char *why) {
    PROBLEM(sqlite->problem, "%s", why);
    return STORE_REJECTED;
}

/* ---- Saving a profile */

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

static enum store_status save_list_entry(struct sqlite_database *sqlite,
                                         const struct profile_write *write) {
    enum query query = write->entry.is_removed ? QUERY_REMOVE_LIST_ENTRY : QUERY_ADD_LIST_ENTRY;
    sqlite3_stmt *change = query_for_player(sqlite, query, write->player);
    sqlite3_bind_text(change, 2, profile_list_name(write->entry.list), -1, SQLITE_STATIC);
    sqlite3_bind_text(change, 3, write->entry.name, -1, SQLITE_STATIC);
    return query_run(sqlite, change);
}

static enum store_status save_mod_state(struct sqlite_database *sqlite,
                                        const struct profile_write *write) {
    enum query query = write->mod_state[0] != '\0' ? QUERY_SAVE_MOD_STATE : QUERY_REMOVE_MOD_STATE;
    sqlite3_stmt *change = query_for_player(sqlite, query, write->player);
    sqlite3_bind_text(change, 2, write->mod_state, -1, SQLITE_STATIC);
    return query_run(sqlite, change);
}

static enum store_status save_parts(struct sqlite_database *sqlite, const struct store_job *job) {
    const struct profile_write *write = &job->write.change;
    sqlite3_stmt *progress = query_for_player(sqlite, QUERY_SAVE_PROGRESS, write->player);
    sqlite3_stmt *name = query_for_player(sqlite, QUERY_RENAME, write->player);
    sqlite3_bind_int64(progress, 2, (int64_t)write->sequence);
    query_bind_progress(progress, 3, &write->progress);
    sqlite3_bind_text(name, 2, write->name, -1, SQLITE_STATIC);

    enum store_status status = query_run(sqlite, progress);
    if (status == STORE_OK)
        status = query_run(sqlite, name);
    if (status == STORE_OK && write->item_change != ITEM_UNTOUCHED)
        status = save_item(sqlite, write);
    if (status == STORE_OK && write->entry.name[0] != '\0')
        status = save_list_entry(sqlite, write);
    if (status == STORE_OK && write->receipt.id != 0)
        status = sqlite_save_receipt(sqlite, write);
    if (status == STORE_OK && write->entitlement.name[0] != '\0')
        status = sqlite_save_entitlement(sqlite, write);
    if (status == STORE_OK && write->mod_state)
        status = save_mod_state(sqlite, write);
    return status == STORE_OK ? sqlite_add_event(sqlite, &job->event, write->player, write)
                              : status;
}

static enum store_status save_all_or_nothing(struct sqlite_database *sqlite,
                                             const struct store_job *job) {
    if (!run(sqlite, QUERY_SAVEPOINT))
        return STORE_UNAVAILABLE;
    enum store_status status = save_parts(sqlite, job);
    if (status == STORE_UNAVAILABLE ||
        (status == STORE_REJECTED && !run(sqlite, QUERY_ROLL_BACK_TO_SAVEPOINT)) ||
        !run(sqlite, QUERY_RELEASE_SAVEPOINT))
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

static enum store_status save_profile(struct sqlite_database *sqlite, const struct store_job *job) {
    const struct profile_write *write = &job->write.change;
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
    return save_all_or_nothing(sqlite, job);
}

/* ---- Players, bans and API keys */

static enum store_status create_player(struct sqlite_database *sqlite,
                                       const struct store_job *login) {
    sqlite3_stmt *insert = sqlite->queries[QUERY_CREATE_PLAYER];
    sqlite3_bind_blob(insert, 1, login->login.credential.hash, CREDENTIAL_BYTES, SQLITE_STATIC);
    sqlite3_bind_text(insert, 2, login->login.profile.name, -1, SQLITE_STATIC);
    sqlite3_bind_text(insert, 3, login->login.account, -1, SQLITE_STATIC);
    sqlite3_bind_int64(insert, 4, login->login.now_unix_ms);
    query_bind_progress(insert, 5, &login->login.profile.progress);
    return query_run(sqlite, insert);
}

static enum store_status find_id(struct sqlite_database *sqlite,
                                 const struct credential *credential, uint64_t *player) {
    sqlite3_stmt *row = sqlite->queries[QUERY_PLAYER_BY_CREDENTIAL];
    sqlite3_bind_blob(row, 1, credential->hash, CREDENTIAL_BYTES, SQLITE_STATIC);
    enum store_status status = query_next(sqlite, row);
    if (status == STORE_OK)
        *player = (uint64_t)sqlite3_column_int64(row, 0);
    sqlite3_reset(row);
    return status;
}

static enum store_status add_grant(struct sqlite_database *sqlite, const struct store_job *job) {
    uint64_t player = job->login.grant->player;
    enum store_status status = sqlite_find_grant(sqlite, job->login.grant);
    if (status != STORE_NOT_FOUND)
        return status;
    status = job->login.may_create ? create_player(sqlite, job) : STORE_OK;
    if (status == STORE_OK && player == 0)
        status = find_id(sqlite, &job->login.credential, &player);
    return status == STORE_OK ? sqlite_add_grant(sqlite, job->login.grant, player) : status;
}

/* A commit that seemed to fail may have deleted them. */
static enum store_status delete_player(struct sqlite_database *sqlite,
                                       const struct store_job *job) {
    uint64_t player = job->deletion.player;
    enum store_status status =
        query_run(sqlite, query_for_player(sqlite, QUERY_DELETE_PLAYER, player));
    if (status == STORE_OK && sqlite3_changes(sqlite->handle) == 0)
        return job->status == STORE_OK ? STORE_OK : STORE_NOT_FOUND;
    sqlite->log_is_stale = true;
    return status == STORE_OK ? sqlite_add_event(sqlite, &job->event, player, NULL) : status;
}

static enum store_status run_replacement(struct sqlite_database *sqlite, enum query query,
                                         const struct store_job *job) {
    sqlite3_stmt *update = sqlite->queries[query];
    sqlite3_bind_blob(update, 1, job->replacement.old.hash, CREDENTIAL_BYTES, SQLITE_STATIC);
    sqlite3_bind_blob(update, 2, job->replacement.next.hash, CREDENTIAL_BYTES, SQLITE_STATIC);
    return query_run(sqlite, update);
}

static enum store_status replace_credential(struct sqlite_database *sqlite, struct store_job *job) {
    enum store_status status = run_replacement(sqlite, QUERY_REPLACE_CREDENTIAL, job);
    if (status == STORE_OK && sqlite3_changes(sqlite->handle) > 0)
        status = run_replacement(sqlite, QUERY_MOVE_BAN, job);
    return status == STORE_OK ? find_id(sqlite, &job->replacement.next, &job->replacement.player)
                              : status;
}

static sqlite3_stmt *query_for_subject(struct sqlite_database *sqlite, enum query query,
                                       struct ban_subject subject) {
    sqlite3_stmt *statement = query_for_player(sqlite, query, subject.player);
    struct stored_range range = range_to_stored(subject.range);
    sqlite3_bind_int64(statement, 2, range.network);
    sqlite3_bind_int64(statement, 3, range.prefix_bits);
    sqlite3_bind_text(statement, 4, range.ipv6, -1, SQLITE_TRANSIENT);
    return statement;
}

static enum store_status add_ban(struct sqlite_database *sqlite, const struct ban *ban) {
    sqlite3_stmt *insert = query_for_subject(sqlite, QUERY_BAN, ban->subject);
    sqlite3_bind_int64(insert, 5, ban->created_unix_ms);
    sqlite3_bind_int64(insert, 6, ban->expires_unix_ms);
    sqlite3_bind_blob(insert, 7, ban->credential.hash, CREDENTIAL_BYTES, SQLITE_STATIC);
    sqlite3_bind_text(insert, 8, ban->reason, -1, SQLITE_STATIC);
    enum store_status status = query_run(sqlite, insert);
    return status == STORE_OK && sqlite3_changes(sqlite->handle) == 0 ? STORE_NOT_FOUND : status;
}

static enum store_status clear_bans(struct sqlite_database *sqlite, const struct store_job *job) {
    sqlite3_bind_int64(sqlite->queries[QUERY_CLEAR_BANS], 1, job->lapsed_since_unix_ms);
    sqlite3_bind_int64(sqlite->queries[QUERY_CLEAR_BANS], 2, job->lapsed_by_unix_ms);
    return query_run(sqlite, sqlite->queries[QUERY_CLEAR_BANS]);
}

static enum store_status change_api_keys(struct sqlite_database *sqlite,
                                         const struct store_job *job) {
    bool is_added = job->kind == STORE_ADD_API_KEY;
    sqlite3_stmt *change = sqlite->queries[is_added ? QUERY_ADD_API_KEY : QUERY_REMOVE_API_KEY];
    sqlite3_bind_text(change, 1, job->api_key->name, -1, SQLITE_STATIC);
    sqlite3_bind_blob(change, 2, job->api_key->hash, API_KEY_HASH_BYTES, SQLITE_STATIC);
    sqlite3_bind_text(change, 3, job->api_key->scopes, -1, SQLITE_STATIC);
    sqlite3_bind_int64(change, 4, job->api_key->created_unix_ms);
    sqlite3_bind_int(change, 5, API_KEYS_MAX);
    enum store_status status = query_run(sqlite, change);
    bool is_refused = status == STORE_OK && is_added && sqlite3_changes(sqlite->handle) == 0;
    return is_refused ? STORE_REJECTED : status;
}

/* ---- Transactions. None begins unless the files are in place, nor is answered unless they still
 * are. */

static enum store_status apply(struct sqlite_database *sqlite, struct store_job *job) {
    if (job->kind == STORE_LOGIN)
        return job->login.may_create ? create_player(sqlite, job) : STORE_OK;
    if (job->kind == STORE_BAN)
        return add_ban(sqlite, job->ban);
    if (job->kind == STORE_UNBAN)
        return query_run(sqlite, query_for_subject(sqlite, QUERY_UNBAN, job->subject_to_unban));
    if (job->kind == STORE_CLEAR_BANS)
        return clear_bans(sqlite, job);
    if (job->kind == STORE_REPLACE_CREDENTIAL)
        return replace_credential(sqlite, job);
    if (job->kind == STORE_DELETE)
        return delete_player(sqlite, job);
    if (job->kind == STORE_LINK)
        return sqlite_link_guest(sqlite, job);
    if (job->kind == STORE_GRANT)
        return add_grant(sqlite, job);
    if (job->kind == STORE_PRUNE)
        return sqlite_prune(sqlite, job);
    if (job->kind == STORE_ADD_API_KEY || job->kind == STORE_REMOVE_API_KEY)
        return change_api_keys(sqlite, job);

    enum store_status status = save_profile(sqlite, job);
    if (status == STORE_REJECTED)
        database_log_refusal(job, sqlite->problem);
    return status;
}

static bool apply_all(struct sqlite_database *sqlite, struct store_job *job, uint32_t count) {
    for (; count > 0; job = job->next, count--) {
        enum store_status status = apply(sqlite, job);
        if (status == STORE_UNAVAILABLE)
            return false;
        job->status = status;
    }
    return true;
}

static bool transact(struct sqlite_database *sqlite, struct store_job *first, uint32_t count) {
    if (run(sqlite, QUERY_BEGIN) && apply_all(sqlite, first, count) && run(sqlite, QUERY_COMMIT))
        return true;
    sqlite->has_failed = true;
    if (!sqlite3_get_autocommit(sqlite->handle))
        run(sqlite, QUERY_ROLL_BACK);
    return false;
}

bool sqlite_commit(struct database *database, struct store_job *first, uint32_t count) {
    struct sqlite_database *sqlite = sqlite_of(database);
    bool is_committed = sqlite_watch_enter(sqlite->watch, sqlite->problem) == FILES_IN_PLACE &&
                        transact(sqlite, first, count);
    return sqlite_watch_leave(sqlite->watch, false, sqlite->problem) == FILES_IN_PLACE &&
           is_committed;
}

enum store_status sqlite_use_save(struct database *database, const uint8_t id[SAVE_ID_BYTES],
                                  int64_t now_unix_ms) {
    struct sqlite_database *sqlite = sqlite_of(database);
    enum store_status status = STORE_UNAVAILABLE;
    if (sqlite_watch_enter(sqlite->watch, sqlite->problem) == FILES_IN_PLACE) {
        sqlite3_stmt *insert = sqlite->queries[QUERY_USE_SAVE];
        sqlite3_bind_blob(insert, 1, id, SAVE_ID_BYTES, SQLITE_STATIC);
        sqlite3_bind_int64(insert, 2, now_unix_ms);
        status = query_run(sqlite, insert);
        sqlite->has_failed |= status == STORE_UNAVAILABLE;
    }
    bool are_in_place = sqlite_watch_leave(sqlite->watch, false, sqlite->problem) == FILES_IN_PLACE;
    return are_in_place ? status : STORE_UNAVAILABLE;
}
