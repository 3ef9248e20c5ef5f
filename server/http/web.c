#include "server/http/web.h"

#include <event2/event.h>
#include <stdio.h>

/* Not counting those that have become WebSockets. An answer may be a large file on a poor link. */
enum { CLIENTS_MAX = 512, REQUEST_SECONDS = 10, ANSWER_SECONDS = 120 };

/* In a fleet the page calls other servers than its own. */
static const struct http_header headers[] = {
    {"X-Content-Type-Options", "nosniff"},
    {"Referrer-Policy", "no-referrer"},
    {"Content-Security-Policy",
     "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; connect-src 'self' ws: wss:; "
     "img-src 'self' data: blob:; base-uri 'none'; form-action 'none'"},
    {0},
};

/* Each proxy adds its own client at the end, and a client may have written anything before that.
 * Some add a port. */
bool web_find_client(const struct settings *settings, struct address peer,
                     const char *forwarded_for, struct address *client) {
    *client = peer;
    size_t end = forwarded_for ? strlen(forwarded_for) : 0;
    while (end > 0 && network_list_contains(settings->web.proxies, client->host)) {
        size_t start = end;
        while (start > 0 && !strchr(", \t", forwarded_for[start - 1]))
            start--;
        char entry[ADDRESS_TEXT_SIZE];
        if (snprintf(entry, sizeof entry, "%.*s", (int)(end - start), forwarded_for + start) >=
                (int)sizeof entry ||
            (start < end && !ip_parse(entry, &client->host) && !address_parse(entry, client)))
            return false;
        end = start - (start > 0);
    }
    return true;
}

/* A page can point a name of its own at the machine that it is shown on, whose loopback address is
 * spared our limits. It cannot do that with an address, or with a certificate to check. */
bool web_is_own_origin(const struct settings *settings, const char *origin, const char *host,
                       struct ip client) {
    struct url page, own;
    if (!url_parse(origin, &page))
        return false;
    if (url_parse(settings->web.url, &own) && url_has_same_origin(&page, &own))
        return true;
    char text[URL_SIZE];
    (void)snprintf(text, sizeof text, "http%s://%s", page.is_secure ? "s" : "", host);
    return url_parse(text, &own) && url_has_same_origin(&page, &own) &&
           (!ip_is_loopback(client) || page.is_secure || url_address(&page, &(struct address){0}));
}

/* Only browsers send an Origin, and any other program could forge one. */
static bool is_origin_allowed(const struct server *server, const struct http_request *request,
                              struct ip client) {
    const char *origin = http_header(request, "Origin"), *host = http_header(request, "Host");
    return !origin || origin_list_contains(server_web_origins(server), origin) ||
           (host && web_is_own_origin(server_settings(server), origin, host, client));
}

static void answer_upgrade(void *context, struct http_request *request, const char *path) {
    (void)path;
    const struct web_context *web = context;
    const struct server *server = web->server;
    const struct settings *settings = server_settings(server);
    const char *forwarded_for = http_header(request, "X-Forwarded-For");
    struct address peer = http_peer(request), client;
    struct websocket_socket socket;
    if ((forwarded_for || http_header(request, "X-Real-IP") || http_header(request, "Forwarded")) &&
        !network_list_contains(settings->web.proxies, peer.host))
        limits_end_exemption(server_limits(server), peer.host);

    if (!web_find_client(settings, peer, forwarded_for, &client)) {
        limits_report(server_limits(server), LIMIT_WEB_PROXIES, peer.host);
        http_refuse(request, MHD_HTTP_BAD_REQUEST, "X-Forwarded-For does not end in an IP address");
    } else if (!is_origin_allowed(server, request, client.host)) {
        limits_report(server_limits(server), LIMIT_WEB_ORIGINS, client.host);
        http_refuse(request, MHD_HTTP_FORBIDDEN,
                    "pages from there may not play here; see web.origins");
    } else if (http_upgrade(request, &socket)) {
        socket.address = client;
        transport_websocket_adopt(web->websocket, socket);
        event_active(web->wake, 0, 0);
    }
}

struct http_options web_options(struct web_context *context, struct certificate *certificate) {
    const char *directory = server_settings(context->server)->web.directory;
    return (struct http_options){
        .name = "web",
        .clients_max = CLIENTS_MAX,
        .request_seconds = REQUEST_SECONDS,
        .answer_seconds = ANSWER_SECONDS,
        .headers = headers,
        .certificate = certificate,
        .directory = directory[0] ? directory : WEB_DIRECTORY,
        .handler = answer_upgrade,
        .context = context,
    };
}
