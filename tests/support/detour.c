#include "tests/support/detour.h"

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

struct detour *detour_create(struct address server, uint16_t seed) {
    struct detour *detour = calloc(1, sizeof *detour);
    ck_assert_ptr_nonnull(detour);
    detour->server = server;
    detour->random[2] = seed;
    detour->near_socket = loopback_socket(&detour->address);
    detour->far_socket = loopback_socket(&(struct address){0});
    return detour;
}

void detour_destroy(struct detour *detour) {
    if (!detour)
        return;
    close(detour->near_socket);
    close(detour->far_socket);
    free(detour);
}

void detour_change_port(struct detour *detour) {
    int old = detour->far_socket;
    detour->far_socket = loopback_socket(&(struct address){0});
    close(old);
}

static bool survives(struct detour *detour, struct held_datagram *held) {
    struct raw_datagram datagram = {held->bytes, held->size};
    return (!detour->lets_by || detour->lets_by(datagram, held->is_from_server)) &&
           !detour->path.is_cut && erand48(detour->random) * 100 >= detour->path.loss_percent;
}

static void take_in(struct detour *detour, bool is_from_server, uint64_t now_ms) {
    while (detour->count - detour->taken < DETOUR_DATAGRAMS) {
        struct held_datagram *held = &detour->held[detour->count % DETOUR_DATAGRAMS];
        struct sockaddr_in from = {0};
        socklen_t from_size = sizeof from;
        ssize_t size =
            recvfrom(is_from_server ? detour->far_socket : detour->near_socket, held->bytes,
                     sizeof held->bytes, 0, (struct sockaddr *)&from, &from_size);
        if (size < 0)
            break;
        if (!is_from_server)
            detour->client = (struct address){INADDR_LOOPBACK, ntohs(from.sin_port)};
        held->is_from_server = is_from_server;
        held->size = (size_t)size;
        held->due_ms = now_ms + detour->path.round_trip_ms / 2;
        if (held->size > detour->longest_datagram_bytes)
            detour->longest_datagram_bytes = held->size;
        detour->count += survives(detour, held);
    }
}

void detour_run(struct detour *detour, uint64_t now_ms) {
    take_in(detour, false, now_ms);
    take_in(detour, true, now_ms);
    for (; detour->taken < detour->count; detour->taken++) {
        const struct held_datagram *held = &detour->held[detour->taken % DETOUR_DATAGRAMS];
        if (held->due_ms > now_ms)
            break;
        if (held->is_from_server)
            loopback_send(detour->near_socket, detour->client, held->bytes, held->size);
        else
            loopback_send(detour->far_socket, detour->server, held->bytes, held->size);
    }
}
