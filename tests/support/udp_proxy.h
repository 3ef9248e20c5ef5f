/* A relay on loopback between one ENet client and a server. It delays and discards real datagrams
 * on simulated time. */
#ifndef TESTS_SUPPORT_UDP_PROXY_H
#define TESTS_SUPPORT_UDP_PROXY_H

#include <netinet/in.h>

#include "client-sim/fake_network.h"
#include "transport/udp.h"

enum { UDP_PROXY_DATAGRAMS = 1024 };

struct raw_datagram {
    uint8_t *bytes;
    size_t size;
};

struct udp_proxy {
    struct address address; /* where the client calls */

    /* It follows round_trip_ms, loss_percent and is_cut, and duplicate_percent, for which a
     * datagram is kept to be sent again behind some later one. */
    struct fake_path path;
    uint32_t down_bits_per_second, down_buffer_bytes; /* 0: no limit */
    size_t longest_datagram_bytes;

    /* If set, it is shown each datagram, may change it, and says whether it goes on. */
    bool (*filter)(struct raw_datagram datagram, bool is_from_server);

    /* The rest is its own. */
    int near_socket, far_socket;
    struct address server, client;
    unsigned short random[3];
    double down_free_ms; /* when the narrow link will have sent all that it holds */
    struct proxy_queue {
        size_t taken, count;
        struct held_datagram {
            uint64_t due_ms;
            size_t size;
            uint8_t bytes[UDP_DATAGRAM_MAX_BYTES];
        } held[UDP_PROXY_DATAGRAMS], late;
    } up, down;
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
