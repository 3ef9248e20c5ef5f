/* From a client's first message to knowing who they are. Key exchanges and signatures are slow, so
 * logins wait in a queue and each tick works on only so many. */
#ifndef SERVER_LOGIN_LOGIN_H
#define SERVER_LOGIN_LOGIN_H

#include "server/core/state.h"

void login_queue_handshake(struct server *server, struct connection *connection,
                           const Nest__Handshake *handshake);
void login_queue_join(struct server *server, struct connection *connection, const Nest__Join *join);

void logins_step(struct server *server);

/* Its connection has ended. The login may be freed at once. */
void login_orphan(struct login *login);

/* How long it may take in all, which is longer once it has had to wait for another server. */
double login_patience_seconds(const struct login *login);

/* Tells a client that has waited long to wait on. The login may be freed at once. */
void login_reassure(struct login *login);

/* The room whose name it has claimed for this server, or may have. NULL if there is none. */
const char *login_claimed_room(const struct login *login);

/* It is taking too long: tells the client why, and ends the connection. */
void login_give_up(struct login *login);

/* In a fleet, turns away all who have yet to join if the last tick was too long ago. */
void logins_refuse_stale(struct server *server, uint64_t stall_ms);

#endif
