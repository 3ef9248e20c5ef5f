/* Who gets in, and into which room (W10). */
#ifndef SERVER_NET_LOBBY_H
#define SERVER_NET_LOBBY_H

#include "server/net/state.h"

/* Seats the client, or ends the connection with the reason. */
void lobby_admit(struct server *server, struct connection *connection, const Nest__Join *join);

#endif
