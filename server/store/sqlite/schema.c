#include "server/store/sqlite/schema.h"

/* A step that has been released is never edited: add another. */
static const char *const steps[] = {
    "CREATE TABLE server (\n"
    "  id INTEGER PRIMARY KEY CHECK (id = 1),\n"
    "  secret_key BLOB NOT NULL CHECK (length(secret_key) = 32),\n"
    "  eggs_delivered INTEGER NOT NULL DEFAULT 0 CHECK (eggs_delivered >= 0)\n"
    ") STRICT;\n"

    "CREATE TABLE players (\n"
    "  id INTEGER PRIMARY KEY AUTOINCREMENT,\n"
    "  credential BLOB NOT NULL UNIQUE CHECK (length(credential) = 32),\n"
    "  account TEXT CHECK (length(CAST(account AS BLOB)) BETWEEN 1 AND 255),\n"
    "  name TEXT NOT NULL CHECK (length(CAST(name AS BLOB)) <= 96),\n"
    "  created_unix_ms INTEGER NOT NULL,\n"
    "  sequence INTEGER NOT NULL DEFAULT 0 CHECK (sequence >= 0),\n"
    "  coins INTEGER NOT NULL CHECK (coins >= 0),\n"
    "  speed INTEGER NOT NULL CHECK (speed >= 0),\n"
    "  coin_fraction REAL NOT NULL CHECK (coin_fraction BETWEEN 0 AND 1),\n"
    "  speed_fraction REAL NOT NULL CHECK (speed_fraction BETWEEN 0 AND 1),\n"
    "  treadmill_level INTEGER NOT NULL CHECK (treadmill_level >= 0),\n"
    "  eggs_delivered INTEGER NOT NULL CHECK (eggs_delivered >= 0)\n"
    ") STRICT;\n"
    "CREATE UNIQUE INDEX players_by_account ON players (account) WHERE account IS NOT NULL;\n"
    "CREATE INDEX players_by_name ON players (name COLLATE NOCASE);\n"
    "CREATE INDEX players_by_speed ON players (speed DESC);\n"

    /* Rows are appended as eggs are gained, so the ones in play share few pages. */
    "CREATE TABLE items (\n"
    "  room_instance INTEGER NOT NULL,\n"
    "  egg INTEGER NOT NULL CHECK (egg >= 0),\n"
    "  owner INTEGER NOT NULL REFERENCES players ON DELETE CASCADE,\n"
    "  gained_sequence INTEGER NOT NULL,\n"
    "  pet TEXT NOT NULL CHECK (length(CAST(pet AS BLOB)) <= 63),\n"
    "  rarity INTEGER NOT NULL CHECK (rarity BETWEEN 0 AND 10),\n"
    "  weight_grams INTEGER NOT NULL CHECK (weight_grams >= 0),\n"
    "  coins_per_second REAL NOT NULL CHECK (coins_per_second >= 0),\n"
    "  is_hatched INTEGER NOT NULL CHECK (is_hatched IN (0, 1)),\n"
    "  place INTEGER NOT NULL CHECK (place BETWEEN 0 AND 2),\n"
    "  slot INTEGER NOT NULL CHECK (slot >= 0),\n"
    "  ready_unix_ms INTEGER NOT NULL,\n"
    "  PRIMARY KEY (room_instance, egg)\n"
    ") STRICT;\n"
    "CREATE INDEX items_by_owner ON items (owner, place);\n"
    "CREATE UNIQUE INDEX one_item_to_a_slot ON items (owner, slot) WHERE place = 1;\n",

    "ALTER TABLE items ADD mark TEXT NOT NULL DEFAULT ''\n"
    "  CHECK (length(CAST(mark AS BLOB)) <= 63);\n",

    /* `player` is no foreign key, as a ban outlasts a deletion. */
    "CREATE TABLE bans (\n"
    "  player INTEGER NOT NULL CHECK (player >= 0),\n"
    "  network INTEGER NOT NULL CHECK (network BETWEEN 0 AND 4294967295),\n"
    "  prefix_bits INTEGER NOT NULL CHECK (prefix_bits BETWEEN 0 AND 32),\n"
    "  created_unix_ms INTEGER NOT NULL,\n"
    "  expires_unix_ms INTEGER NOT NULL,\n"
    "  credential BLOB NOT NULL CHECK (length(credential) = 32),\n"
    "  reason TEXT NOT NULL CHECK (length(CAST(reason AS BLOB)) <= 120),\n"
    "  CHECK ((player = 0) != (prefix_bits = 0)),\n"
    "  PRIMARY KEY (player, network, prefix_bits)\n"
    ") STRICT;\n",

    /* Never pruned: a row for each restart is little, and a clock can be wrong. */
    "CREATE TABLE used_saves (\n"
    "  id BLOB PRIMARY KEY CHECK (length(id) = 16),\n"
    "  used_unix_ms INTEGER NOT NULL\n"
    ") STRICT, WITHOUT ROWID;\n",

    /* See struct stored_range. The order of the rows is the order of the bans. */
    "ALTER TABLE bans RENAME TO ipv4_bans;\n"
    "CREATE TABLE bans (\n"
    "  player INTEGER NOT NULL CHECK (player >= 0),\n"
    "  network INTEGER NOT NULL CHECK (network BETWEEN 0 AND 4294967295),\n"
    "  prefix_bits INTEGER NOT NULL CHECK (prefix_bits BETWEEN 0 AND 32),\n"
    "  created_unix_ms INTEGER NOT NULL,\n"
    "  expires_unix_ms INTEGER NOT NULL,\n"
    "  credential BLOB NOT NULL CHECK (length(credential) = 32),\n"
    "  reason TEXT NOT NULL CHECK (length(CAST(reason AS BLOB)) <= 120),\n"
    "  ipv6_range TEXT NOT NULL DEFAULT '' CHECK (length(CAST(ipv6_range AS BLOB)) <= 49),\n"
    "  CHECK ((player = 0) != (prefix_bits = 0)),\n"
    "  PRIMARY KEY (player, network, prefix_bits, ipv6_range)\n"
    ") STRICT;\n"
    "INSERT INTO bans SELECT *, '' FROM ipv4_bans ORDER BY rowid;\n"
    "DROP TABLE ipv4_bans;\n",
};

const struct schema sqlite_schema = {steps, sizeof steps / sizeof steps[0]};
