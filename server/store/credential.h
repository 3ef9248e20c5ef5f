/* What a player is found by at login: a hash of their secret, or of their account's name. */
#ifndef SERVER_STORE_CREDENTIAL_H
#define SERVER_STORE_CREDENTIAL_H

#include <stdint.h>

enum { CREDENTIAL_BYTES = 32 };

struct credential {
    uint8_t hash[CREDENTIAL_BYTES];
};

#endif
