/* The socket layer of both ends: one UDP port for IPv4 and IPv6. udp.c reads and writes in
 * batches, and udp_portable.c stands in for it in the SDKs. */
#ifndef TRANSPORT_UDP_H
#define TRANSPORT_UDP_H

#include "transport/transport.h"

enum { UDP_BATCH = 64, UDP_DATAGRAM_MAX_BYTES = 1500 };

struct udp_path {
    struct address remote;
    struct ip local; /* that it called, which our replies must come from; zeros for any */
    uint32_t scope;  /* the interface of a link-local address */
};

struct udp_datagram {
    struct udp_path path;
    const uint8_t *bytes;
    size_t size;
};

struct udp {
    int descriptor;
    struct address address; /* as bound */
    struct transport_stats *stats;
    uint32_t buffer_bytes;

    /* Waiting to be sent. */
    size_t count, used;
    struct udp_datagram datagrams[UDP_BATCH];
    uint8_t bytes[UDP_BATCH * 256];
};

/* See socket_bind. A server's socket learns the local end of each path. False with errno set. */
bool udp_open(struct udp *udp, struct address address, bool is_server, uint32_t buffer_bytes,
              struct transport_stats *stats);
void udp_close(struct udp *udp);

/* What the kernel granted, comparable with what was asked; net.core.rmem_max caps it. */
uint32_t udp_receive_buffer_bytes(const struct udp *udp);

/* Reads one batch and hands over each datagram; one that is too long comes as empty. True if more
 * may be waiting. */
bool udp_receive(struct udp *udp, void (*take)(void *owner, const struct udp_datagram *datagram),
                 void *owner);

/* Room for UDP_DATAGRAM_MAX_BYTES. Write a datagram anywhere in it, and pass that to udp_send. */
uint8_t *udp_reserve(struct udp *udp);
void udp_send(struct udp *udp, const struct udp_path *path, const uint8_t *bytes, size_t size);

/* A datagram that cannot be sent is lost, and those behind it go on. */
void udp_flush(struct udp *udp);

#endif
