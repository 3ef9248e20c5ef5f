/* The file in which a state directory records its game: where it is stored, and its public key.
 * With it a first start can be told from a lost database or a wrong setting, either of which would
 * otherwise begin a new game and look to the players like the loss of theirs. */
#ifndef SERVER_DAEMON_GAME_MARKER_H
#define SERVER_DAEMON_GAME_MARKER_H

#include "proto/noise.h"
#include "server/store/sqlite/state_dir.h"

struct postgres_options;

/* Gives a bare directory its database, which is SQLite's if `postgres` is NULL. One that does not
 * hold the directory's game is refused before anything in it is made or changed. `key` and
 * `problem` are as for state_dir_open. */
bool game_marker_open_database(struct state_dir *dir, const struct postgres_options *postgres,
                               uint8_t key[SERVER_KEY_BYTES], char problem[STORE_PROBLEM_SIZE]);

/* In hexadecimal. Returns `text`. */
const char *game_marker_public_key(const uint8_t secret[SERVER_KEY_BYTES],
                                   char text[NOISE_KEY_TEXT_SIZE]);

#endif
