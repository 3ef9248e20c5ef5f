/* The text that clients and operators choose. What passes here is safe to store, log and relay. */
#ifndef SERVER_ACCOUNTS_NAMES_H
#define SERVER_ACCOUNTS_NAMES_H

#include <stdbool.h>
#include <stddef.h>

#include "proto/terms.h"

enum { PLAYER_NAME_CHARACTERS_MAX = 24 };

/* Normalises to NFKC, trims spaces, joins runs of them, and drops the invisible marks that come
 * with pasted text; the result may be empty. Returns NULL, or a sentence that says what is wrong,
 * and `name` then has as much as is usable. Accents and other marks do not count as characters. */
const char *player_name_clean(const char *raw, char name[PLAYER_NAME_SIZE]);

/* Treats spaces and invisible marks likewise. False if what a name could not have is in it, if it
 * is blank, or if it has over `most_characters` code points, which is CHAT_CHARACTERS_MAX at most.
 */
bool chat_text_clean(const char *raw, uint32_t most_characters, char text[CHAT_TEXT_SIZE]);

/* For one who gives none: "Guest 0042", by their credential's hash. */
void player_name_invent(const char *kind, const uint8_t *hash, char name[PLAYER_NAME_SIZE]);

/* ASCII letters, digits, '-' and '_', in lower case, so that friends can pass it on by voice. */
bool room_name_clean(const char *raw, char name[ROOM_NAME_SIZE]);

/* One line of UTF-8, not blank, with no control characters. */
bool line_is_valid(const char *text, size_t most_bytes);

/* 1 to 63 ASCII letters, digits and any of _-.: */
bool entitlement_name_is_valid(const char *name);

enum { SENTENCE_MAX_BYTES = 200 };

/* An operator's words for players: such a line. */
bool sentence_is_valid(const char *text);

#endif
