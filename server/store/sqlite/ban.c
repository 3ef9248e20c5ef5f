#include "server/store/problem.h"
#include "server/store/sqlite/query.h"

static sqlite3_stmt *query_for_subject(struct sqlite_database *sqlite, enum query query,
                                       struct ban_subject subject) {
    sqlite3_stmt *statement = query_for_player(sqlite, query, subject.player);
    sqlite3_bind_int64(statement, 2, subject.network);
    sqlite3_bind_int64(statement, 3, subject.prefix_bits);
    return statement;
}

enum store_status sqlite_ban(struct database *database, const struct ban *ban) {
    struct sqlite_database *sqlite = sqlite_of(database);
    sqlite3_stmt *insert = query_for_subject(sqlite, QUERY_BAN, ban->subject);
    sqlite3_bind_int64(insert, 4, ban->created_unix_ms);
    sqlite3_bind_int64(insert, 5, ban->expires_unix_ms);
    sqlite3_bind_blob(insert, 6, ban->credential.hash, CREDENTIAL_BYTES, SQLITE_STATIC);
    sqlite3_bind_text(insert, 7, ban->reason, -1, SQLITE_STATIC);
    enum store_status status = query_run(sqlite, insert);
    return status == STORE_OK && sqlite3_changes(sqlite->handle) == 0 ? STORE_NOT_FOUND : status;
}

enum store_status sqlite_unban(struct database *database, struct ban_subject subject) {
    struct sqlite_database *sqlite = sqlite_of(database);
    return query_run(sqlite, query_for_subject(sqlite, QUERY_UNBAN, subject));
}

enum store_status sqlite_clear_bans(struct database *database, const struct store_job *job) {
    struct sqlite_database *sqlite = sqlite_of(database);
    sqlite3_bind_int64(sqlite->queries[QUERY_CLEAR_BANS], 1, job->lapsed_since_unix_ms);
    sqlite3_bind_int64(sqlite->queries[QUERY_CLEAR_BANS], 2, job->lapsed_by_unix_ms);
    return query_run(sqlite, sqlite->queries[QUERY_CLEAR_BANS]);
}

static void read_ban(sqlite3_stmt *row, struct ban *ban) {
    *ban = (struct ban){
        .subject.player = (uint64_t)sqlite3_column_int64(row, 0),
        .subject.network = (uint32_t)sqlite3_column_int64(row, 1),
        .subject.prefix_bits = (uint32_t)sqlite3_column_int64(row, 2),
        .created_unix_ms = sqlite3_column_int64(row, 3),
        .expires_unix_ms = sqlite3_column_int64(row, 4),
    };
    query_read_credential(row, 5, &ban->credential);
    query_read_text(row, 6, ban->reason, sizeof ban->reason);
    query_read_text(row, 7, ban->name, sizeof ban->name);
}

bool sqlite_load_bans(struct database *database, struct ban_list *list) {
    struct sqlite_database *sqlite = sqlite_of(database);
    sqlite3_stmt *row = sqlite->queries[QUERY_BANS];
    enum store_status status;
    for (list->count = 0; (status = query_next(sqlite, row)) == STORE_OK; list->count++) {
        if (list->count == BANS_MAX) {
            sqlite3_reset(row);
            return PROBLEM(sqlite->problem,
                           "there are more than %d; delete some rows of the table `bans`",
                           BANS_MAX);
        }
        read_ban(row, &list->bans[list->count]);
    }
    return status == STORE_NOT_FOUND;
}
