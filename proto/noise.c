/* The names here are those of the Noise specification, revision 34, section 5. */
#include "proto/noise.h"

#include <sodium.h>
#include <string.h>

#define PROTOCOL_NAME "Noise_NX_25519_ChaChaPoly_SHA256"

enum {
    HASH_BYTES = crypto_hash_sha256_BYTES,
    TAG_BYTES = crypto_aead_chacha20poly1305_ietf_ABYTES
};

/* The reply is the server's ephemeral key, its static key encrypted, and an encrypted nothing. */
enum { STATIC_AT = NOISE_KEY_BYTES, PAYLOAD_AT = STATIC_AT + NOISE_KEY_BYTES + TAG_BYTES };

_Static_assert(PAYLOAD_AT + TAG_BYTES == NOISE_REPLY_BYTES, "the reply has three parts");
_Static_assert(sizeof PROTOCOL_NAME - 1 == HASH_BYTES, "a name of this length is used unhashed");

/* NX uses each handshake key once, so its nonce is always 0. */
static const uint8_t first_nonce[crypto_aead_chacha20poly1305_ietf_NPUBBYTES];

static const uint8_t empty[1];

struct symmetric_state {
    uint8_t chaining_key[HASH_BYTES], hash[HASH_BYTES], key[HASH_BYTES];
};

void noise_key_pair_generate(struct noise_key_pair *pair) {
    randombytes_buf(pair->secret, sizeof pair->secret);
    crypto_scalarmult_base(pair->public, pair->secret);
}

void noise_key_pair_from_secret(struct noise_key_pair *pair,
                                const uint8_t secret[NOISE_KEY_BYTES]) {
    memmove(pair->secret, secret, sizeof pair->secret);
    crypto_scalarmult_base(pair->public, pair->secret);
}

/* `first` may be the chaining key itself. */
static void hkdf(const uint8_t chaining_key[HASH_BYTES], const uint8_t *material, size_t size,
                 uint8_t first[HASH_BYTES], uint8_t second[HASH_BYTES]) {
    uint8_t key[HASH_BYTES];
    uint8_t block[HASH_BYTES + 1] = {[HASH_BYTES] = 2};
    crypto_auth_hmacsha256(key, material, size, chaining_key);
    crypto_auth_hmacsha256(block, (const uint8_t[]){1}, 1, key);
    crypto_auth_hmacsha256(second, block, sizeof block, key);
    memcpy(first, block, HASH_BYTES);
    sodium_memzero(key, sizeof key);
    sodium_memzero(block, sizeof block);
}

static void mix_hash(struct symmetric_state *state, const uint8_t *bytes, size_t size) {
    crypto_hash_sha256_state sha;
    crypto_hash_sha256_init(&sha);
    crypto_hash_sha256_update(&sha, state->hash, HASH_BYTES);
    crypto_hash_sha256_update(&sha, bytes, size);
    crypto_hash_sha256_final(&sha, state->hash);
}

/* MixKey(DH(ours, theirs)). False for a point of low order, which would fix the result. */
static bool mix_shared_key(struct symmetric_state *state, const struct noise_key_pair *ours,
                           const uint8_t theirs[NOISE_KEY_BYTES]) {
    uint8_t shared[crypto_scalarmult_BYTES];
    if (crypto_scalarmult(shared, ours->secret, theirs) != 0)
        return false;
    hkdf(state->chaining_key, shared, sizeof shared, state->chaining_key, state->key);
    sodium_memzero(shared, sizeof shared);
    return true;
}

static void encrypt_and_hash(struct symmetric_state *state, const uint8_t *plain, size_t size,
                             uint8_t *box) {
    crypto_aead_chacha20poly1305_ietf_encrypt(box, NULL, plain, size, state->hash, HASH_BYTES, NULL,
                                              first_nonce, state->key);
    mix_hash(state, box, size + TAG_BYTES);
}

static bool decrypt_and_hash(struct symmetric_state *state, uint8_t *plain, size_t size,
                             const uint8_t *box) {
    if (crypto_aead_chacha20poly1305_ietf_decrypt(plain, NULL, NULL, box, size + TAG_BYTES,
                                                  state->hash, HASH_BYTES, first_nonce,
                                                  state->key) != 0)
        return false;
    mix_hash(state, box, size + TAG_BYTES);
    return true;
}

/* Everything up to the first Diffie-Hellman, which is the same at both ends. */
static void begin(struct symmetric_state *state, const uint8_t client_ephemeral[NOISE_KEY_BYTES],
                  const uint8_t server_ephemeral[NOISE_KEY_BYTES]) {
    memcpy(state->hash, PROTOCOL_NAME, sizeof state->hash);
    memcpy(state->chaining_key, state->hash, HASH_BYTES);
    mix_hash(state, (const uint8_t *)NOISE_PROLOGUE, sizeof NOISE_PROLOGUE - 1);
    mix_hash(state, client_ephemeral, NOISE_KEY_BYTES);
    mix_hash(state, empty, 0); /* the first message's payload */
    mix_hash(state, server_ephemeral, NOISE_KEY_BYTES);
}

static void split(const struct symmetric_state *state, struct seal *seal, bool is_client) {
    *seal = (struct seal){0};
    hkdf(state->chaining_key, empty, 0, is_client ? seal->send_key : seal->receive_key,
         is_client ? seal->receive_key : seal->send_key);
}

bool noise_answer(const struct noise_key_pair *server, const struct noise_key_pair *ephemeral,
                  const uint8_t hello[NOISE_HELLO_BYTES], uint8_t reply[NOISE_REPLY_BYTES],
                  struct seal *seal) {
    struct symmetric_state state;
    begin(&state, hello, ephemeral->public);
    memcpy(reply, ephemeral->public, NOISE_KEY_BYTES);
    bool is_good = mix_shared_key(&state, ephemeral, hello);
    if (is_good) {
        encrypt_and_hash(&state, server->public, NOISE_KEY_BYTES, reply + STATIC_AT);
        is_good = mix_shared_key(&state, server, hello);
    }
    if (is_good) {
        encrypt_and_hash(&state, empty, 0, reply + PAYLOAD_AT);
        split(&state, seal, false);
    }
    sodium_memzero(&state, sizeof state);
    return is_good;
}

bool noise_finish(const struct noise_key_pair *ephemeral, const uint8_t reply[NOISE_REPLY_BYTES],
                  uint8_t server_key[NOISE_KEY_BYTES], struct seal *seal) {
    struct symmetric_state state;
    uint8_t payload[1];
    begin(&state, ephemeral->public, reply);
    bool is_good = mix_shared_key(&state, ephemeral, reply) &&
                   decrypt_and_hash(&state, server_key, NOISE_KEY_BYTES, reply + STATIC_AT) &&
                   mix_shared_key(&state, ephemeral, server_key) &&
                   decrypt_and_hash(&state, payload, 0, reply + PAYLOAD_AT);
    if (is_good)
        split(&state, seal, true);
    sodium_memzero(&state, sizeof state);
    return is_good;
}
