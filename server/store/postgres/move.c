#include "server/store/postgres/move.h"

#include <inttypes.h>
#include <string.h>

#include "server/store/postgres/move_rows.h"
#include "server/store/postgres/move_source.h"
#include "server/store/postgres/row.h"
#include "server/store/postgres/schema.h"
#include "server/store/postgres/text.h"
#include "server/store/problem.h"
#include "server/store/sqlite/file.h"

/* For one statement. Nobody is playing, so there is less haste than store.timeout_seconds allows.
 */
enum { PATIENCE_MS = 120000 };

#define BEGIN_MOVE "BEGIN; SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = '10s'"

/* A server that starts meanwhile writes to the first of these before it reads the key. */
#define LOCK_OUT_SERVERS "LOCK TABLE server, servers, players, bans IN EXCLUSIVE MODE"

/* What a server leaves that was started before the move, and had no players. */
#define CLEAR_LEFTOVERS                                                                            \
    "DELETE FROM server; DELETE FROM egg_counts; DELETE FROM used_saves;"                          \
    "DELETE FROM servers; DELETE FROM rooms; DELETE FROM summonses; DELETE FROM runs"

/* A server that is connected counts even if it is frozen past its lease. */
#define SURVEY                                                                                     \
    "SELECT EXISTS (SELECT FROM players) OR EXISTS (SELECT FROM bans),"                            \
    "  EXISTS (SELECT FROM server WHERE secret_key = $1),"                                         \
    "  EXISTS (SELECT FROM servers WHERE state != $2 AND beat_at + lease > now()) OR EXISTS ("     \
    "    SELECT FROM pg_locks JOIN pg_database ON database = pg_database.oid"                      \
    "    WHERE locktype = 'advisory' AND classid = 'servers'::regclass"                            \
    "      AND datname = current_database())"

#define TAKE_STOCK                                                                                 \
    "SELECT (SELECT count(*) FROM players),"                                                       \
    "  max((SELECT ifnull(max(seq), 0) FROM sqlite_sequence WHERE name = 'players'),"              \
    "      (SELECT ifnull(max(id), 0) FROM players)),"                                             \
    "  (SELECT count(*) FROM items), (SELECT count(*) FROM items WHERE place = 2),"                \
    "  (SELECT count(*) FROM bans), (SELECT count(*) FROM used_saves), eggs_delivered, secret_key" \
    " FROM server WHERE length(secret_key) = 32"

struct move {
    sqlite3 *source;
    struct postgres_link link;
    struct moved *moved;
    bool has_game, has_our_key, has_live_servers; /* the target, as last surveyed */
    bool may_have_committed;
};

static bool take_stock(sqlite3 *source, const struct state_dir *dir, struct moved *moved,
                       char *problem) {
    sqlite3_stmt *row = NULL;
    int code = sqlite3_prepare_v2(source, TAKE_STOCK, -1, &row, NULL);
    if (code == SQLITE_OK)
        code = sqlite3_step(row);
    if (code == SQLITE_ROW) {
        int64_t *const counts[] = {
            &moved->players, &moved->last_player_id, &moved->items,         &moved->sold_items,
            &moved->bans,    &moved->used_saves,     &moved->eggs_delivered};
        int column = 0;
        for (; column < (int)(sizeof counts / sizeof counts[0]); column++)
            *counts[column] = sqlite3_column_int64(row, column);
        memcpy(moved->key, sqlite3_column_blob(row, column), SERVER_KEY_BYTES);
    } else if (code == SQLITE_DONE) {
        PROBLEM(problem, "%s/" STATE_DIR_DATABASE ": is empty, so there is nothing to move",
                state_dir_path(dir));
    } else {
        sqlite_file_explain(source, problem);
    }
    sqlite3_finalize(row);
    return code == SQLITE_ROW;
}

static bool run(struct move *move, const char *script) {
    return postgres_link_run(&move->link, script, move->link.timeout_ms);
}

static bool survey(struct move *move) {
    struct parameter key = parameter_bytes(move->moved->key, SERVER_KEY_BYTES);
    struct parameter gone = parameter_integer(SERVER_STATE_GONE);
    PGresult *result =
        postgres_link_ask(&move->link, SURVEY, (const char *const[]){key.text, gone.text, NULL});
    if (!result)
        return false;
    struct postgres_row row = {.result = result};
    move->has_game = row_integer(&row);
    move->has_our_key = row_integer(&row);
    move->has_live_servers = row_integer(&row);
    PQclear(result);
    return true;
}

/* For a target that has a game: true if it is just what the move would have put there. */
static bool was_there(struct move *move) {
    const char *differing = NULL;
    if (!move->has_our_key)
        return PROBLEM(move->link.problem,
                       "the database already has another game's players or bans; name an empty "
                       "database or schema, or if that game is not wanted, drop and recreate it");
    if (!move_rows_compare(move->source, &move->link, &differing))
        return false;
    move->moved->was_there = !differing;
    return !differing ||
           PROBLEM(move->link.problem,
                   "the database already has this game, but its %s table differs; to keep "
                   "PostgreSQL's version, rename " STATE_DIR_DATABASE " to " STATE_DIR_MOVED
                   ", and to keep the file's, name an empty database or schema",
                   differing);
}

/* A rollback does not undo setval, unless the sequence was restarted in the same transaction. */
static bool carry_over_ids(struct move *move) {
    char script[160];
    int64_t last = move->moved->last_player_id;
    snprintf(script, sizeof script,
             "ALTER TABLE players ALTER id RESTART; SELECT setval('players_id_seq', %" PRId64
             ", %s)",
             last > 0 ? last : 1, last > 0 ? "true" : "false");
    return run(move, script);
}

static bool fill(struct move *move) {
    const char *differing = NULL;
    if (!run(move, CLEAR_LEFTOVERS) || !move_rows_copy(move->source, &move->link) ||
        !carry_over_ids(move) || !run(move, "ANALYZE players, items") ||
        !move_rows_compare(move->source, &move->link, &differing))
        return false;
    if (differing)
        return PROBLEM(move->link.problem,
                       "the %s table did not arrive as it was sent; remove any trigger or rule "
                       "that was added to it",
                       differing);
    move->may_have_committed = true;
    return run(move, "COMMIT");
}

/* It looks before it locks, so a move that is aimed at a game in play does not hold that up. */
static bool transfer(struct move *move) {
    if (!postgres_link_connect(&move->link) || !postgres_schema_migrate(&move->link))
        return false;
    if (move->link.timeout_ms < PATIENCE_MS)
        move->link.timeout_ms = PATIENCE_MS;
    if (!run(move, BEGIN_MOVE) || !survey(move))
        return false;
    if (!move->has_game && !move->has_live_servers &&
        !(run(move, LOCK_OUT_SERVERS) && survey(move)))
        return false;
    if (move->has_game)
        return was_there(move);
    if (move->has_live_servers)
        return PROBLEM(move->link.problem, "a server is using the database; stop every one, and "
                                           "wait for fleet.lease_seconds");
    return fill(move);
}

static bool send_game(struct move *move, const struct postgres_options *options, char *problem) {
    bool is_sent = postgres_link_init(&move->link, options) && transfer(move);
    if (!is_sent)
        PROBLEM(problem, "%s: %.900s",
                move->may_have_committed ? "the move may not be complete, so repeat it"
                                         : "nothing was moved",
                move->link.problem);
    postgres_link_clear(&move->link);
    return is_sent;
}

bool move_to_postgres(const struct state_dir *dir, const struct postgres_options *options,
                      struct moved *moved, char problem[STORE_PROBLEM_SIZE]) {
    *moved = (struct moved){0};
    struct move move = {.source = move_source_open(dir, problem), .moved = moved};
    if (!move.source)
        return false;
    bool is_sent =
        take_stock(move.source, dir, moved, problem) && send_game(&move, options, problem);
    move_source_close(dir, move.source);
    return is_sent && move_source_retire(dir, problem);
}
