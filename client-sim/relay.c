#include "client-sim/relay.h"

#include "client-sim/gap.h"
#include "transport/socket_address.h"

#include <errno.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/socket.h>
#include <unistd.h>

enum side { SIDE_CLIENT, SIDE_SERVER };
enum { DATAGRAM_MAX_BYTES = 4096, READS_MAX = 4096, RECEIVE_BUFFER_BYTES = 1 << 20 };

struct datagram {
    TAILQ_ENTRY(datagram) link;
    uint64_t due_us;
    enum side to;
    size_t size;
    uint8_t bytes[];
};

struct relay {
    struct impairment impairment;
    uint64_t seed;
    unsigned short random_state[3];
    int sockets[RELAY_DESCRIPTORS]; /* by the side that each faces */
    struct address address;
    bool knows_client;
    TAILQ_HEAD(datagram_queue, datagram) queue; /* soonest first */
    size_t queued;
};

static bool open_sockets(struct relay *relay, struct address server) {
    struct address far = {0};
    if (ip_is_v4(server.host))
        far.host = ip_from_v4(INADDR_ANY);
    relay->address = (struct address){.host = ip_from_v4(INADDR_LOOPBACK)};
    for (size_t side = 0; side < RELAY_DESCRIPTORS; side++) {
        int bytes = RECEIVE_BUFFER_BYTES;
        relay->sockets[side] =
            socket_bind(SOCK_DGRAM, side == SIDE_CLIENT ? &relay->address : &far);
        if (relay->sockets[side] < 0)
            return false;
        setsockopt(relay->sockets[side], SOL_SOCKET, SO_RCVBUF, &bytes, sizeof bytes);
    }
    union socket_address remote;
    socklen_t size = address_to_socket(server, address_family(server), &remote);
    return connect(relay->sockets[SIDE_SERVER], &remote.any, size) == 0;
}

struct relay *relay_create(struct address server, struct impairment impairment, uint64_t seed) {
    struct relay *relay = malloc(sizeof *relay);
    if (!relay)
        return NULL;
    /* Spread out, as erand48 gives like numbers for like seeds. */
    seed = (seed + 1) * UINT64_C(0x9e3779b97f4a7c15);
    *relay = (struct relay){
        .impairment = impairment,
        .seed = seed,
        .random_state = {(uint16_t)(seed >> 16), (uint16_t)(seed >> 32), (uint16_t)(seed >> 48)},
        .sockets = {-1, -1},
    };
    TAILQ_INIT(&relay->queue);
    if (open_sockets(relay, server))
        return relay;
    int cause = errno;
    relay_destroy(relay);
    errno = cause;
    return NULL;
}

void relay_destroy(struct relay *relay) {
    if (!relay)
        return;
    for (struct datagram *next, *datagram = TAILQ_FIRST(&relay->queue); datagram; datagram = next) {
        next = TAILQ_NEXT(datagram, link);
        free(datagram);
    }
    for (size_t side = 0; side < RELAY_DESCRIPTORS; side++)
        if (relay->sockets[side] >= 0)
            close(relay->sockets[side]);
    free(relay);
}

struct address relay_address(const struct relay *relay) {
    return relay->address;
}

static uint64_t roll_delay_us(struct relay *relay) {
    double jitter_share = 2 * erand48(relay->random_state) - 1;
    double ms = relay->impairment.round_trip_ms / 2 + jitter_share * relay->impairment.jitter_ms;
    return ms > 0 ? (uint64_t)(ms * 1000) : 0;
}

/* Searches from the back, where all but the jitter's worth belong. */
static void enqueue(struct relay *relay, struct datagram *datagram) {
    struct datagram *before = TAILQ_LAST(&relay->queue, datagram_queue);
    while (before && before->due_us > datagram->due_us)
        before = TAILQ_PREV(before, datagram_queue, link);
    if (before)
        TAILQ_INSERT_AFTER(&relay->queue, before, datagram, link);
    else
        TAILQ_INSERT_HEAD(&relay->queue, datagram, link);
    relay->queued++;
}

static bool is_lost(struct relay *relay, uint64_t now_us) {
    uint32_t period_ms = (uint32_t)(relay->impairment.gap_period_seconds * 1000);
    return erand48(relay->random_state) * 100 < relay->impairment.loss_percent ||
           is_in_gap(relay->seed, period_ms, now_us / 1000);
}

static void read_side(struct relay *relay, enum side side, uint64_t now_us) {
    for (int i = 0; i < READS_MAX; i++) {
        uint8_t bytes[DATAGRAM_MAX_BYTES];
        struct sockaddr_in from;
        socklen_t from_size = sizeof from;
        ssize_t size = recvfrom(relay->sockets[side], bytes, sizeof bytes, 0,
                                (struct sockaddr *)&from, &from_size);
        if (size < 0)
            return;
        if (side == SIDE_CLIENT && !relay->knows_client)
            relay->knows_client =
                connect(relay->sockets[side], (struct sockaddr *)&from, from_size) == 0;
        if (is_lost(relay, now_us))
            continue;

        struct datagram *datagram =
            relay->queued < RELAY_QUEUE_MAX ? malloc(sizeof *datagram + (size_t)size) : NULL;
        if (!datagram)
            continue;
        datagram->due_us = now_us + roll_delay_us(relay);
        datagram->to = side == SIDE_CLIENT ? SIDE_SERVER : SIDE_CLIENT;
        datagram->size = (size_t)size;
        memcpy(datagram->bytes, bytes, datagram->size);
        enqueue(relay, datagram);
    }
}

void relay_pump(struct relay *relay, uint64_t now_us) {
    read_side(relay, SIDE_CLIENT, now_us);
    read_side(relay, SIDE_SERVER, now_us);
    struct datagram *datagram = TAILQ_FIRST(&relay->queue);
    while (datagram && datagram->due_us <= now_us) {
        struct datagram *next = TAILQ_NEXT(datagram, link);
        /* A send that fails is one more loss. */
        send(relay->sockets[datagram->to], datagram->bytes, datagram->size, 0);
        TAILQ_REMOVE(&relay->queue, datagram, link);
        relay->queued--;
        free(datagram);
        datagram = next;
    }
}

void relay_watch(const struct relay *relay, struct pollfd descriptors[RELAY_DESCRIPTORS]) {
    for (size_t side = 0; side < RELAY_DESCRIPTORS; side++)
        descriptors[side] = (struct pollfd){.fd = relay->sockets[side], .events = POLLIN};
}

uint64_t relay_due_us(const struct relay *relay) {
    return TAILQ_EMPTY(&relay->queue) ? UINT64_MAX : TAILQ_FIRST(&relay->queue)->due_us;
}
