/* The handshake Noise_NX_25519_ChaChaPoly_SHA256, on libsodium's primitives:
 *
 *     -> e
 *     <- e, ee, s, es
 *
 * The prologue is NOISE_PROLOGUE and both payloads are empty. The client learns the server's public
 * key, and that the server holds the other half; the server learns nothing of the client. */
#ifndef PROTO_NOISE_H
#define PROTO_NOISE_H

#include "proto/seal.h"

#define NOISE_PROLOGUE "nestd"

enum { NOISE_KEY_BYTES = 32, NOISE_HELLO_BYTES = 32, NOISE_REPLY_BYTES = 96 };

/* 64 hexadecimal digits: how a public key is shown and pinned. */
enum { NOISE_KEY_TEXT_SIZE = 2 * NOISE_KEY_BYTES + 1 };

struct noise_key_pair {
    uint8_t secret[NOISE_KEY_BYTES], public[NOISE_KEY_BYTES];
};

/* Call sodium_init before any of these. */
void noise_key_pair_generate(struct noise_key_pair *pair);
void noise_key_pair_from_secret(struct noise_key_pair *pair, const uint8_t secret[NOISE_KEY_BYTES]);

/* The client's hello is the public half of a fresh key pair, its `ephemeral`. The server answers
 * with a fresh one of its own. False if the hello is a point that no honest client sends. */
bool noise_answer(const struct noise_key_pair *server, const struct noise_key_pair *ephemeral,
                  const uint8_t hello[NOISE_HELLO_BYTES], uint8_t reply[NOISE_REPLY_BYTES],
                  struct seal *seal);

/* The client's last step. False if the reply is not genuine. Whether `server_key` is the right
 * server is for the caller to judge, before it sends anything. */
bool noise_finish(const struct noise_key_pair *ephemeral, const uint8_t reply[NOISE_REPLY_BYTES],
                  uint8_t server_key[NOISE_KEY_BYTES], struct seal *seal);

#endif
