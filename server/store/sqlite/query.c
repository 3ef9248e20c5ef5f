#include "server/store/sqlite/query.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>

#include "server/store/sqlite/file.h"
#include "server/store/sqlite/watch.h"

static_assert(RARITY_COUNT == 11 && ITEM_IN_SLOT == 1 && ITEM_SOLD == 2 && PLAYER_NAME_SIZE == 97 &&
                  WORLD_NAME_SIZE == 64 && ACCOUNT_NAME_SIZE == 256 && BAN_REASON_SIZE == 121 &&
                  GRANT_KEY_SIZE == 256 && GRANT_TEXT_SIZE == 201 && ENTITLEMENT_NAME_SIZE == 64 &&
                  LIST_NAME_SIZE == 64 && BLOCKED_MAX == 256 && MOD_STATE_MAX == 65536,
              "the schema has these numbers in it, so changing one needs a migration");

/* Each of these lists begins with a comma. A bare "?" takes the next parameter's number. */
#define COLUMN(type, name) ", " #name
#define PARAMETER(type, name) ", ?"
#define ASSIGNMENT(type, name) ", " #name " = ?"
#define PROGRESS PROGRESS_FIELDS(COLUMN)
#define PROGRESS_VALUES PROGRESS_FIELDS(PARAMETER)
#define PROGRESS_ASSIGNMENTS PROGRESS_FIELDS(ASSIGNMENT)

#define ITEM                                                                                       \
    "pet, rarity, weight_grams, coins_per_second, is_hatched, place, slot, ready_unix_ms, mark"
#define ITEM_VALUES "?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13"
#define THE_ITEM "owner = ?1 AND room_instance = ?2 AND egg = ?3"
#define PLAYERS                                                                                    \
    "SELECT id, sequence, name, account, created_unix_ms, credential" PROGRESS " FROM players "
#define ITEMS "SELECT room_instance, egg, " ITEM " FROM items WHERE owner = ?1 AND "
#define BAN                                                                                        \
    "player, network, prefix_bits, ipv6_range, created_unix_ms, expires_unix_ms, credential, "     \
    "reason"

#define AMOUNT_COLUMN(name) ", " #name
#define APPLIED_COLUMN(name) ", applied_" #name
#define AMOUNT_PARAMETER(name) ", ?"
#define ASKED GRANT_AMOUNTS(AMOUNT_COLUMN)
#define APPLIED GRANT_AMOUNTS(APPLIED_COLUMN)
#define AMOUNT_VALUES GRANT_AMOUNTS(AMOUNT_PARAMETER)
#define GRANT                                                                                      \
    "player, id, kind, key, digest, caller, created_unix_ms, entitlement, text, "                  \
    "room_instance, egg, pet, rarity, weight_grams, coins_per_second" ASKED
#define GRANTS                                                                                     \
    "SELECT " GRANT ", state, sequence" APPLIED ", first_player, ends_unix_ms, "                   \
    "(SELECT credential FROM players WHERE id = player) FROM grants "
#define KEYS "SELECT key FROM (SELECT key FROM grants WHERE player = ?1 AND "

/* NOLINTBEGIN(bugprone-suspicious-missing-comma) */
static const char *const texts[QUERY_COUNT] = {
    [QUERY_BEGIN] = "BEGIN IMMEDIATE",
    [QUERY_COMMIT] = "COMMIT",
    [QUERY_ROLL_BACK] = "ROLLBACK",
    [QUERY_SAVEPOINT] = "SAVEPOINT mark",
    [QUERY_ROLL_BACK_TO_SAVEPOINT] = "ROLLBACK TO mark",
    [QUERY_RELEASE_SAVEPOINT] = "RELEASE mark",

    [QUERY_SERVER] = "SELECT secret_key, eggs_delivered FROM server",
    [QUERY_CREATE_SERVER] = "INSERT INTO server (id, secret_key) VALUES (1, ?1)",
    [QUERY_COUNT_EGG] = "UPDATE server SET eggs_delivered = eggs_delivered + 1",

    [QUERY_CREATE_PLAYER] =
        "INSERT INTO players (credential, name, account, created_unix_ms" PROGRESS ") "
        "SELECT ?1, ?2, nullif(?3, ''), ?4" PROGRESS_VALUES
        " WHERE NOT EXISTS (SELECT 1 FROM players WHERE credential = ?1)",
    [QUERY_SEQUENCE] = "SELECT sequence FROM players WHERE id = ?1",
    [QUERY_SAVE_PROGRESS] =
        "UPDATE players SET sequence = ?2" PROGRESS_ASSIGNMENTS " WHERE id = ?1",
    /* By itself, so that an unchanged name does not dirty a page of its index. */
    [QUERY_RENAME] = "UPDATE players SET name = ?2 WHERE id = ?1 AND name != ?2",
    [QUERY_DELETE_PLAYER] = "DELETE FROM players WHERE id = ?1",
    [QUERY_PLAYER_BY_CREDENTIAL] = PLAYERS "WHERE credential = ?1",
    [QUERY_REPLACE_CREDENTIAL] =
        "UPDATE players SET credential = ?2 WHERE credential = ?1 AND account IS NULL",
    [QUERY_FIND_PLAYERS] = PLAYERS "WHERE id = ?1 OR account = ?2 OR name = ?3 COLLATE NOCASE "
                                   "ORDER BY (id = ?1 OR account = ?2) IS NOT TRUE, id",
    [QUERY_LEADERS] = PLAYERS "WHERE credential NOT IN "
                              "(SELECT credential FROM bans WHERE expires_unix_ms > ?1) "
                              "ORDER BY speed DESC, id",

    [QUERY_GAIN_ITEM] = "INSERT INTO items (owner, room_instance, egg, gained_sequence, " ITEM ") "
                        "VALUES (?1, ?2, ?3, ?4, " ITEM_VALUES ")",
    [QUERY_ALTER_ITEM] =
        "UPDATE items SET (" ITEM ") = (" ITEM_VALUES ") WHERE " THE_ITEM " AND place != 2",
    [QUERY_WAS_GAINED] = "SELECT 1 FROM items WHERE " THE_ITEM " AND gained_sequence = ?4",
    [QUERY_HELD_ITEMS] = ITEMS "place < 2 ORDER BY gained_sequence",
    [QUERY_SOLD_ITEMS] = ITEMS "place = 2 ORDER BY gained_sequence",

    [QUERY_ADD_LIST_ENTRY] = "REPLACE INTO list_entries VALUES (?1, ?2, ?3)",
    [QUERY_REMOVE_LIST_ENTRY] =
        "DELETE FROM list_entries WHERE (player, list, name) = (?1, ?2, ?3)",
    [QUERY_LIST_ENTRIES] = "SELECT list, name FROM list_entries WHERE player = ?1",

    [QUERY_SAVE_MOD_STATE] = "REPLACE INTO mod_states VALUES (?1, ?2)",
    [QUERY_REMOVE_MOD_STATE] = "DELETE FROM mod_states WHERE player = ?1",
    [QUERY_MOD_STATE] = "SELECT state FROM mod_states WHERE player = ?1",

    [QUERY_USE_SAVE] = "INSERT INTO used_saves (id, used_unix_ms) VALUES (?1, ?2)",

    [QUERY_BAN] = "REPLACE INTO bans (" BAN ") SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8 "
                  "WHERE NOT EXISTS (SELECT 1 FROM players WHERE id = ?1 AND credential != ?7)",
    [QUERY_UNBAN] =
        "DELETE FROM bans WHERE (player, network, prefix_bits, ipv6_range) = (?1, ?2, ?3, ?4)",
    [QUERY_CLEAR_BANS] = "DELETE FROM bans WHERE expires_unix_ms BETWEEN ?1 AND ?2",
    [QUERY_MOVE_BAN] = "UPDATE bans SET credential = ?2 WHERE credential = ?1",
    [QUERY_BANS] = "SELECT " BAN ", (SELECT name FROM players WHERE id = bans.player) "
                   "FROM bans ORDER BY rowid",

    [QUERY_GRANT_EXISTS] = "SELECT 1 FROM grants WHERE key = ?1 AND (kind = 1) = (?2 = 1)",
    [QUERY_OTHER_ENTITLEMENTS] =
        "SELECT count(*) FROM (SELECT name FROM entitlements WHERE player = ?1 UNION "
        "SELECT entitlement FROM grants WHERE player = ?1 AND entitlement != '') WHERE name != ?2",
    /* A refund follows its grant, which a link may have moved. */
    [QUERY_ADD_GRANT] =
        "INSERT INTO grants (" GRANT ", first_player) "
        "SELECT id, ?2, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?" AMOUNT_VALUES ", id FROM players "
        "WHERE id = coalesce((SELECT player FROM grants WHERE key = ?4 AND ?3 = 1), ?1)",
    [QUERY_SAVE_RECEIPT] = "UPDATE grants SET (state, sequence, ends_unix_ms" APPLIED ") = "
                           "(?3, ?4, iif(?5, ?5, ends_unix_ms)" AMOUNT_VALUES ") "
                           "WHERE +player = ?1 AND id = ?2 AND +state < 2",
    [QUERY_SAVE_ENTITLEMENT] = "REPLACE INTO entitlements VALUES (?1, ?2, ?3, ?4)",
    [QUERY_ENTITLEMENTS] =
        "SELECT name, for_good, until_unix_ms FROM entitlements WHERE player = ?1",
    [QUERY_GRANTS_BY_KEY] = GRANTS "WHERE key = ?2 ORDER BY number",
    [QUERY_GRANTS_OF_PLAYER] = GRANTS "WHERE player = ?1 ORDER BY number",
    /* "state < 2" lets it use the index. */
    [QUERY_GRANTS_UNFINISHED] =
        GRANTS "WHERE key IN (" KEYS "state < 2 AND state = 0 ORDER BY number LIMIT 32) "
               "UNION ALL " KEYS "state < 2 AND state = 1 ORDER BY number LIMIT 8) "
               "UNION ALL " KEYS "sequence > ?3 AND kind < 4 AND +state IN (1, 2) "
               "  ORDER BY sequence DESC LIMIT 20) "
               "UNION ALL " KEYS "sequence > ?3 AND kind >= 4 ORDER BY sequence DESC LIMIT 20)) "
               "ORDER BY number",
    [QUERY_GRANTS_DUE] = GRANTS "WHERE state < 2 AND state = 0 ORDER BY player, number LIMIT 256",

    [QUERY_ADD_EVENT] = "INSERT INTO feed (player, unix_ms, type, details, grant_key) "
                        "VALUES (?1, ?2, ?3, ?4, (SELECT key FROM grants WHERE id = ?5))",
    [QUERY_FEED] = "SELECT * FROM feed WHERE position >= ?1 ORDER BY position LIMIT ?2",
    /* The newest stays, so that no position is given out again. */
    [QUERY_PRUNE_FEED] =
        "DELETE FROM feed WHERE position < ("
        "SELECT coalesce(min(position) FILTER (WHERE unix_ms >= ?1), max(position)) "
        "FROM (SELECT position, unix_ms FROM feed ORDER BY position LIMIT ?2 + 1))",
    [QUERY_PRUNE_SOLD] = "DELETE FROM items WHERE rowid IN (SELECT rowid FROM items "
                         "WHERE owner BETWEEN ?1 + 1 AND ?1 + 500 AND place = 2 LIMIT ?2)",
    [QUERY_NEXT_SOLD_AFTER] = "SELECT iif(max(id) > ?1 + 500, ?1 + 500, 0) FROM players",

    /* A repeat replaces itself. */
    [QUERY_ADD_API_KEY] =
        "REPLACE INTO api_keys SELECT ?1, ?2, ?3, ?4 "
        "WHERE NOT EXISTS (SELECT 1 FROM api_keys WHERE name = ?1 AND hash != ?2) "
        "AND (SELECT count(*) FROM api_keys WHERE name != ?1) < ?5",
    [QUERY_REMOVE_API_KEY] = "DELETE FROM api_keys WHERE name = ?1",
    [QUERY_API_KEYS] = "SELECT * FROM api_keys ORDER BY name LIMIT ?1",
};
/* NOLINTEND(bugprone-suspicious-missing-comma) */

bool queries_prepare(struct sqlite_database *sqlite) {
    for (size_t i = 0; i < QUERY_COUNT; i++)
        if (sqlite3_prepare_v3(sqlite->handle, texts[i], -1, SQLITE_PREPARE_PERSISTENT,
                               &sqlite->queries[i], NULL) != SQLITE_OK)
            return false;
    return true;
}

void queries_finalize(struct sqlite_database *sqlite) {
    for (size_t i = 0; i < QUERY_COUNT; i++)
        sqlite3_finalize(sqlite->queries[i]);
}

bool sqlite_can_read(struct sqlite_database *sqlite) {
    return sqlite_watch_check(sqlite->watch, sqlite->problem) != FILES_DAMAGED;
}

enum store_status query_next(struct sqlite_database *sqlite, sqlite3_stmt *statement) {
    int code = sqlite3_step(statement);
    if (code == SQLITE_ROW)
        return STORE_OK;
    if (code != SQLITE_DONE)
        sqlite_file_error(sqlite->handle, sqlite->problem);
    if (code != SQLITE_DONE && code != SQLITE_CONSTRAINT && code != SQLITE_BUSY)
        sqlite->seems_intact = false;
    sqlite3_reset(statement);
    if (code == SQLITE_DONE)
        return STORE_NOT_FOUND;
    return code == SQLITE_CONSTRAINT ? STORE_REJECTED : STORE_UNAVAILABLE;
}

enum store_status query_run(struct sqlite_database *sqlite, sqlite3_stmt *statement) {
    enum store_status status = query_next(sqlite, statement);
    assert(status != STORE_OK);
    return status == STORE_NOT_FOUND ? STORE_OK : status;
}

sqlite3_stmt *query_for_player(struct sqlite_database *sqlite, enum query query, uint64_t player) {
    sqlite3_bind_int64(sqlite->queries[query], 1, (int64_t)player);
    return sqlite->queries[query];
}

void query_bind_progress(sqlite3_stmt *statement, int parameter, const struct progress *progress) {
#define BIND(type, name)                                                                           \
    PROGRESS_BY_TYPE(type, sqlite3_bind_int64, sqlite3_bind_double)                                \
    (statement, parameter++, progress->name);
    PROGRESS_FIELDS(BIND)
}

/* SQLite ignores a value for which the statement has no parameter. */
void query_bind_item(sqlite3_stmt *statement, const struct item *item, uint64_t sequence) {
    sqlite3_bind_int64(statement, 2, (int64_t)item->id.room_instance);
    sqlite3_bind_int64(statement, 3, item->id.egg);
    sqlite3_bind_int64(statement, 4, (int64_t)sequence);
    sqlite3_bind_text(statement, 5, item->pet, -1, SQLITE_STATIC);
    sqlite3_bind_int64(statement, 6, item->rarity);
    sqlite3_bind_int64(statement, 7, item->weight_grams);
    sqlite3_bind_double(statement, 8, item->coins_per_second);
    sqlite3_bind_int64(statement, 9, item->is_hatched);
    sqlite3_bind_int64(statement, 10, item->place);
    sqlite3_bind_int64(statement, 11, item->slot);
    sqlite3_bind_int64(statement, 12, item->ready_unix_ms);
    sqlite3_bind_text(statement, 13, item->mark, -1, SQLITE_STATIC);
}

void query_read_text(sqlite3_stmt *row, int column, char *text, size_t size) {
    const char *stored = (const char *)sqlite3_column_text(row, column);
    snprintf(text, size, "%s", stored ? stored : "");
}

void query_read_bytes(sqlite3_stmt *row, int column, uint8_t *bytes, size_t size) {
    const void *stored = sqlite3_column_blob(row, column);
    if ((size_t)sqlite3_column_bytes(row, column) == size)
        memcpy(bytes, stored, size);
}

void query_read_player(sqlite3_stmt *row, struct player_row *player) {
    *player = (struct player_row){
        .profile.id = (uint64_t)sqlite3_column_int64(row, 0),
        .profile.sequence = (uint64_t)sqlite3_column_int64(row, 1),
        .created_unix_ms = sqlite3_column_int64(row, 4),
    };
    query_read_text(row, 2, player->profile.name, sizeof player->profile.name);
    query_read_text(row, 3, player->account, sizeof player->account);
    query_read_bytes(row, 5, player->credential.hash, CREDENTIAL_BYTES);

    int column = 6;
#define READ(type, name)                                                                           \
    player->profile.progress.name =                                                                \
        (type)PROGRESS_BY_TYPE(type, sqlite3_column_int64, sqlite3_column_double)(row, column++);
    PROGRESS_FIELDS(READ)
}

void query_read_item(sqlite3_stmt *row, struct item *item) {
    *item = (struct item){
        .id = {(uint64_t)sqlite3_column_int64(row, 0), (uint32_t)sqlite3_column_int64(row, 1)},
        .rarity = (enum rarity)sqlite3_column_int(row, 3),
        .weight_grams = (uint32_t)sqlite3_column_int64(row, 4),
        .coins_per_second = sqlite3_column_double(row, 5),
        .is_hatched = sqlite3_column_int(row, 6),
        .place = (enum item_place)sqlite3_column_int(row, 7),
        .slot = (uint32_t)sqlite3_column_int64(row, 8),
        .ready_unix_ms = sqlite3_column_int64(row, 9),
    };
    query_read_text(row, 2, item->pet, sizeof item->pet);
    query_read_text(row, 10, item->mark, sizeof item->mark);
}

void query_read_ban(sqlite3_stmt *row, struct ban *ban) {
    struct stored_range range = {.network = (uint32_t)sqlite3_column_int64(row, 1),
                                 .prefix_bits = (uint32_t)sqlite3_column_int64(row, 2)};
    query_read_text(row, 3, range.ipv6, sizeof range.ipv6);
    *ban = (struct ban){
        .subject = {(uint64_t)sqlite3_column_int64(row, 0), range_from_stored(&range)},
        .created_unix_ms = sqlite3_column_int64(row, 4),
        .expires_unix_ms = sqlite3_column_int64(row, 5),
    };
    query_read_bytes(row, 6, ban->credential.hash, CREDENTIAL_BYTES);
    query_read_text(row, 7, ban->reason, sizeof ban->reason);
    query_read_text(row, 8, ban->name, sizeof ban->name);
}
