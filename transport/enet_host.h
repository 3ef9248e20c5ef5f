/* Inside the ENet transport. transport_enet.c has the calls that an owner makes, and
 * transport_enet_receive.c has all that is set off by datagrams and by time. */
#ifndef TRANSPORT_ENET_HOST_H
#define TRANSPORT_ENET_HOST_H

#include <enet/enet.h>

#include "transport/fast_path.h"
#include "transport/link_table.h"

/* Our side of one ENet peer. There are more slots than links, and a link is not tied to one, as a
 * slot is also busy while a call is half open and while a closed link drains. */
struct slot {
    ENetListNode closing; /* first, so that the node is the slot; `next` is NULL when not listed */
    ENetPeer *peer;
    struct express_link express;
    uint64_t heard_ms, close_by_ms;
    uint32_t link;
    bool has_link;
};

struct host {
    struct transport transport; /* first, so that the transport is the host */
    ENetHost *enet;
    struct slot *slots;
    struct link_table links;
    struct express express;
    ENetList closing; /* earliest deadline first */
    uint64_t now_ms, sweep_ms;
    size_t incoming_max_bytes;
    bool is_server;
};

/* ENet would read the wall clock, which can jump. Call this before anything that may send. */
static inline void host_set_time(struct host *host, uint64_t now_ms) {
    host->now_ms = now_ms;
    enet_time_set((enet_uint32)now_ms);
}

/* Moves ENet's 32-bit totals into the transport's. */
void host_collect_stats(struct host *host);

/* Has the slot's peer say goodbye once its queue is delivered, or by the deadline. */
void host_close_slot(struct host *host, struct slot *slot, uint32_t reason);

/* ENet's intercept hook. It finds the host in the unused compressor's context. */
int ENET_CALLBACK host_screen_datagram(ENetHost *enet, ENetEvent *event);

void host_receive(struct transport *transport, uint64_t now_ms);

#endif
