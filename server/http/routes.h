/* What the daemon answers over HTTP. */
#ifndef SERVER_HTTP_ROUTES_H
#define SERVER_HTTP_ROUTES_H

#include "server/http/http.h"

/* An http_handler, whose context is the daemon. */
void routes_answer(void *context, struct http_request *request, const char *path);

#endif
