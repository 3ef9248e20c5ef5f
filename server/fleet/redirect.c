#include "server/fleet/redirect.h"

#include <endian.h>
#include <sodium.h>
#include <string.h>

/* A token is the player's credential, the time of issue, and a keyed BLAKE2b of the two. */
enum {
    SIGNED_BYTES = CREDENTIAL_BYTES + sizeof(uint64_t),
    TAG_BYTES = REDIRECT_TOKEN_BYTES - SIGNED_BYTES
};
_Static_assert(TAG_BYTES >= crypto_generichash_blake2b_BYTES_MIN, "too short to be safe");

static void sign(const struct noise_key_pair *key, const uint8_t token[SIGNED_BYTES],
                 uint8_t tag[TAG_BYTES]) {
    static const uint8_t purpose[crypto_generichash_blake2b_PERSONALBYTES] = "nestd pass 1";
    crypto_generichash_blake2b_salt_personal(tag, TAG_BYTES, token, SIGNED_BYTES, key->secret,
                                             sizeof key->secret, NULL, purpose);
}

void redirect_token_issue(const struct context *context, const struct credential *player,
                          uint8_t token[REDIRECT_TOKEN_BYTES]) {
    uint64_t issued = htobe64((uint64_t)context_unix_ms(context));
    memcpy(token, player->hash, CREDENTIAL_BYTES);
    memcpy(token + CREDENTIAL_BYTES, &issued, sizeof issued);
    sign(context->key, token, token + SIGNED_BYTES);
}

bool redirect_token_read(const struct context *context, const uint8_t token[REDIRECT_TOKEN_BYTES],
                         struct credential *player) {
    uint8_t tag[TAG_BYTES];
    sign(context->key, token, tag);
    if (sodium_memcmp(tag, token + SIGNED_BYTES, TAG_BYTES) != 0)
        return false;
    uint64_t issued;
    memcpy(&issued, token + CREDENTIAL_BYTES, sizeof issued);
    memcpy(player->hash, token, CREDENTIAL_BYTES);
    int64_t age_ms = context_unix_ms(context) - (int64_t)be64toh(issued);
    return age_ms <= REDIRECT_TOKEN_GOOD_FOR_MS && age_ms >= -REDIRECT_TOKEN_GOOD_FOR_MS;
}

Nest__Server *redirect_describe(const struct server_record *server, struct server_message *out) {
    nest__server__init(&out->message);
    out->message.address = wire_text(address_format(server->address, out->address));
    out->message.url = wire_text(server->url);
    out->message.public_key = (ProtobufCBinaryData){NOISE_KEY_BYTES, (uint8_t *)server->public_key};
    return &out->message;
}

void redirect_send(const struct context *context, struct connection *connection,
                   struct redirect redirect) {
    struct server_message to;
    uint8_t token[REDIRECT_TOKEN_BYTES];
    Nest__Redirect message = NEST__REDIRECT__INIT;
    message.to = redirect_describe(redirect.to, &to);
    message.resume = redirect.may_resume;
    if (redirect.player) {
        redirect_token_issue(context, redirect.player, token);
        message.pass = (ProtobufCBinaryData){sizeof token, token};
    }
    connection_redirect(connection, redirect.reason, &message);
}
