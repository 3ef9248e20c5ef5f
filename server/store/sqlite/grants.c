/* Grants and entitlements in SQLite. */
#include "server/store/sqlite/query.h"

static void bind_amounts(sqlite3_stmt *statement, int parameter,
                         const struct grant_amounts *amounts) {
#define BIND(name) sqlite3_bind_int64(statement, parameter++, amounts->name);
    GRANT_AMOUNTS(BIND)
}

/* Returns the column after them. */
static int read_amounts(sqlite3_stmt *row, int column, struct grant_amounts *amounts) {
#define READ(name) amounts->name = sqlite3_column_int64(row, column++);
    GRANT_AMOUNTS(READ)
    return column;
}

/* ---- Writing */

enum store_status sqlite_find_grant(struct sqlite_database *sqlite, const struct grant *grant) {
    sqlite3_stmt *row = sqlite->queries[QUERY_GRANT_EXISTS];
    sqlite3_bind_text(row, 1, grant->key, -1, SQLITE_STATIC);
    sqlite3_bind_int(row, 2, (int)grant->kind);
    enum store_status status = query_next(sqlite, row);
    sqlite3_reset(row);
    return status;
}

static enum store_status check_entitlement(struct sqlite_database *sqlite, uint64_t player,
                                           const char *name) {
    sqlite3_stmt *row = query_for_player(sqlite, QUERY_OTHER_ENTITLEMENTS, player);
    sqlite3_bind_text(row, 2, name, -1, SQLITE_STATIC);
    enum store_status status = query_next(sqlite, row);
    if (status == STORE_OK && sqlite3_column_int(row, 0) >= ENTITLEMENTS_MAX)
        status = STORE_REJECTED;
    sqlite3_reset(row);
    return status;
}

enum store_status sqlite_add_grant(struct sqlite_database *sqlite, const struct grant *grant,
                                   uint64_t player) {
    enum store_status status =
        grant->entitlement[0] ? check_entitlement(sqlite, player, grant->entitlement) : STORE_OK;
    if (status != STORE_OK)
        return status;
    sqlite3_stmt *insert = query_for_player(sqlite, QUERY_ADD_GRANT, player);
    sqlite3_bind_int64(insert, 2, (int64_t)grant->receipt.id);
    sqlite3_bind_int(insert, 3, (int)grant->kind);
    sqlite3_bind_text(insert, 4, grant->key, -1, SQLITE_STATIC);
    sqlite3_bind_blob(insert, 5, grant->digest, sizeof grant->digest, SQLITE_STATIC);
    sqlite3_bind_text(insert, 6, grant->caller, -1, SQLITE_STATIC);
    sqlite3_bind_int64(insert, 7, grant->created_unix_ms);
    sqlite3_bind_text(insert, 8, grant->entitlement, -1, SQLITE_STATIC);
    sqlite3_bind_text(insert, 9, grant->text, -1, SQLITE_STATIC);
    sqlite3_bind_int64(insert, 10, (int64_t)grant->item.id.room_instance);
    sqlite3_bind_int64(insert, 11, grant->item.id.egg);
    sqlite3_bind_text(insert, 12, grant->item.pet, -1, SQLITE_STATIC);
    sqlite3_bind_int(insert, 13, (int)grant->item.rarity);
    sqlite3_bind_int64(insert, 14, grant->item.weight_grams);
    sqlite3_bind_double(insert, 15, grant->item.coins_per_second);
    bind_amounts(insert, 16, &grant->asked);
    status = query_run(sqlite, insert);
    return status == STORE_OK && sqlite3_changes(sqlite->handle) == 0 ? STORE_NOT_FOUND : status;
}

enum store_status sqlite_save_receipt(struct sqlite_database *sqlite,
                                      const struct profile_write *write) {
    sqlite3_stmt *update = query_for_player(sqlite, QUERY_SAVE_RECEIPT, write->player);
    sqlite3_bind_int64(update, 2, (int64_t)write->receipt.id);
    sqlite3_bind_int(update, 3, (int)write->receipt.state);
    sqlite3_bind_int64(update, 4, (int64_t)write->sequence);
    sqlite3_bind_int64(update, 5, write->entitlement.until_unix_ms);
    bind_amounts(update, 6, &write->receipt.applied);
    enum store_status status = query_run(sqlite, update);
    if (status == STORE_OK && sqlite3_changes(sqlite->handle) == 0) {
        PROBLEM(sqlite->problem, "the player has no such grant to decide");
        return STORE_REJECTED;
    }
    return status;
}

enum store_status sqlite_save_entitlement(struct sqlite_database *sqlite,
                                          const struct profile_write *write) {
    sqlite3_stmt *replace = query_for_player(sqlite, QUERY_SAVE_ENTITLEMENT, write->player);
    sqlite3_bind_text(replace, 2, write->entitlement.name, -1, SQLITE_STATIC);
    sqlite3_bind_int64(replace, 3, write->entitlement.for_good);
    sqlite3_bind_int64(replace, 4, write->entitlement.until_unix_ms);
    return query_run(sqlite, replace);
}

/* ---- Reading */

enum store_status sqlite_read_entitlements(struct sqlite_database *sqlite, struct profile *into) {
    sqlite3_stmt *row = query_for_player(sqlite, QUERY_ENTITLEMENTS, into->id);
    enum store_status status;
    while ((status = query_next(sqlite, row)) == STORE_OK) {
        struct entitlement held = {.for_good = sqlite3_column_int64(row, 1),
                                   .until_unix_ms = sqlite3_column_int64(row, 2)};
        query_read_text(row, 0, held.name, sizeof held.name);
        profile_set_entitlement(into, &held);
    }
    return status == STORE_NOT_FOUND ? STORE_OK : status;
}

static void read_grant(sqlite3_stmt *row, struct stored_grant *stored) {
    struct grant *grant = &stored->grant;
    grant->player = (uint64_t)sqlite3_column_int64(row, 0);
    grant->receipt.id = (uint64_t)sqlite3_column_int64(row, 1);
    grant->kind = (enum grant_kind)sqlite3_column_int(row, 2);
    query_read_text(row, 3, grant->key, sizeof grant->key);
    query_read_bytes(row, 4, grant->digest, sizeof grant->digest);
    query_read_text(row, 5, grant->caller, sizeof grant->caller);
    grant->created_unix_ms = sqlite3_column_int64(row, 6);
    query_read_text(row, 7, grant->entitlement, sizeof grant->entitlement);
    query_read_text(row, 8, grant->text, sizeof grant->text);
    grant->item.id.room_instance = (uint64_t)sqlite3_column_int64(row, 9);
    grant->item.id.egg = (uint32_t)sqlite3_column_int64(row, 10);
    query_read_text(row, 11, grant->item.pet, sizeof grant->item.pet);
    grant->item.rarity = (enum rarity)sqlite3_column_int(row, 12);
    grant->item.weight_grams = (uint32_t)sqlite3_column_int64(row, 13);
    grant->item.coins_per_second = sqlite3_column_double(row, 14);
    int column = read_amounts(row, 15, &grant->asked);
    grant->receipt.state = (enum grant_state)sqlite3_column_int(row, column++);
    grant->sequence = sqlite3_column_int64(row, column++);
    column = read_amounts(row, column, &grant->receipt.applied);
    grant->first_player = (uint64_t)sqlite3_column_int64(row, column++);
    grant->ends_unix_ms = sqlite3_column_int64(row, column++);
    query_read_bytes(row, column, stored->credential.hash, CREDENTIAL_BYTES);
}

bool sqlite_read_grants(struct database *database, struct grant_query *query) {
    struct sqlite_database *sqlite = sqlite_of(database);
    if (!sqlite_can_read(sqlite))
        return false;
    sqlite3_stmt *row = query_for_player(sqlite, QUERY_GRANTS_BY_KEY + query->which, query->player);
    sqlite3_bind_text(row, 2, query->key, -1, SQLITE_STATIC);
    sqlite3_bind_int64(row, 3, query->told_save);
    enum store_status status;
    while ((status = query_next(sqlite, row)) == STORE_OK)
        read_grant(row, grant_query_add(query));
    return status == STORE_NOT_FOUND;
}
