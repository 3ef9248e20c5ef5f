/* A relay on loopback between one ENet client and a server. It delays and discards real datagrams
 * on simulated time. */
#ifndef TESTS_SUPPORT_UDP_PROXY_H
#define TESTS_SUPPORT_UDP_PROXY_H

#include "tests/support/fake_network.h"
#include "transport/raw_datagram.h"

enum { UDP_PROXY_DATAGRAMS = 1024 };

struct udp_proxy {
    struct address address; /* where the client calls */
    struct fake_path path;  /* it follows round_trip_ms, loss_percent and is_cut */
    size_t longest_datagram_bytes;

    /* If set, it is shown each datagram, may change it, and says whether it goes on. */
    bool (*filter)(struct raw_datagram datagram, bool is_from_server);

    /* The rest is its own. */
    int near_socket, far_socket;
    struct address server, client;
    unsigned short random[3];
    size_t taken, count;
    struct held_datagram {
        uint64_t due_ms;
        bool is_from_server;
        size_t size;
        uint8_t bytes[ENET_PROTOCOL_MAXIMUM_MTU];
    } held[UDP_PROXY_DATAGRAMS];
};

struct udp_proxy *udp_proxy_create(struct address server, uint16_t seed);
void udp_proxy_destroy(struct udp_proxy *proxy);

/* Takes in what has come, and passes on what is due. */
void udp_proxy_run(struct udp_proxy *proxy, uint64_t now_ms);

/* From now on the server sees the client at another port, as when a NAT forgets. */
void udp_proxy_change_port(struct udp_proxy *proxy);

/* A bound, non-blocking UDP socket on loopback. */
int loopback_socket(struct address *address);
void loopback_send(int descriptor, struct address to, const void *bytes, size_t size);

#endif
