/* Sending a player to another server of the fleet. */
#ifndef SERVER_FLEET_REDIRECT_H
#define SERVER_FLEET_REDIRECT_H

#include "server/net/connection.h"
#include "server/store/fleet.h"
#include "transport/address.h"

/* A server as clients are told of it. It borrows the record's key. */
struct server_message {
    Nest__Server message;
    char address[ADDRESS_TEXT_SIZE];
};

Nest__Server *redirect_describe(const struct server_record *server, struct server_message *out);

struct redirect {
    Nest__Goodbye__Reason reason;
    const struct server_record *to;
    const struct credential *player; /* to be given a redirect token; may be NULL */
    bool may_resume;
};

/* Closes the connection. */
void redirect_send(const struct context *context, struct connection *connection,
                   struct redirect redirect);

/* A redirect token, the protocol's `pass`, is one server's word to another that it knew a player a
 * moment ago. It lets somebody whose own token has expired during play be moved. Its age may be
 * this much either way, as the two servers' clocks may differ. */
enum { REDIRECT_TOKEN_GOOD_FOR_MS = 60 * 1000 };

void redirect_token_issue(const struct context *context, const struct credential *player,
                          uint8_t token[REDIRECT_TOKEN_BYTES]);

/* False if it is not genuine, or is too old. */
bool redirect_token_read(const struct context *context, const uint8_t token[REDIRECT_TOKEN_BYTES],
                         struct credential *player);

#endif
