#include "tests/support/udp_proxy.h"

#include <check.h>
#include <math.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <unistd.h>

int loopback_socket(struct address *address) {
    int descriptor = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK, 0);
    struct sockaddr_in name = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof name;
    ck_assert_int_eq(bind(descriptor, (struct sockaddr *)&name, size), 0);
    ck_assert_int_eq(getsockname(descriptor, (struct sockaddr *)&name, &size), 0);
    *address = (struct address){ip_from_v4(INADDR_LOOPBACK), ntohs(name.sin_port)};
    return descriptor;
}

void loopback_send(int descriptor, struct address to, const void *bytes, size_t size) {
    struct sockaddr_in name = {
        .sin_family = AF_INET, .sin_port = htons(to.port), .sin_addr = {htonl(ip_to_v4(to.host))}};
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

/* False if the link's buffer is full. */
static bool pass_narrow_link(struct udp_proxy *proxy, struct held_datagram *held, uint64_t now_ms) {
    enum { IP_UDP_HEADER_BYTES = 28 };
    double bytes_per_ms = proxy->down_bits_per_second / 8000.0;
    double wait_ms = fmax(proxy->down_free_ms - (double)now_ms, 0) +
                     (double)(held->size + IP_UDP_HEADER_BYTES) / bytes_per_ms;
    if (wait_ms * bytes_per_ms > proxy->down_buffer_bytes)
        return false;
    proxy->down_free_ms = (double)now_ms + wait_ms;
    held->due_ms += (uint64_t)wait_ms;
    return true;
}

static bool survives(struct udp_proxy *proxy, struct held_datagram *held, bool is_from_server,
                     uint64_t now_ms) {
    struct raw_datagram datagram = {held->bytes, held->size};
    return (!proxy->filter || proxy->filter(datagram, is_from_server)) && !proxy->path.is_cut &&
           erand48(proxy->random) * 100 >= proxy->path.loss_percent &&
           (!is_from_server || !proxy->down_bits_per_second ||
            pass_narrow_link(proxy, held, now_ms));
}

static void take_in(struct udp_proxy *proxy, bool is_from_server, uint64_t now_ms) {
    struct proxy_queue *queue = is_from_server ? &proxy->down : &proxy->up;
    while (queue->count - queue->taken < UDP_PROXY_DATAGRAMS) {
        struct held_datagram *held = &queue->held[queue->count % UDP_PROXY_DATAGRAMS];
        struct sockaddr_in from = {0};
        socklen_t from_size = sizeof from;
        ssize_t size =
            recvfrom(is_from_server ? proxy->far_socket : proxy->near_socket, held->bytes,
                     sizeof held->bytes, 0, (struct sockaddr *)&from, &from_size);
        if (size < 0)
            break;
        if (!is_from_server)
            proxy->client = (struct address){ip_from_v4(INADDR_LOOPBACK), ntohs(from.sin_port)};
        held->size = (size_t)size;
        held->due_ms = now_ms + proxy->path.round_trip_ms / 2;
        if (held->size > proxy->longest_datagram_bytes)
            proxy->longest_datagram_bytes = held->size;
        queue->count += survives(proxy, held, is_from_server, now_ms);
    }
}

static void pass_on(struct udp_proxy *proxy, struct proxy_queue *queue, int socket,
                    struct address to, uint64_t now_ms) {
    for (; queue->taken < queue->count; queue->taken++) {
        const struct held_datagram *held = &queue->held[queue->taken % UDP_PROXY_DATAGRAMS];
        if (held->due_ms > now_ms)
            break;
        loopback_send(socket, to, held->bytes, held->size);
        if (proxy->path.duplicate_percent == 0 ||
            erand48(proxy->random) * 100 >= proxy->path.duplicate_percent)
            continue;
        if (queue->late.size > 0)
            loopback_send(socket, to, queue->late.bytes, queue->late.size);
        queue->late = *held;
    }
}

void udp_proxy_run(struct udp_proxy *proxy, uint64_t now_ms) {
    take_in(proxy, false, now_ms);
    take_in(proxy, true, now_ms);
    pass_on(proxy, &proxy->up, proxy->far_socket, proxy->server, now_ms);
    pass_on(proxy, &proxy->down, proxy->near_socket, proxy->client, now_ms);
}
