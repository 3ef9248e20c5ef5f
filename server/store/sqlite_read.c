#include <string.h>

#include "server/store/sqlite_query.h"

#define ACCOUNT_PREFIX "account:"

/* Adds them to `into`, which is cleared on failure. */
static enum store_status read_items(struct sqlite_database *sqlite, enum query query,
                                    struct profile *into) {
    sqlite3_stmt *row = query_for_player(sqlite, query, into->id);
    enum store_status status;
    while ((status = query_next(sqlite, row)) == STORE_OK) {
        struct item item;
        query_read_item(row, &item);
        profile_add_item(into, &item);
    }
    if (status == STORE_NOT_FOUND)
        return STORE_OK;
    profile_clear(into);
    return status;
}

enum store_status sqlite_load(struct database *database, const struct credential *credential,
                              struct profile *profile) {
    struct sqlite_database *sqlite = sqlite_of(database);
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

/* STORE_NOT_FOUND if there is nobody. `last` is left as the last one listed. */
static enum store_status list_players(struct sqlite_database *sqlite, sqlite3_stmt *row,
                                      struct player_summary *list, uint32_t limit, uint32_t *count,
                                      struct player_row *last) {
    enum store_status status = STORE_OK;
    for (*count = 0; *count < limit && (status = query_next(sqlite, row)) == STORE_OK; ++*count) {
        query_read_player(row, last);
        const struct progress *progress = &last->profile.progress;
        list[*count] = (struct player_summary){
            .id = last->profile.id,
            .speed = progress->speed,
            .coins = progress->coins,
            .eggs_delivered = progress->eggs_delivered,
        };
        memcpy(list[*count].name, last->profile.name, PLAYER_NAME_SIZE);
    }
    sqlite3_reset(row);
    return status == STORE_NOT_FOUND && *count > 0 ? STORE_OK : status;
}

enum store_status sqlite_leaders(struct database *database, struct player_summary *list,
                                 uint32_t *count) {
    struct sqlite_database *sqlite = sqlite_of(database);
    struct player_row last;
    enum store_status status =
        list_players(sqlite, sqlite->queries[QUERY_LEADERS], list, LEADERS_MAX, count, &last);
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
    bool has_prefix = strncmp(find->who, ACCOUNT_PREFIX, strlen(ACCOUNT_PREFIX)) == 0;
    const struct {
        enum query query;
        const char *key;
    } ways[] = {
        {QUERY_PLAYER_BY_ID, find->who},
        {QUERY_PLAYER_BY_ACCOUNT, find->who + (has_prefix ? strlen(ACCOUNT_PREFIX) : 0)},
        {QUERY_PLAYERS_BY_NAME, find->who},
    };

    struct player_row player;
    enum store_status status = STORE_NOT_FOUND;
    for (size_t i = 0; i < sizeof ways / sizeof ways[0] && status == STORE_NOT_FOUND; i++) {
        sqlite3_stmt *row = sqlite->queries[ways[i].query];
        sqlite3_bind_text(row, 1, ways[i].key, -1, SQLITE_STATIC);
        status = list_players(sqlite, row, find->matches, MATCHES_MAX, &find->match_count, &player);
    }
    return status == STORE_OK && find->match_count == 1 ? read_whole_player(sqlite, &player, find)
                                                        : status;
}
