/* One server's word to another that it knew a player a moment ago. It lets somebody whose token has
 * expired during play be moved on. Servers that share a key can read each other's. */
#ifndef SERVER_FLEET_REDIRECT_TOKEN_H
#define SERVER_FLEET_REDIRECT_TOKEN_H

#include "proto/noise.h"
#include "proto/wire.h"
#include "server/store/credential.h"

/* Either way, as the two servers' clocks may differ. */
enum { PASS_GOOD_FOR_MS = 60 * 1000 };

void pass_issue(const struct noise_key_pair *key, const struct credential *player,
                int64_t now_unix_ms, uint8_t pass[PASS_BYTES]);

/* False if it is not genuine, or is too old. */
bool pass_read(const struct noise_key_pair *key, const uint8_t pass[PASS_BYTES],
               int64_t now_unix_ms, struct credential *player);

#endif
