/* A server and a client on any transport, stepped on simulated time. ENet's datagrams and the
 * WebSockets' bytes really cross loopback, by way of a proxy. */
#ifndef TESTS_TRANSPORT_PAIR_H
#define TESTS_TRANSPORT_PAIR_H

#include <netinet/in.h>

#include "tests/support/udp_proxy.h"
#include "tests/transport/tcp_proxy.h"
#include "transport/transport.h"

enum { PAIR_FAKE, PAIR_ENET, PAIR_WEBSOCKET, PAIR_KINDS };
enum { PAIR_DATAGRAM_KINDS = PAIR_WEBSOCKET }; /* the others' path can only be cut */
enum { PAIR_LINKS = 4, PAIR_STEP_MS = 10, PAIR_NUMBERS_MAX = 4096 };

/* A transport and what it has reported. A message's number is its first four bytes. */
struct side {
    struct transport *transport;
    uint32_t link; /* the last one opened */
    unsigned opened, closed;
    uint32_t reason;
    size_t last_size;
    unsigned received[CHANNEL_COUNT];
    uint32_t numbers[CHANNEL_COUNT][PAIR_NUMBERS_MAX];
};

struct pair {
    struct side server, client;
    struct endpoint endpoint; /* where the client connects */
    uint64_t now_ms;
    struct fake_network *network;
    struct udp_proxy *proxy;
    struct tcp_proxy *tcp_proxy;
};

/* There is one pair, which lasts until the test's process ends. */
struct pair *pair_create(int kind);
struct pair *pair_create_connected(int kind);

void pair_set_path(struct pair *pair, struct fake_path path);
void pair_connect(struct pair *pair);
void pair_run(struct pair *pair, unsigned duration_ms);

/* Lets the proxy pass on what is due, and runs neither side. */
void pair_forward(struct pair *pair);

/* Lasts until the next call. side_note_message checks that one has come through unchanged. */
const uint8_t *numbered_message(uint32_t number, size_t size);
void side_note_message(struct side *side, enum channel channel, const uint8_t *bytes, size_t size);

bool side_send(struct side *side, enum channel channel, uint32_t number, size_t size);
struct link_info side_describe(const struct side *side);

#endif
