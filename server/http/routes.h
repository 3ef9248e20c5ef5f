/* What the daemon answers over HTTP: health checks, metrics and the live map. */
#ifndef SERVER_HTTP_ROUTES_H
#define SERVER_HTTP_ROUTES_H

#include "server/core/server.h"
#include "server/http/http.h"
#include "server/store/sqlite/state_dir.h"
#include "server/util/loop_status.h"

/* All borrowed. */
struct route_context {
    struct server *server;
    const struct state_dir *state_dir;
    const struct transport *transport;
    struct archive *archive;
    const struct loop_status *loop;
};

/* An http_handler, whose context is the above. */
void routes_answer(void *context, struct http_request *request, const char *path);

#endif
