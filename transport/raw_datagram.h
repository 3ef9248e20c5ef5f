/* Looks into an ENet datagram before ENet does, for the few things that it would not tell us. */
#ifndef TRANSPORT_RAW_DATAGRAM_H
#define TRANSPORT_RAW_DATAGRAM_H

#include <enet/enet.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct raw_datagram {
    uint8_t *bytes;
    size_t size;
};

enum { RAW_DATAGRAM_NO_PEER = ENET_PROTOCOL_MAXIMUM_PEER_ID };

/* The receiver's slot that the datagram names, unchecked. A connection request has none. */
static inline uint32_t raw_datagram_slot(struct raw_datagram datagram) {
    if (datagram.size < 2)
        return RAW_DATAGRAM_NO_PEER;
    return (uint32_t)(datagram.bytes[0] << 8 | datagram.bytes[1]) & ENET_PROTOCOL_MAXIMUM_PEER_ID;
}

/* The connect command of a datagram that names no slot, in network order; NULL if it has none. */
ENetProtocolConnect *raw_datagram_connect_request(struct raw_datagram datagram);

/* Whether it accepts the connection request that was made with this id. */
bool raw_datagram_answers(struct raw_datagram datagram, enet_uint32 connect_id);

/* The size of the longest message that the datagram carries a fragment of, or 0. */
size_t raw_datagram_fragmented_bytes(struct raw_datagram datagram);

/* Rewrites each acknowledgement of something sent before `since`, by ENet's clock, so that it
 * leaves the peer's round-trip time as it is. */
void raw_datagram_restamp_acks(struct raw_datagram datagram, enet_uint32 since,
                               const ENetPeer *peer);

#endif
