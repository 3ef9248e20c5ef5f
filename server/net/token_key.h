/* The key that join tokens are checked with, read from auth.token_key_file. */
#ifndef SERVER_NET_TOKEN_KEY_H
#define SERVER_NET_TOKEN_KEY_H

#include <jwt.h>
#include <stdbool.h>
#include <stddef.h>

enum { TOKEN_KEY_MAX_BYTES = 4096 };

struct token_key {
    jwt_alg_t algorithm; /* HS256 or ES256; set it before reading */
    size_t size;
    unsigned char bytes[TOKEN_KEY_MAX_BYTES + 1];
};

/* A relative `file` is looked for in $CREDENTIALS_DIRECTORY first. False, with the reason in `why`,
 * if it cannot be read or does not suit the algorithm. */
bool token_key_read(struct token_key *key, const char *file, char *why, size_t why_size);

/* Is it UTF-8 with no control characters? */
bool token_is_plain_text(const unsigned char *bytes, size_t size);

#endif
