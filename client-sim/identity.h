/* Keeps each bot's identity between runs, as the file DIRECTORY/bot-NUMBER:
 *
 *     nestsim-identity 1
 *     secret HEX
 *     server-key HEX
 *
 * The key is that of the server which may be shown the secret. A bot that has only ever played
 * plain has none. Calls that fail return false, and have said why on stderr. */
#ifndef CLIENT_SIM_IDENTITY_H
#define CLIENT_SIM_IDENTITY_H

#include <stdbool.h>
#include <stdint.h>

enum { IDENTITY_BYTES = 32 };

struct identity {
    bool has_secret, has_server_key;
    uint8_t secret[IDENTITY_BYTES], server_key[IDENTITY_BYTES];
};

/* Makes the directory if it is missing, and checks that files can be made in it. */
bool identity_prepare(const char *directory);

/* With no such file the identity is all zeros: a new guest. */
bool identity_load(const char *directory, uint32_t number, struct identity *identity);

/* However the process ends, the file is either as it was or whole. */
bool identity_save(const char *directory, uint32_t number, const struct identity *identity);

/* Exactly 64 hex digits. Says nothing if they are not. */
bool identity_parse_hex(const char *text, uint8_t bytes[IDENTITY_BYTES]);

#endif
