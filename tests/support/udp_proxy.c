#include "tests/support/udp_proxy.h"

#include <check.h>
#include <stdlib.h>
#include <unistd.h>

int loopback_socket(struct address *address) {
    int descriptor = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK, 0);
    struct sockaddr_in name = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof name;
    ck_assert_int_eq(bind(descriptor, (struct sockaddr *)&name, size), 0);
    ck_assert_int_eq(getsockname(descriptor, (struct sockaddr *)&name, &size), 0);
    *address = (struct address){INADDR_LOOPBACK, ntohs(name.sin_port)};
    return descriptor;
}

void loopback_send(int descriptor, struct address to, const void *bytes, size_t size) {
    struct sockaddr_in name = {
        .sin_family = AF_INET, .sin_port = htons(to.port), .sin_addr = {htonl(to.host)}};
    if (sendto(descriptor, bytes, size, 0, (struct sockaddr *)&name, sizeof name) < 0)
        ck_abort_msg("cannot send on loopback");
}

struct udp_proxy *udp_proxy_create(struct address server, uint16_t seed) {
    struct udp_proxy *proxy = calloc(1, sizeof *proxy);
    ck_assert_ptr_nonnull(proxy);
    proxy->server = server;
    proxy->random[2] = seed;
    proxy->near_socket = loopback_socket(&proxy->address);
    proxy->far_socket = loopback_socket(&(struct address){0});
    return proxy;
}

void udp_proxy_destroy(struct udp_proxy *proxy) {
    if (!proxy)
        return;
    close(proxy->near_socket);
    close(proxy->far_socket);
    free(proxy);
}

void udp_proxy_change_port(struct udp_proxy *proxy) {
    int old = proxy->far_socket;
    proxy->far_socket = loopback_socket(&(struct address){0});
    close(old);
}

static bool survives(struct udp_proxy *proxy, struct held_datagram *held) {
    struct raw_datagram datagram = {held->bytes, held->size};
    return (!proxy->filter || proxy->filter(datagram, held->is_from_server)) &&
           !proxy->path.is_cut && erand48(proxy->random) * 100 >= proxy->path.loss_percent;
}

static void take_in(struct udp_proxy *proxy, bool is_from_server, uint64_t now_ms) {
    while (proxy->count - proxy->taken < UDP_PROXY_DATAGRAMS) {
        struct held_datagram *held = &proxy->held[proxy->count % UDP_PROXY_DATAGRAMS];
        struct sockaddr_in from = {0};
        socklen_t from_size = sizeof from;
        ssize_t size =
            recvfrom(is_from_server ? proxy->far_socket : proxy->near_socket, held->bytes,
                     sizeof held->bytes, 0, (struct sockaddr *)&from, &from_size);
        if (size < 0)
            break;
        if (!is_from_server)
            proxy->client = (struct address){INADDR_LOOPBACK, ntohs(from.sin_port)};
        held->is_from_server = is_from_server;
        held->size = (size_t)size;
        held->due_ms = now_ms + proxy->path.round_trip_ms / 2;
        if (held->size > proxy->longest_datagram_bytes)
            proxy->longest_datagram_bytes = held->size;
        proxy->count += survives(proxy, held);
    }
}

void udp_proxy_run(struct udp_proxy *proxy, uint64_t now_ms) {
    take_in(proxy, false, now_ms);
    take_in(proxy, true, now_ms);
    for (; proxy->taken < proxy->count; proxy->taken++) {
        const struct held_datagram *held = &proxy->held[proxy->taken % UDP_PROXY_DATAGRAMS];
        if (held->due_ms > now_ms)
            break;
        if (held->is_from_server)
            loopback_send(proxy->near_socket, proxy->client, held->bytes, held->size);
        else
            loopback_send(proxy->far_socket, proxy->server, held->bytes, held->size);
    }
}
