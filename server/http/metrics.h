/* The daemon's metrics, read from its parts when they are asked for. docs/monitoring.md lists them.
 * None names a player or an address. */
#ifndef SERVER_HTTP_METRICS_H
#define SERVER_HTTP_METRICS_H

#include "server/http/routes.h"

void metrics_answer(const struct route_context *context, struct http_request *request);

#endif
