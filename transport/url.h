/* The URL of a server's web port, which is that of its page and of its WebSocket alike. */
#ifndef TRANSPORT_URL_H
#define TRANSPORT_URL_H

#include "transport/address.h"

enum { URL_SIZE = 200 };

struct url {
    bool is_secure;
    char host[URL_SIZE]; /* in lower case; an IPv6 address keeps its brackets */
    uint16_t port;
    char path[URL_SIZE]; /* from its first slash, with any query */
};

/* http, https, ws or wss, in ASCII, with no user and no fragment. */
bool url_parse(const char *text, struct url *url);

/* False unless the host is numeric or "localhost". */
bool url_address(const struct url *url, struct address *address);

/* Whom a client calls. A WebSocket needs the URL, whose host is in `address` only if numeric. */
struct endpoint {
    struct address address;
    char url[URL_SIZE]; /* ws or wss; empty for ENet */
};

bool endpoint_from_url(const char *text, struct endpoint *endpoint);

static inline bool endpoint_equal(const struct endpoint *a, const struct endpoint *b) {
    return address_equal(a->address, b->address) && strcmp(a->url, b->url) == 0;
}

#endif
