/* Guests' secrets, for those outside server/net/ too. account.c has the code. */
#ifndef SERVER_CORE_SECRET_H
#define SERVER_CORE_SECRET_H

#include "proto/wire.h"
#include "server/core/server.h"

struct credential credential_of_secret(const uint8_t secret[SECRET_BYTES]);

/* Brings memory into line with a STORE_REPLACE_CREDENTIAL that has been answered. */
void secret_follow_replacement(struct server *server, const struct store_job *job);

#endif
