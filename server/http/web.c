#include "server/http/web.h"

#include <event2/event.h>
#include <gnutls/crypto.h>
#include <sodium.h>
#include <stdio.h>
#include <sys/socket.h>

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

static bool names_another_machine(const char *scheme, const char *header) {
    char text[URL_SIZE];
    struct url url;
    struct address address;
    (void)snprintf(text, sizeof text, "%s%s", scheme, header ? header : "");
    return url_parse(text, &url) && !(url_address(&url, &address) && ip_is_loopback(address.host));
}

/* For a request from loopback. A proxy may add no header, but its players use its public name. */
static bool seems_proxied(const struct http_request *request) {
    return http_header(request, "X-Forwarded-For") || http_header(request, "X-Real-IP") ||
           http_header(request, "Forwarded") ||
           names_another_machine("http://", http_header(request, "Host")) ||
           names_another_machine("", http_header(request, "Origin"));
}

enum { KEY_CHARACTERS = 24, SHA1_BYTES = 20, BASE64 = sodium_base64_VARIANT_ORIGINAL };

static bool accept_handshake(const struct websocket_socket *socket, const char *key) {
    char text[160], proof[sodium_base64_ENCODED_LEN(SHA1_BYTES, BASE64)];
    uint8_t hash[SHA1_BYTES];
    (void)snprintf(text, sizeof text, "%s258EAFA5-E914-47DA-95CA-C5AB0DC85B11", key);
    gnutls_hash_fast(GNUTLS_DIG_SHA1, text, strlen(text), hash);
    size_t size =
        (size_t)snprintf(text, sizeof text,
                         "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\n"
                         "Upgrade: websocket\r\nSec-WebSocket-Accept: %s\r\n\r\n",
                         sodium_bin2base64(proof, sizeof proof, hash, sizeof hash, BASE64));
    return (socket->tls ? socket->send(socket->tls, text, size)
                        : send(socket->descriptor, text, size, MSG_NOSIGNAL)) == (ssize_t)size;
}

static void upgrade(const struct web_context *web, struct http_request *request,
                    struct address client) {
    const char *key = http_header(request, "Sec-WebSocket-Key");
    if (!key || strlen(key) != KEY_CHARACTERS ||
        !http_has_header(request, "Sec-WebSocket-Version", "13")) {
        http_refuse(request, MHD_HTTP_BAD_REQUEST, "a WebSocket needs version 13, and a key");
        http_add_header(request, "Sec-WebSocket-Version", "13");
        return;
    }
    struct websocket_socket socket = http_take_over(request);
    socket.address = client;
    if (!accept_handshake(&socket, key)) {
        socket.release(socket.owner);
        return;
    }
    transport_websocket_adopt(web->websocket, socket);
    event_active(web->wake, 0, 0);
}

static void answer_upgrade(void *context, struct http_request *request, const char *path) {
    (void)path;
    const struct web_context *web = context;
    const struct server *server = web->server;
    const struct settings *settings = server_settings(server);
    const char *forwarded_for = http_header(request, "X-Forwarded-For");
    struct address peer = http_peer(request), client;
    if (!web_find_client(settings, peer, forwarded_for, &client)) {
        limits_report(server_limits(server), LIMIT_WEB_PROXIES, peer.host);
        http_refuse(request, MHD_HTTP_BAD_REQUEST, "X-Forwarded-For does not end in an IP address");
    } else if (!is_origin_allowed(server, request, client.host)) {
        limits_report(server_limits(server), LIMIT_WEB_ORIGINS, client.host);
        http_refuse(request, MHD_HTTP_FORBIDDEN,
                    "pages from there may not play here; see web.origins");
    } else {
        if (!(forwarded_for && network_list_contains(settings->web.proxies, peer.host)) &&
            seems_proxied(request))
            limits_end_exemption(server_limits(server), peer.host);
        upgrade(web, request, client);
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
