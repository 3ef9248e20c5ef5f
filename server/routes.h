/* What the daemon answers over HTTP. */
#ifndef SERVER_ROUTES_H
#define SERVER_ROUTES_H

#include "server/ops/http.h"

/* An http_handler, whose context is the daemon. */
void routes_answer(void *context, struct http_request *request, const char *path);

#endif
