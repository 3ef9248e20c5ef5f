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

    "ALTER TABLE players ADD extra_slots INTEGER NOT NULL DEFAULT 0 CHECK (extra_slots >= 0);\n"
    "ALTER TABLE players ADD grants_waiting INTEGER NOT NULL DEFAULT 0;\n"
    "ALTER TABLE players ADD last_grant_save INTEGER NOT NULL DEFAULT 0;\n"
    "ALTER TABLE players ADD last_told_save INTEGER NOT NULL DEFAULT 0;\n"
    "ALTER TABLE players ADD is_name_locked INTEGER NOT NULL DEFAULT 0;\n"

    "CREATE TABLE grants (\n"
    "  number INTEGER PRIMARY KEY,\n"
    "  id INTEGER NOT NULL UNIQUE,\n"
    "  player INTEGER NOT NULL REFERENCES players ON DELETE CASCADE,\n"
    "  kind INTEGER NOT NULL CHECK (kind BETWEEN 0 AND 5),\n"
    "  key TEXT NOT NULL CHECK (length(CAST(key AS BLOB)) BETWEEN 1 AND 255),\n"
    "  digest BLOB NOT NULL CHECK (length(digest) = 16),\n"
    "  caller TEXT NOT NULL,\n"
    "  created_unix_ms INTEGER NOT NULL,\n"
    "  entitlement TEXT NOT NULL CHECK (length(CAST(entitlement AS BLOB)) <= 63),\n"
    "  text TEXT NOT NULL CHECK (length(CAST(text AS BLOB)) <= 200),\n"
    "  room_instance INTEGER NOT NULL,\n"
    "  egg INTEGER NOT NULL CHECK (egg >= 0),\n"
    "  pet TEXT NOT NULL CHECK (length(CAST(pet AS BLOB)) <= 63),\n"
    "  rarity INTEGER NOT NULL CHECK (rarity BETWEEN 0 AND 10),\n"
    "  weight_grams INTEGER NOT NULL CHECK (weight_grams >= 0),\n"
    "  coins_per_second REAL NOT NULL CHECK (coins_per_second >= 0),\n"
    "  coins INTEGER NOT NULL,\n"
    "  speed INTEGER NOT NULL,\n"
    "  slots INTEGER NOT NULL,\n"
    "  eggs INTEGER NOT NULL,\n"
    "  for_good INTEGER NOT NULL,\n"
    "  duration_ms INTEGER NOT NULL,\n"
    "  state INTEGER NOT NULL DEFAULT 0 CHECK (state BETWEEN 0 AND 5),\n"
    "  sequence INTEGER NOT NULL DEFAULT 0,\n"
    "  applied_coins INTEGER NOT NULL DEFAULT 0,\n"
    "  applied_speed INTEGER NOT NULL DEFAULT 0,\n"
    "  applied_slots INTEGER NOT NULL DEFAULT 0,\n"
    "  applied_eggs INTEGER NOT NULL DEFAULT 0,\n"
    "  applied_for_good INTEGER NOT NULL DEFAULT 0,\n"
    "  applied_duration_ms INTEGER NOT NULL DEFAULT 0,\n"
    "  first_player INTEGER NOT NULL,\n"
    "  ends_unix_ms INTEGER NOT NULL DEFAULT 0\n"
    ") STRICT;\n"
    "CREATE UNIQUE INDEX grants_by_key ON grants (key, kind = 1);\n"
    "CREATE INDEX grants_by_player ON grants (player, sequence);\n"
    "CREATE INDEX grants_by_entitlement ON grants (player, entitlement) WHERE entitlement != '';\n"
    "CREATE INDEX undecided_grants ON grants (state, player) WHERE state < 2;\n"

    "CREATE TABLE entitlements (\n"
    "  player INTEGER NOT NULL REFERENCES players ON DELETE CASCADE,\n"
    "  name TEXT NOT NULL CHECK (length(CAST(name AS BLOB)) BETWEEN 1 AND 63),\n"
    "  for_good INTEGER NOT NULL CHECK (for_good >= 0),\n"
    "  until_unix_ms INTEGER NOT NULL CHECK (until_unix_ms >= 0),\n"
    "  PRIMARY KEY (player, name)\n"
    ") STRICT, WITHOUT ROWID;\n"

    "CREATE TABLE feed (\n"
    "  position INTEGER PRIMARY KEY,\n"
    "  unix_ms INTEGER NOT NULL,\n"
    "  player INTEGER NOT NULL,\n"
    "  type TEXT NOT NULL,\n"
    "  grant_key TEXT,\n"
    "  details TEXT NOT NULL\n"
    ") STRICT;\n"

    "CREATE TABLE api_keys (\n"
    "  name TEXT PRIMARY KEY CHECK (length(CAST(name AS BLOB)) BETWEEN 1 AND 63),\n"
    "  hash BLOB NOT NULL CHECK (length(hash) = 32),\n"
    "  scopes TEXT NOT NULL CHECK (length(CAST(scopes AS BLOB)) <= 127),\n"
    "  created_unix_ms INTEGER NOT NULL\n"
    ") STRICT, WITHOUT ROWID;\n",

    /* What an account's profile was last linked from, which tells a repeat from a wrong secret. */
    "ALTER TABLE players ADD guest_credential BLOB CHECK (length(guest_credential) = 32);\n",

    "ALTER TABLE players ADD slots_bought INTEGER NOT NULL DEFAULT 0 CHECK (slots_bought >= 0);\n"
    "ALTER TABLE players ADD muted_until_unix_ms INTEGER NOT NULL DEFAULT 0;\n"
    "ALTER TABLE players ADD growth_mul REAL NOT NULL DEFAULT 0 CHECK (growth_mul >= 0);\n"
    "ALTER TABLE players ADD growth_until_unix_ms INTEGER NOT NULL DEFAULT 0;\n"
    "ALTER TABLE players ADD regroup_code INTEGER NOT NULL DEFAULT 0;\n"
    "ALTER TABLE players ADD regroup_until_unix_ms INTEGER NOT NULL DEFAULT 0;\n"

    "CREATE TABLE list_entries (\n"
    "  player INTEGER NOT NULL REFERENCES players ON DELETE CASCADE,\n"
    "  list TEXT NOT NULL CHECK (length(CAST(list AS BLOB)) BETWEEN 1 AND 63),\n"
    "  name TEXT NOT NULL CHECK (length(CAST(name AS BLOB)) BETWEEN 1 AND 63),\n"
    "  PRIMARY KEY (player, list, name)\n"
    ") STRICT, WITHOUT ROWID;\n"
    "INSERT INTO list_entries SELECT DISTINCT owner, 'collection', pet FROM items\n"
    "  WHERE is_hatched AND pet != '' AND owner IN (SELECT id FROM players);\n"

    /* A check can be changed only with its column. */
    "DROP INDEX grants_by_key;\n"
    "ALTER TABLE grants RENAME kind TO old_kind;\n"
    "ALTER TABLE grants ADD kind INTEGER NOT NULL DEFAULT 0 CHECK (kind >= 0);\n"
    "UPDATE grants SET kind = old_kind;\n"
    "ALTER TABLE grants DROP old_kind;\n"
    "CREATE UNIQUE INDEX grants_by_key ON grants (key, kind = 1);\n"

    /* What a player said goes with them. The events stay, as positions have no gaps. */
    "CREATE INDEX chat_by_player ON feed (player) WHERE type = 'chat';\n"
    "CREATE TRIGGER erase_chat AFTER DELETE ON players BEGIN\n"
    "  UPDATE feed SET details = '{}' WHERE type = 'chat' AND player = old.id;\n"
    "END;\n",

    "ALTER TABLE players ADD purchases INTEGER NOT NULL DEFAULT 0 CHECK (purchases >= 0);\n"
    "ALTER TABLE players ADD mod_clock_ms INTEGER NOT NULL DEFAULT 0 CHECK (mod_clock_ms >= 0);\n"

    /* Apart from the player's row, which is written far more often. */
    "CREATE TABLE mod_states (\n"
    "  player INTEGER PRIMARY KEY REFERENCES players ON DELETE CASCADE,\n"
    "  state TEXT NOT NULL CHECK (length(CAST(state AS BLOB)) BETWEEN 1 AND 65536)\n"
    ") STRICT;\n",
};

const struct schema sqlite_schema = {steps, sizeof steps / sizeof steps[0]};
