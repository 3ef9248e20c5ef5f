/* One end of an ENet connection: its sequence numbers, and what it has to say. Whatever is due at a
 * flush shares a datagram, so acks and pings seldom cost one of their own. */
#ifndef TRANSPORT_PEER_H
#define TRANSPORT_PEER_H

#include "proto/wire.h"
#include "transport/reliable.h"
#include "transport/udp.h"

enum { PEER_ACKS_MAX = 10 };

struct peer {
    struct udp_path path;
    uint16_t header; /* the other end's slot and session */
    uint16_t mtu_bytes, control_sequence;
    uint8_t ack_count;
    bool wants_ping;

    /* By channel: the reliable sequence number, and below it the unreliable one. */
    uint32_t sent[CHANNEL_COUNT], received[CHANNEL_COUNT];

    uint64_t probed_ms; /* when the round trip was last measured, or a ping sent */
    struct unreliable *first_unreliable, *last_unreliable;
    struct sender sender;
    struct receiver receiver;
    struct {
        uint8_t channel;
        uint16_t sequence, time; /* as they came */
    } acks[PEER_ACKS_MAX];
};

/* Frees what it holds, and leaves it all zeros. */
void peer_clear(struct peer *peer);

/* Above this, stock ENet would cut a message up and send the pieces reliably. */
static inline size_t peer_unreliable_max_bytes(const struct peer *peer) {
    return peer->mtu_bytes - TIMED_HEADER_BYTES - enet_command_bytes(ENET_FRAGMENT);
}

/* ---- Queueing */

/* Numbers the command, and resends it until it is acknowledged. */
void peer_send_control(struct peer *peer, struct enet_command command);
void peer_send_reliable(struct peer *peer, const uint8_t *bytes, size_t size);

/* The message waits in `outbox` until the peer is flushed. False if that must come first. */
bool peer_send_unreliable(struct peer *peer, struct arena *outbox, enum channel channel,
                          const uint8_t *bytes, size_t size);

/* Writes all that is due. A peer that is sending anyway is pinged every `ping_ms`. */
void peer_flush(struct peer *peer, struct udp *udp, uint32_t ping_ms, uint64_t now_ms);

/* Writes a datagram with just this command, which is not resent. */
void peer_write_alone(const struct peer *peer, struct udp *udp, const struct enet_command *command,
                      uint16_t time);

/* ---- The reader's command, as it arrives */

/* True if no more acks can be queued before a flush. */
bool peer_queue_ack(struct peer *peer, const struct datagram_reader *reader);
void peer_read_ack(struct peer *peer, const struct enet_command *ack, uint64_t now_ms);

/* Whether a message that is not kept in order is newer than the last on its channel. */
bool peer_is_fresh(struct peer *peer, const struct enet_command *command);

#endif
