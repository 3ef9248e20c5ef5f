/* One run of the daemon: binds the socket, builds the server, runs the loop and reports totals. */
#ifndef SERVER_DAEMON_H
#define SERVER_DAEMON_H

#include "server/config/config.h"
#include "server/options.h"

/* Returns after a clean stop, or false after logging why it could not go on. */
bool daemon_run(const struct options *options, const struct config *config);

#endif
