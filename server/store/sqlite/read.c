/* Reading profiles, the leaderboard, bans and API keys from SQLite. */
#include <string.h>

#include "server/store/sqlite/query.h"

static enum store_status read_lists(struct sqlite_database *sqlite, struct profile *into) {
    sqlite3_stmt *row = query_for_player(sqlite, QUERY_LIST_ENTRIES, into->id);
    enum store_status status;
    while ((status = query_next(sqlite, row)) == STORE_OK)
        profile_load_entry(into, (const char *)sqlite3_column_text(row, 0),
                           (const char *)sqlite3_column_text(row, 1));
    return status;
}

static enum store_status read_mod_state(struct sqlite_database *sqlite, struct profile *into) {
    sqlite3_stmt *row = query_for_player(sqlite, QUERY_MOD_STATE, into->id);
    enum store_status status;
    while ((status = query_next(sqlite, row)) == STORE_OK)
        profile_set_mod_state(into, (const char *)sqlite3_column_text(row, 0));
    return status;
}

/* Adds them, and with those that are held the rest of the profile, to `into`, which is cleared on
 * failure. */
static enum store_status read_items(struct sqlite_database *sqlite, enum query query,
                                    struct profile *into) {
    sqlite3_stmt *row = query_for_player(sqlite, query, into->id);
    enum store_status status;
    while ((status = query_next(sqlite, row)) == STORE_OK) {
        struct item item;
        query_read_item(row, &item);
        profile_add_item(into, &item);
    }
    if (status == STORE_NOT_FOUND && query == QUERY_HELD_ITEMS)
        status = read_lists(sqlite, into);
    if (status == STORE_NOT_FOUND && query == QUERY_HELD_ITEMS)
        status = read_mod_state(sqlite, into);
    if (status == STORE_NOT_FOUND && into->progress.last_grant_save > 0)
        status = sqlite_read_entitlements(sqlite, into);
    if (status == STORE_NOT_FOUND || status == STORE_OK)
        return STORE_OK;
    profile_clear(into);
    return status;
}

enum store_status sqlite_load(struct database *database, const struct credential *credential,
                              struct profile *profile) {
    struct sqlite_database *sqlite = sqlite_of(database);
    if (!sqlite_can_read(sqlite))
        return STORE_UNAVAILABLE;
    sqlite3_stmt *row = sqlite->queries[QUERY_PLAYER_BY_CREDENTIAL];
    sqlite3_bind_blob(row, 1, credential->hash, CREDENTIAL_BYTES, SQLITE_STATIC);
    enum store_status status = query_next(sqlite, row);
    if (status != STORE_OK)
        return status;

    struct player_row player;
    query_read_player(row, &player);
    *profile = player.profile;
    status = read_items(sqlite, QUERY_HELD_ITEMS, profile);
    sqlite3_reset(row); /* only now, so that the two reads see one moment */
    return status;
}

enum store_status sqlite_leaders(struct database *database, int64_t now_unix_ms,
                                 struct player_summary *list, uint32_t *count) {
    struct sqlite_database *sqlite = sqlite_of(database);
    if (!sqlite_can_read(sqlite))
        return STORE_UNAVAILABLE;
    sqlite3_stmt *row = sqlite->queries[QUERY_LEADERS];
    sqlite3_bind_int64(row, 1, now_unix_ms);
    enum store_status status = STORE_OK;
    for (*count = 0; *count < LEADERS_MAX && (status = query_next(sqlite, row)) == STORE_OK;) {
        struct player_row player;
        query_read_player(row, &player);
        list[(*count)++] = player_summary_of(&player.profile);
    }
    sqlite3_reset(row);
    return status == STORE_NOT_FOUND ? STORE_OK : status;
}

static enum store_status read_whole_player(struct sqlite_database *sqlite,
                                           struct player_row *player, struct store_find *find) {
    struct profile sold = {.id = player->profile.id};
    if (read_items(sqlite, QUERY_SOLD_ITEMS, &sold) != STORE_OK ||
        read_items(sqlite, QUERY_HELD_ITEMS, &player->profile) != STORE_OK) {
        profile_clear(&sold);
        return STORE_UNAVAILABLE;
    }
    find->profile = player->profile;
    find->credential = player->credential;
    memcpy(find->account, player->account, sizeof find->account);
    find->created_unix_ms = player->created_unix_ms;
    find->sold_count = sold.item_count;
    find->sold = sold.items;
    return STORE_OK;
}

enum store_status sqlite_find(struct database *database, struct store_find *find) {
    struct sqlite_database *sqlite = sqlite_of(database);
    if (!sqlite_can_read(sqlite))
        return STORE_UNAVAILABLE;
    struct who who = who_parse(find->who);
    sqlite3_stmt *row = query_for_player(sqlite, QUERY_FIND_PLAYERS, who.id);
    sqlite3_bind_text(row, 2, who.account, -1, SQLITE_STATIC);
    sqlite3_bind_text(row, 3, who.name, -1, SQLITE_STATIC);

    struct player_row player;
    enum store_status status = STORE_OK;
    find->match_count = find->exact_count = 0;
    while (find->match_count < MATCHES_MAX && (status = query_next(sqlite, row)) == STORE_OK) {
        query_read_player(row, &player);
        find->matches[find->match_count++] = player_summary_of(&player.profile);
        find->exact_count += who_fits_exactly(who, player.profile.id, player.account);
    }
    sqlite3_reset(row);
    if (status == STORE_UNAVAILABLE || find->match_count == 0)
        return status;
    return find->match_count == 1 ? read_whole_player(sqlite, &player, find) : STORE_OK;
}

bool sqlite_count_eggs(struct database *database, int64_t *delivered) {
    struct sqlite_database *sqlite = sqlite_of(database);
    sqlite3_stmt *row = sqlite->queries[QUERY_SERVER];
    if (query_next(sqlite, row) != STORE_OK)
        return false;
    *delivered = sqlite3_column_int64(row, 1);
    sqlite3_reset(row);
    return true;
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
        query_read_ban(row, &list->bans[list->count]);
    }
    return status == STORE_NOT_FOUND;
}

bool sqlite_load_api_keys(struct database *database, struct api_key_list *list) {
    struct sqlite_database *sqlite = sqlite_of(database);
    if (!sqlite_can_read(sqlite))
        return false;
    sqlite3_stmt *row = sqlite->queries[QUERY_API_KEYS];
    sqlite3_bind_int(row, 1, API_KEYS_MAX);
    enum store_status status;
    for (list->count = 0; (status = query_next(sqlite, row)) == STORE_OK; list->count++) {
        struct api_key *key = &list->keys[list->count];
        query_read_text(row, 0, key->name, sizeof key->name);
        query_read_bytes(row, 1, key->hash, sizeof key->hash);
        query_read_text(row, 2, key->scopes, sizeof key->scopes);
        key->created_unix_ms = sqlite3_column_int64(row, 3);
    }
    return status == STORE_NOT_FOUND;
}
