/* STORE_LINK in SQLite. It is rare, so its statements are prepared when they are needed. */
#include "server/store/sqlite/file.h"
#include "server/store/sqlite/query.h"

#define GUEST_CREDENTIAL "?1"
#define ACCOUNT_CREDENTIAL "?2"
#define ACCOUNT_NAME "?3"
#define GUEST "?4"
#define ACCOUNT "?5"
#define NOW "?6"
#define STARTING_SPEED "?7"

#define SUMMARY                                                                                    \
    "SELECT id, coins, speed, eggs_delivered, treadmill_level,"                                    \
    "  (SELECT count(*) FROM items WHERE owner = players.id AND place < 2),"                       \
    "  (SELECT count(*) FROM grants WHERE player = players.id AND kind IN (0, 2) AND state <= 2)," \
    "  created_unix_ms, name FROM players WHERE credential = "

static const char was_linked[] =
    "SELECT 1 FROM players WHERE id = " ACCOUNT " AND guest_credential = " GUEST_CREDENTIAL;

static const char is_banned[] =
    "SELECT 1 FROM bans WHERE credential IN (" GUEST_CREDENTIAL ", " ACCOUNT_CREDENTIAL ")"
    "  AND expires_unix_ms > " NOW;

static const char has_progress[] =
    "WITH own AS (SELECT * FROM grants WHERE player = " ACCOUNT ")"
    "SELECT 1 FROM players WHERE id = " ACCOUNT " AND (eggs_delivered > 0 OR treadmill_level > 0"
    "  OR slots_bought > 0 OR purchases > 0 OR extra_slots > (SELECT total(applied_slots) FROM own)"
    "  OR EXISTS (SELECT 1 FROM mod_states WHERE player = " ACCOUNT ")"
    "  OR EXISTS (SELECT 1 FROM entitlements WHERE player = " ACCOUNT
    "             AND name NOT IN (SELECT entitlement FROM own))"
    "  OR EXISTS (SELECT 1 FROM list_entries WHERE player = " ACCOUNT " AND list = 'collection')"
    "  OR coins > (SELECT total(applied_coins) FROM own)"
    "  OR speed > (SELECT total(applied_speed) FROM own) + " STARTING_SPEED
    "  OR EXISTS (SELECT 1 FROM own WHERE kind = 3 OR (kind = 0 AND"
    "             min(applied_coins, applied_speed, applied_slots, applied_eggs) < 0))"
    "  OR EXISTS (SELECT 1 FROM items WHERE owner = " ACCOUNT " AND (is_hatched OR"
    "             (room_instance, egg) NOT IN (SELECT room_instance, egg FROM own WHERE eggs > 0)))"
    "  OR 256 < (SELECT count(DISTINCT entitlement) FROM grants"
    "            WHERE player IN (" GUEST ", " ACCOUNT ") AND entitlement != ''))";

/* A gift becomes a change, which can wait for room. The longer mute holds, and none is redone. */
static const char absorb_account[] =
    "UPDATE grants SET kind = iif(kind = 2, 0, kind), state = 0, applied_coins = 0,"
    "  applied_speed = 0, applied_slots = 0, applied_eggs = 0, applied_for_good = 0,"
    "  applied_duration_ms = 0 WHERE player = " ACCOUNT " AND state IN (1, 2) AND kind != 6;"
    "UPDATE grants SET player = " GUEST ", sequence = 0 WHERE player = " ACCOUNT ";"
    "UPDATE players SET muted_until_unix_ms = (SELECT max(muted_until_unix_ms) FROM players"
    "  WHERE id IN (" GUEST ", " ACCOUNT ")) WHERE id = " GUEST ";"
    "INSERT INTO list_entries SELECT " GUEST ", 'blocked', name FROM list_entries"
    "  WHERE list = 'blocked' AND player IN (" GUEST ", " ACCOUNT ")"
    "    AND CAST(name AS INTEGER) NOT IN (" GUEST ", " ACCOUNT ")"
    "  GROUP BY name HAVING min(player = " ACCOUNT ") ORDER BY name"
    "  LIMIT 256 - (SELECT min(count(*), 256) FROM list_entries"
    "               WHERE player = " GUEST " AND list = 'blocked');"
    "DELETE FROM players WHERE id = " ACCOUNT;

/* Any ban has lapsed, but the clock may be wrong. Without another profile it is the same SQL. */
static const char exchange_credentials[] =
    "UPDATE bans SET credential = iif(player = " GUEST ", " ACCOUNT_CREDENTIAL ", " GUEST_CREDENTIAL
    ") WHERE player IN (SELECT id FROM players WHERE id IN (" GUEST ", " ACCOUNT "));"
    "UPDATE players SET credential = randomblob(32), account = NULL, guest_credential = NULL"
    "  WHERE id = " ACCOUNT ";"
    "UPDATE players SET credential = " ACCOUNT_CREDENTIAL ", account = " ACCOUNT_NAME ","
    "  guest_credential = " GUEST_CREDENTIAL " WHERE id = " GUEST ";"
    "UPDATE players SET credential = " GUEST_CREDENTIAL " WHERE id = " ACCOUNT;

/* After a failure its steps do nothing, and the transaction is to be rolled back. */
struct linker {
    struct sqlite_database *sqlite;
    struct account_link *link;
    bool has_failed;
};

static void bind(sqlite3_stmt *statement, const struct account_link *link) {
    sqlite3_bind_blob(statement, 1, link->guest_credential.hash, CREDENTIAL_BYTES, SQLITE_STATIC);
    sqlite3_bind_blob(statement, 2, link->account_credential.hash, CREDENTIAL_BYTES, SQLITE_STATIC);
    sqlite3_bind_text(statement, 3, link->account_name, -1, SQLITE_STATIC);
    sqlite3_bind_int64(statement, 4, (int64_t)link->guest.id);
    sqlite3_bind_int64(statement, 5, (int64_t)link->account.id);
    sqlite3_bind_int64(statement, 6, link->now_unix_ms);
    sqlite3_bind_int64(statement, 7, link->starting_speed);
}

static void read_summary(sqlite3_stmt *row, struct profile_summary *summary) {
    int column = 0;
#define READ(type, name) summary->name = (type)sqlite3_column_int64(row, column++);
    PROFILE_SUMMARY_NUMBERS(READ)
    query_read_text(row, column, summary->name, sizeof summary->name);
}

/* Returns whether the script gave a row, which goes to `summary` unless that is NULL. */
static bool run(struct linker *linker, const char *script, struct profile_summary *summary) {
    struct sqlite_database *sqlite = linker->sqlite;
    enum store_status status = STORE_NOT_FOUND;
    while (*script != '\0' && !linker->has_failed) {
        sqlite3_stmt *statement;
        status = STORE_UNAVAILABLE;
        if (sqlite3_prepare_v2(sqlite->handle, script, -1, &statement, &script) == SQLITE_OK) {
            bind(statement, linker->link);
            status = query_next(sqlite, statement);
        } else {
            sqlite_file_error(sqlite->handle, sqlite->problem);
        }
        if (status == STORE_OK && summary)
            read_summary(statement, summary);
        sqlite3_finalize(statement);
        linker->has_failed = status != STORE_OK && status != STORE_NOT_FOUND;
    }
    return status == STORE_OK;
}

static void add_event(struct linker *linker, uint64_t player, struct feed_event event) {
    linker->has_failed =
        linker->has_failed || sqlite_add_event(linker->sqlite, &event, player, NULL) != STORE_OK;
}

static enum store_status link_guest(struct linker *linker, struct feed_event event) {
    struct account_link *link = linker->link;
    link->guest = link->account = (struct profile_summary){0};
    bool has_guest = run(linker, SUMMARY GUEST_CREDENTIAL, &link->guest);
    bool has_account = run(linker, SUMMARY ACCOUNT_CREDENTIAL, &link->account);
    link->player = link->account.id;
    if (run(linker, was_linked, NULL) && (!has_guest || link->account.id == link->keep))
        return STORE_OK;
    if (!has_guest)
        return STORE_NOT_FOUND;
    bool is_swap = run(linker, has_progress, NULL);
    if (is_swap && link->keep != link->guest.id)
        return STORE_REJECTED;
    if (link->is_open_here || run(linker, is_banned, NULL))
        return STORE_HELD;

    if (has_account && !is_swap) {
        run(linker, absorb_account, NULL);
        linker->sqlite->log_is_stale = true;
        if (event.type != FEED_NOTHING)
            add_event(linker, link->account.id,
                      (struct feed_event){FEED_DELETION, .unix_ms = event.unix_ms});
    }
    run(linker, exchange_credentials, NULL);
    event.replaced_player = link->account.id;
    add_event(linker, link->guest.id, event);
    link->player = link->guest.id;
    return STORE_OK;
}

enum store_status sqlite_link_guest(struct sqlite_database *sqlite, const struct store_job *job) {
    struct linker linker = {.sqlite = sqlite, .link = job->link};
    enum store_status status = link_guest(&linker, job->event);
    return linker.has_failed ? STORE_UNAVAILABLE : status;
}
