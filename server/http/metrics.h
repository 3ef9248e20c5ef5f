/* The daemon's metrics, read from its parts when they are asked for. docs/monitoring.md lists them.
 * None names a player or an address. */
#ifndef SERVER_HTTP_METRICS_H
#define SERVER_HTTP_METRICS_H

#include "server/daemon/daemon.h"

struct evbuffer;

void metrics_write(const struct daemon *daemon, struct evbuffer *out);

#endif
