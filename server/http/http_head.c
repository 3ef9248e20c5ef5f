#include "server/http/http_head.h"

#include <arpa/inet.h>
#include <string.h>
#include <strings.h>

static bool is_listed(const char *word, const char *list) {
    for (size_t length; *(list += strspn(list, ", \t")); list += length) {
        length = strcspn(list, ", \t");
        if (length == strlen(word) && strncasecmp(list, word, length) == 0)
            return true;
    }
    return false;
}

/* A web page can point a name of its own at this machine and then read from it. It cannot do that
 * with an address, so any address will do. */
static bool is_our_host(char *host, const char *hosts) {
    struct in6_addr unused;
    bool is_ipv6 = host[0] == '[';
    host[strcspn(host, is_ipv6 ? "]" : ":")] = '\0';
    if (is_ipv6)
        return inet_pton(AF_INET6, host + 1, &unused) == 1;
    return inet_pton(AF_INET, host, &unused) == 1 || strcasecmp(host, "localhost") == 0 ||
           is_listed(host, hosts);
}

static char *trim(char *text) {
    text += strspn(text, " \t");
    for (char *end = text + strlen(text); end > text && strchr(" \t", end[-1]);)
        *--end = '\0';
    return text;
}

/* False if a header is malformed or announces a body. */
static bool read_headers(char **lines, struct http_head *head, char **host) {
    for (char *value; (value = strtok_r(NULL, "\r\n", lines));) {
        const char *name = strsep(&value, ":");
        if (!value || strpbrk(name, " \t"))
            return false;
        value = trim(value);
        if (strcasecmp(name, "Host") == 0) {
            if (*host)
                return false;
            *host = value;
        } else if (strcasecmp(name, "Connection") == 0) {
            head->is_last |= is_listed("close", value);
        } else if (strcasecmp(name, "Transfer-Encoding") == 0 ||
                   (strcasecmp(name, "Content-Length") == 0 && strcmp(value, "0") != 0)) {
            return false;
        }
    }
    return true;
}

enum http_status http_head_read(char *text, const char *hosts, struct http_head *head) {
    *head = (struct http_head){.wants_body = true};
    char *lines = NULL;
    char *version = strtok_r(text, "\r\n", &lines);
    const char *method = strsep(&version, " ");
    char *target = strsep(&version, " ");
    if (!version)
        return HTTP_STATUS_BAD_REQUEST;
    bool is_old = strcmp(version, "HTTP/1.0") == 0;
    if (!is_old && strcmp(version, "HTTP/1.1") != 0)
        return HTTP_STATUS_BAD_REQUEST;
    head->is_last = is_old;
    head->wants_body = strcmp(method, "HEAD") != 0;
    if (head->wants_body && strcmp(method, "GET") != 0)
        return HTTP_STATUS_BAD_METHOD;

    /* Load balancers probe in HTTP/1.0 with no Host, which no browser does. */
    char *host = NULL;
    if (target[0] != '/' || !read_headers(&lines, head, &host) || (!host && !is_old))
        return HTTP_STATUS_BAD_REQUEST;
    if (host && !is_our_host(host, hosts))
        return HTTP_STATUS_MISDIRECTED;
    head->path = strsep(&target, "?");
    head->query = target ? target : "";
    return HTTP_STATUS_OK;
}
