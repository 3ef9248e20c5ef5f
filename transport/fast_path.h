/* A fast path past ENet for the commonest datagram: one unreliable message and nothing else. ENet
 * would spend three allocations on it each way, and a system call to send it. The bytes on the wire
 * and the peer's sequence numbers are just as ENet would have them, so the other end cannot tell,
 * and anything out of the ordinary is left to ENet. fast_path_test.c holds it to that, against
 * whichever ENet is installed. */
#ifndef TRANSPORT_FAST_PATH_H
#define TRANSPORT_FAST_PATH_H

#include "proto/wire.h"
#include "transport/raw_datagram.h"
#include "transport/transport.h"

struct fast_datagram;

/* Kept for each peer by the caller, and all zeros to begin with. */
struct fast_link {
    struct fast_datagram *waiting; /* for fast_path_flush */
    size_t backlog_bytes;          /* sent reliably and not yet acknowledged */
};

struct fast_path {
    struct arena inbox, outbox;
    struct fast_datagram *first, **end; /* in the outbox, oldest first */
    uint32_t ping_ms;
};

/* False when out of memory. A peer that has acknowledged nothing for `ping_ms` is pinged along with
 * its next message, which saves ENet's own ping a datagram. */
bool fast_path_init(struct fast_path *fast_path, uint32_t link_count, uint32_t ping_ms);
void fast_path_free(struct fast_path *fast_path);

/* Holds an unreliable message for fast_path_flush, and gives ENet a reliable one at once. False if
 * the peer takes no messages. */
bool fast_path_send(struct fast_path *fast_path, ENetPeer *peer, struct fast_link *link,
                    enum channel channel, const uint8_t *bytes, size_t size);

/* Leaves the waiting message, if there is one, to ENet. Call it before a peer is closed. */
void fast_path_release(struct fast_link *link);

/* Sends each message whose peer has nothing else to say. The rest are left to ENet, to share a
 * datagram. Call it before ENet is flushed or serviced. */
void fast_path_flush(struct fast_path *fast_path, ENetHost *enet);

/* From ENet's intercept hook, for a datagram from that peer's address. True if it has taken the
 * datagram; the event's message then lasts until the inbox is emptied. */
bool fast_path_receive(struct fast_path *fast_path, ENetPeer *peer, struct raw_datagram datagram,
                       struct transport_event *event);

#endif
