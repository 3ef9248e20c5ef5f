/* Telling clients of the fleet's other servers. */
#ifndef SERVER_FLEET_REDIRECT_H
#define SERVER_FLEET_REDIRECT_H

#include "server/core/state.h"

struct redirection {
    Nest__Goodbye__Reason reason;
    const struct server_record *to;
    const struct credential *player; /* to vouch for there; NULL if that is not known */
    bool may_resume;
};

/* Ends the connection. */
void redirect_send(struct server *server, struct connection *connection,
                   struct redirection redirection);

/* Sends a client that has just been welcomed the neighbours, if there are any. */
void redirect_introduce(struct server *server, struct connection *connection);
void redirect_introduce_to_all(struct server *server);

#endif
