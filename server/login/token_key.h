/* The key that join tokens are checked with, read from auth.token_key_file. */
#ifndef SERVER_LOGIN_TOKEN_KEY_H
#define SERVER_LOGIN_TOKEN_KEY_H

#include <jansson.h>
#include <stdbool.h>
#include <stddef.h>

/* Returns a JSON Web Key for `algorithm`, which is "HS256" or "ES256". A relative `file` is looked
 * for in $CREDENTIALS_DIRECTORY first. NULL, with the reason in `why`, if it cannot be read or does
 * not suit the algorithm. */
json_t *token_key_read(const char *algorithm, const char *file, char *why, size_t why_size);

/* Wipes a secret first. Takes NULL. */
void token_key_free(json_t *key);

/* Is it UTF-8 with no control characters? */
bool token_is_plain_text(const unsigned char *bytes, size_t size);

#endif
