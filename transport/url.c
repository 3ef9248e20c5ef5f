#include "transport/url.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

enum { PLAIN_PORT = 80, SECURE_PORT = 443 };

/* Each of these moves `text` past what it reads. */

static bool skip(const char **text, const char *prefix) {
    bool is_there = strncasecmp(*text, prefix, strlen(prefix)) == 0;
    *text += is_there ? strlen(prefix) : 0;
    return is_there;
}

static bool read_host(const char **text, char host[URL_SIZE]) {
    bool is_v6 = **text == '[';
    size_t length =
        is_v6 ? strcspn(*text, "]") + (strchr(*text, ']') != NULL) : strcspn(*text, ":/");
    for (size_t i = 0; i < length; i++) {
        host[i] = (char)tolower((unsigned char)*(*text)++);
        if (!isalnum((unsigned char)host[i]) && !strchr(is_v6 ? "[:.]" : "-._", host[i]))
            return false;
    }
    return length > 0;
}

static bool read_port(const char **text, uint16_t *port) {
    size_t digits = strspn(*text, "0123456789");
    unsigned long number = strtoul(*text, NULL, 10);
    *text += digits;
    *port = (uint16_t)number;
    return digits > 0 && number > 0 && number <= UINT16_MAX;
}

bool url_parse(const char *text, struct url *url) {
    *url = (struct url){0};
    if (strlen(text) >= URL_SIZE - 1 || !(skip(&text, "http") || skip(&text, "ws")))
        return false;
    url->is_secure = skip(&text, "s");
    url->port = url->is_secure ? SECURE_PORT : PLAIN_PORT;
    if (!skip(&text, "://") || !read_host(&text, url->host) ||
        (skip(&text, ":") && !read_port(&text, &url->port)) || (*text && *text != '/'))
        return false;
    for (const char *at = text; *at; at++)
        if (*at <= ' ' || *at > '~' || strchr("#\\\"<>", *at))
            return false;
    (void)snprintf(url->path, sizeof url->path, "%s", *text ? text : "/");
    return url->host[0] != '[' || url_address(url, &(struct address){0});
}

bool url_address(const struct url *url, struct address *address) {
    char text[URL_SIZE + sizeof ":65535"];
    (void)snprintf(text, sizeof text, "%s:%u", url->host, (unsigned)url->port);
    return address_parse(text, address);
}

bool endpoint_from_url(const char *text, struct endpoint *endpoint) {
    struct url url;
    char port[sizeof ":65535"] = "";
    if (!url_parse(text, &url))
        return false;
    *endpoint = (struct endpoint){.address.port = url.port};
    if (url.port != (url.is_secure ? SECURE_PORT : PLAIN_PORT))
        (void)snprintf(port, sizeof port, ":%u", (unsigned)url.port);
    return (!url_address(&url, &endpoint->address) || ip_is_unicast(endpoint->address.host)) &&
           snprintf(endpoint->url, URL_SIZE, "ws%s://%s%s%s", url.is_secure ? "s" : "", url.host,
                    port, url.path) < URL_SIZE;
}
