/* Inside the SQLite backend: its prepared statements, and running them. */
#ifndef SERVER_STORE_SQLITE_QUERY_H
#define SERVER_STORE_SQLITE_QUERY_H

#include <sqlite3.h>

#include "server/store/database.h"

enum query {
    QUERY_BEGIN,
    QUERY_COMMIT,
    QUERY_ROLL_BACK,
    QUERY_SAVEPOINT,
    QUERY_ROLL_BACK_TO_SAVEPOINT,
    QUERY_RELEASE_SAVEPOINT,

    QUERY_SERVER,
    QUERY_CREATE_SERVER,
    QUERY_COUNT_EGG,
    QUERY_USE_SAVE,

    QUERY_CREATE_PLAYER,
    QUERY_SEQUENCE,
    QUERY_SAVE_PROGRESS,
    QUERY_RENAME,
    QUERY_DELETE_PLAYER,
    QUERY_PLAYER_BY_CREDENTIAL,
    QUERY_REPLACE_CREDENTIAL,
    QUERY_FIND_PLAYERS,
    QUERY_LEADERS,

    QUERY_GAIN_ITEM,
    QUERY_ALTER_ITEM,
    QUERY_WAS_GAINED,
    QUERY_HELD_ITEMS,
    QUERY_SOLD_ITEMS,

    QUERY_ADD_LIST_ENTRY,
    QUERY_REMOVE_LIST_ENTRY,
    QUERY_LIST_ENTRIES,

    QUERY_SAVE_MOD_STATE,
    QUERY_REMOVE_MOD_STATE,
    QUERY_MOD_STATE,

    QUERY_BAN,
    QUERY_UNBAN,
    QUERY_CLEAR_BANS,
    QUERY_MOVE_BAN,
    QUERY_BANS,

    QUERY_GRANT_EXISTS,
    QUERY_OTHER_ENTITLEMENTS,
    QUERY_ADD_GRANT,
    QUERY_SAVE_RECEIPT,
    QUERY_SAVE_ENTITLEMENT,
    QUERY_ENTITLEMENTS,
    QUERY_GRANTS_BY_KEY, /* these four are in the order of a grant_query's */
    QUERY_GRANTS_OF_PLAYER,
    QUERY_GRANTS_UNFINISHED,
    QUERY_GRANTS_DUE,

    QUERY_ADD_EVENT,
    QUERY_FEED,
    QUERY_PRUNE_FEED,
    QUERY_PRUNE_SOLD,
    QUERY_NEXT_SOLD_AFTER,

    QUERY_ADD_API_KEY,
    QUERY_REMOVE_API_KEY,
    QUERY_API_KEYS,
    QUERY_COUNT,
};

struct sqlite_database {
    struct database database;
    sqlite3 *handle;
    struct sqlite_watch *watch; /* NULL for a database in memory */
    sqlite3_stmt *queries[QUERY_COUNT];
    int log_pages;          /* in the write-ahead log, as of the last commit */
    bool has_failed;        /* since the last checkpoint */
    bool log_is_stale;      /* it holds pages from before a deletion */
    bool seems_intact;      /* it opened, and no query has met damage or a failing disk since */
    int64_t foreign_writes; /* as of the opening */
    char problem[STORE_PROBLEM_SIZE];
};

static inline struct sqlite_database *sqlite_of(struct database *database) {
    return (struct sqlite_database *)database;
}

bool queries_prepare(struct sqlite_database *sqlite);
void queries_finalize(struct sqlite_database *sqlite);

/* STORE_OK at a row, and the caller resets the statement if it stops there. Otherwise it is reset:
 * STORE_NOT_FOUND after the last row, STORE_REJECTED for a broken constraint, or STORE_UNAVAILABLE.
 */
enum store_status query_next(struct sqlite_database *sqlite, sqlite3_stmt *statement);

/* For a statement that gives no rows. */
enum store_status query_run(struct sqlite_database *sqlite, sqlite3_stmt *statement);

/* A statement takes the player as ?1, an item from ?2, and a progress from `parameter`. */
sqlite3_stmt *query_for_player(struct sqlite_database *sqlite, enum query query, uint64_t player);
void query_bind_progress(sqlite3_stmt *statement, int parameter, const struct progress *progress);
void query_bind_item(sqlite3_stmt *statement, const struct item *item, uint64_t sequence);

void query_read_text(sqlite3_stmt *row, int column, char *text, size_t size);
void query_read_bytes(sqlite3_stmt *row, int column, uint8_t *bytes, size_t size);

struct player_row {
    struct profile profile; /* without items */
    struct credential credential;
    char account[ACCOUNT_NAME_SIZE];
    int64_t created_unix_ms;
};

void query_read_player(sqlite3_stmt *row, struct player_row *player);
void query_read_item(sqlite3_stmt *row, struct item *item);
void query_read_ban(sqlite3_stmt *row, struct ban *ban);

/* A file that was overwritten would answer with another game's rows. */
bool sqlite_can_read(struct sqlite_database *sqlite);

/* Parts of a commit or a read, in grants.c, feed.c and account_link.c. A new grant's player is
 * `player`. */
enum store_status sqlite_find_grant(struct sqlite_database *sqlite, const struct grant *grant);
enum store_status sqlite_add_grant(struct sqlite_database *sqlite, const struct grant *grant,
                                   uint64_t player);
enum store_status sqlite_save_receipt(struct sqlite_database *sqlite,
                                      const struct profile_write *write);
enum store_status sqlite_save_entitlement(struct sqlite_database *sqlite,
                                          const struct profile_write *write);
enum store_status sqlite_read_entitlements(struct sqlite_database *sqlite, struct profile *into);
enum store_status sqlite_add_event(struct sqlite_database *sqlite, const struct feed_event *event,
                                   uint64_t player, const struct profile_write *write);
enum store_status sqlite_link_guest(struct sqlite_database *sqlite, const struct store_job *job);
enum store_status sqlite_prune(struct sqlite_database *sqlite, struct store_job *job);

/* The calls of `struct database`. */
bool sqlite_commit(struct database *database, struct store_job *first, uint32_t count);
enum store_status sqlite_use_save(struct database *database, const uint8_t id[SAVE_ID_BYTES],
                                  int64_t now_unix_ms);
enum store_status sqlite_load(struct database *database, const struct credential *credential,
                              struct profile *profile);
enum store_status sqlite_leaders(struct database *database, int64_t now_unix_ms,
                                 struct player_summary *list, uint32_t *count);
enum store_status sqlite_find(struct database *database, struct store_find *find);
bool sqlite_count_eggs(struct database *database, int64_t *delivered);
bool sqlite_load_bans(struct database *database, struct ban_list *list);
bool sqlite_load_api_keys(struct database *database, struct api_key_list *list);
bool sqlite_read_grants(struct database *database, struct grant_query *query);
bool sqlite_read_feed(struct database *database, struct feed_page *page);

#endif
