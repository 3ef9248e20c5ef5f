/* One run of the daemon: start-up, which opens the state and the sockets, then the loop, and then
 * the shutdown. */
#ifndef SERVER_DAEMON_DAEMON_H
#define SERVER_DAEMON_DAEMON_H

#include "server/daemon/options.h"
#include "server/login/token.h"

/* Returns after a clean stop, or false after logging why it could not go on or what it could not
 * save. `config` gains the stored overrides. `tokens` may be NULL. */
bool daemon_run(const struct options *options, const char *state_path, struct config *config,
                const struct token_checker *tokens);

#endif
