#include "transport/url.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "proto/portable.h"

enum { PLAIN_PORT = 80, SECURE_PORT = 443, AUTHORITY_SIZE = URL_SIZE + sizeof ":65535" };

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

static const char *host_and_port(const struct url *url, char text[AUTHORITY_SIZE]) {
    (void)snprintf(text, AUTHORITY_SIZE, "%s:%u", url->host, (unsigned)url->port);
    return text;
}

bool url_address(const struct url *url, struct address *address) {
    char text[AUTHORITY_SIZE];
    return address_parse(host_and_port(url, text), address);
}

const char *url_resolve(const struct url *url, struct resolved *resolved) {
    char text[AUTHORITY_SIZE];
    return address_resolve(host_and_port(url, text), resolved);
}

/* ---- Lists of origins */

struct origin_pattern {
    struct url url;
    bool is_any, is_any_under; /* the host then begins with its dot */
};

/* False at the end of the list, and at an entry that is wrong, where `list` is then left. */
static bool next_origin(const char **list, struct origin_pattern *pattern) {
    char entry[URL_SIZE];
    *list += strspn(*list, ", ");
    size_t length = strcspn(*list, ", ");
    (void)snprintf(entry, sizeof entry, "%.*s", (int)length, *list);
    char *star = strstr(entry, "/*.");
    if (star)
        memmove(star + 1, star + 2, strlen(star + 1));
    *pattern =
        (struct origin_pattern){.is_any = strcmp(entry, "*") == 0, .is_any_under = star != NULL};
    if (!pattern->is_any && (length >= sizeof entry || !url_parse(entry, &pattern->url) ||
                             strcmp(pattern->url.path, "/") != 0))
        return false;
    *list += length;
    return true;
}

bool origin_list_is_valid(const char *list) {
    for (struct origin_pattern pattern; next_origin(&list, &pattern);)
        continue;
    return *list == '\0';
}

static bool matches(const struct origin_pattern *pattern, struct url page) {
    size_t length = strlen(page.host), wanted = strlen(pattern->url.host);
    if (pattern->is_any_under && length > wanted)
        memmove(page.host, page.host + length - wanted, wanted + 1);
    return url_has_same_origin(&page, &pattern->url);
}

bool origin_list_contains(const char *list, const char *origin) {
    struct url page;
    bool is_url = url_parse(origin, &page);
    for (struct origin_pattern pattern; next_origin(&list, &pattern);)
        if (pattern.is_any || (is_url && matches(&pattern, page)))
            return true;
    return false;
}

/* ---- Endpoints */

/* A browser would take "127.1", "0x7f000001" and "a.localhost" for loopback too. */
static bool is_name(const char *host) {
    size_t end = strlen(host), start;
    for (start = end -= host[end - 1] == '.'; start > 0 && host[start - 1] != '.';)
        start--;
    return start < end && !isdigit((unsigned char)host[start]) &&
           strncmp(host + start, "localhost", end - start) != 0;
}

bool endpoint_from_url(const char *text, struct endpoint *endpoint) {
    struct url url;
    char port[sizeof ":65535"] = "";
    if (!url_parse(text, &url))
        return false;
    *endpoint = (struct endpoint){.address.port = url.port};
    if (url.port != (url.is_secure ? SECURE_PORT : PLAIN_PORT))
        (void)snprintf(port, sizeof port, ":%u", (unsigned)url.port);
    return (url_address(&url, &endpoint->address) ? ip_is_unicast(endpoint->address.host)
                                                  : is_name(url.host)) &&
           snprintf(endpoint->url, URL_SIZE, "ws%s://%s%s%s", url.is_secure ? "s" : "", url.host,
                    port, url.path) < URL_SIZE;
}
