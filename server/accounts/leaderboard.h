/* The leaderboard, fetched from the store when somebody asks and the last copy is stale. */
#ifndef SERVER_ACCOUNTS_LEADERBOARD_H
#define SERVER_ACCOUNTS_LEADERBOARD_H

#include "server/core/state.h"

void leaderboard_request(struct server *server, struct connection *connection);

/* A client that asks too often is kept waiting, and then gets one answer for all its requests. */
void leaderboard_answer_waiting(struct server *server);

#endif
