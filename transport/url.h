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

/* As address_parse and address_resolve, for its host and port. */
bool url_address(const struct url *url, struct address *address);
const char *url_resolve(const struct url *url, struct resolved *resolved);

static inline bool url_has_same_origin(const struct url *a, const struct url *b) {
    return a->is_secure == b->is_secure && a->port == b->port && strcmp(a->host, b->host) == 0;
}

/* Lists have commas or spaces between origins. A host such as "*.example.org" stands for any name
 * under that one, and "*" for any origin at all. */
bool origin_list_is_valid(const char *list);
bool origin_list_contains(const char *list, const char *origin);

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
