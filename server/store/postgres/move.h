/* Moving a state directory's SQLite database into PostgreSQL, whole. */
#ifndef SERVER_STORE_POSTGRES_MOVE_H
#define SERVER_STORE_POSTGRES_MOVE_H

#include "server/store/postgres/database.h"
#include "server/store/sqlite/state_dir.h"

struct moved {
    int64_t players, last_player_id, items, sold_items, bans, used_saves, eggs_delivered;
    uint8_t key[SERVER_KEY_BYTES];
    bool was_there; /* from a move that was cut short after its commit */
};

/* Copies and compares in one transaction, and then renames the file to STATE_DIR_MOVED. The
 * directory must not have opened its database. However it fails or is cut short, it may be
 * repeated. */
bool move_to_postgres(const struct state_dir *dir, const struct postgres_options *options,
                      struct moved *moved, char problem[STORE_PROBLEM_SIZE]);

#endif
