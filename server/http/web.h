/* The players' HTTP port: the game's files, and WebSockets for the transport. It has no route to
 * the operator's pages. */
#ifndef SERVER_HTTP_WEB_H
#define SERVER_HTTP_WEB_H

#include "server/core/server.h"
#include "server/http/http.h"

struct event;

/* All borrowed. */
struct web_context {
    const struct server *server;
    struct transport *websocket;
    struct event *wake; /* ends the loop's sleep */
};

/* For http_create. `certificate` may be NULL. */
struct http_options web_options(struct web_context *context, struct certificate *certificate);

/* Who the client is: `peer`, unless that is one of web.proxies and has sent `forwarded_for`, which
 * may be NULL. False if such a proxy has sent nonsense. */
bool web_find_client(const struct settings *settings, struct address peer,
                     const char *forwarded_for, struct address *client);

/* Whether a page from `origin` is this server's own, for a request that named `host`. */
bool web_is_own_origin(const struct settings *settings, const char *origin, const char *host,
                       struct ip client);

#endif
