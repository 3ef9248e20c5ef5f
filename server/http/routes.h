/* The operator's HTTP port: health checks, metrics and the live map. */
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
    const struct transport *enet, *websocket;
    const struct http *http, *web; /* the second is NULL while it is off */
    struct archive *archive;
    const struct loop_status *loop;
};

/* For http_create. */
struct http_options routes_options(struct route_context *context);

#endif
