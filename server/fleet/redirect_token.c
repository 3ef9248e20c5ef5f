/* A pass is the player's credential, the time of issue, and a keyed BLAKE2b of the two. */
#include "server/fleet/redirect_token.h"

#include <endian.h>
#include <sodium.h>
#include <string.h>

enum { SIGNED_BYTES = CREDENTIAL_BYTES + sizeof(uint64_t), TAG_BYTES = PASS_BYTES - SIGNED_BYTES };
_Static_assert(TAG_BYTES >= crypto_generichash_blake2b_BYTES_MIN, "too short to be safe");

static void sign(const struct noise_key_pair *key, const uint8_t pass[SIGNED_BYTES],
                 uint8_t tag[TAG_BYTES]) {
    static const uint8_t purpose[crypto_generichash_blake2b_PERSONALBYTES] = "nestd pass 1";
    crypto_generichash_blake2b_salt_personal(tag, TAG_BYTES, pass, SIGNED_BYTES, key->secret,
                                             sizeof key->secret, NULL, purpose);
}

void pass_issue(const struct noise_key_pair *key, const struct credential *player,
                int64_t now_unix_ms, uint8_t pass[PASS_BYTES]) {
    uint64_t issued = htobe64((uint64_t)now_unix_ms);
    memcpy(pass, player->hash, CREDENTIAL_BYTES);
    memcpy(pass + CREDENTIAL_BYTES, &issued, sizeof issued);
    sign(key, pass, pass + SIGNED_BYTES);
}

bool pass_read(const struct noise_key_pair *key, const uint8_t pass[PASS_BYTES],
               int64_t now_unix_ms, struct credential *player) {
    uint8_t tag[TAG_BYTES];
    sign(key, pass, tag);
    if (sodium_memcmp(tag, pass + SIGNED_BYTES, TAG_BYTES) != 0)
        return false;
    uint64_t issued;
    memcpy(&issued, pass + CREDENTIAL_BYTES, sizeof issued);
    memcpy(player->hash, pass, CREDENTIAL_BYTES);
    int64_t age_ms = now_unix_ms - (int64_t)be64toh(issued);
    return age_ms <= PASS_GOOD_FOR_MS && age_ms >= -PASS_GOOD_FOR_MS;
}
