#include "tests/transport/tcp_proxy.h"

#include <check.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "transport/socket_address.h"
#include "transport/websocket.h"

struct tcp_proxy *tcp_proxy_create(struct transport *server, struct endpoint *endpoint) {
    struct address address = {ip_from_v4(INADDR_LOOPBACK), 0};
    struct tcp_proxy *proxy = malloc(sizeof *proxy);
    ck_assert_ptr_nonnull(proxy);
    *proxy = (struct tcp_proxy){server, .listener = socket_bind(SOCK_STREAM, &address)};
    char url[URL_SIZE];
    snprintf(url, sizeof url, "ws://127.0.0.1:%u", address.port);
    ck_assert(socket_set_option(proxy->listener, IPPROTO_TCP, TCP_NODELAY, 1) &&
              listen(proxy->listener, TCP_PROXY_CALLS_MAX) == 0 &&
              endpoint_from_url(url, endpoint));
    return proxy;
}

void tcp_proxy_destroy(struct tcp_proxy *proxy) {
    for (unsigned i = 0; proxy && i < proxy->count; i++) {
        close(proxy->calls[i].client);
        if (proxy->calls[i].server >= 0)
            close(proxy->calls[i].server);
    }
    if (proxy)
        close(proxy->listener);
    free(proxy);
}

static void shake_hands(struct tcp_proxy *proxy, struct proxied_call *call) {
    static const char answer[] = "HTTP/1.1 101 Switching Protocols\r\n\r\n";
    char request[1024];
    int ends[2];
    if (recv(call->client, request, sizeof request, 0) <= 0)
        return;
    ck_assert(send(call->client, answer, strlen(answer), 0) > 0 &&
              socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
    call->server = ends[0];
    transport_websocket_adopt(proxy->server,
                              (struct websocket_socket){ends[1], .address = call->address});
}

static void pass_on(int from, int to) {
    char bytes[65536];
    ssize_t count = recv(from, bytes, sizeof bytes, MSG_PEEK);
    if (count == 0)
        shutdown(to, SHUT_WR);
    if (count > 0 && (count = send(to, bytes, count, MSG_NOSIGNAL)) > 0)
        recv(from, bytes, count, 0);
}

void tcp_proxy_run(struct tcp_proxy *proxy) {
    if (proxy->is_cut)
        return;
    union socket_address name = {0};
    int client = accept4(proxy->listener, &name.any, &(socklen_t){sizeof name}, SOCK_NONBLOCK);
    if (client >= 0) {
        ck_assert_uint_lt(proxy->count, TCP_PROXY_CALLS_MAX);
        proxy->calls[proxy->count++] =
            (struct proxied_call){client, -1, address_from_socket(&name)};
    }
    for (struct proxied_call *it = proxy->calls; it < proxy->calls + proxy->count; it++) {
        if (it->server < 0) {
            shake_hands(proxy, it);
        } else {
            pass_on(it->client, it->server);
            pass_on(it->server, it->client);
        }
    }
}
