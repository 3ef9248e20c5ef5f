/* Stands in for the web port: answers each WebSocket handshake, and gives the server's transport a
 * socket of its own, to which it passes the bytes as a proxy would. */
#ifndef TESTS_TRANSPORT_TCP_PROXY_H
#define TESTS_TRANSPORT_TCP_PROXY_H

#include "transport/transport.h"

enum { TCP_PROXY_CALLS_MAX = 16 };

struct tcp_proxy {
    struct transport *server;
    int listener;
    bool is_cut; /* nothing passes, and nothing is lost */
    unsigned count;
    struct proxied_call {
        int client, server; /* the second is -1 until the handshake */
        struct address address;
    } calls[TCP_PROXY_CALLS_MAX];
};

/* `endpoint` gets where to call it. */
struct tcp_proxy *tcp_proxy_create(struct transport *server, struct endpoint *endpoint);
void tcp_proxy_destroy(struct tcp_proxy *proxy);
void tcp_proxy_run(struct tcp_proxy *proxy);

#endif
