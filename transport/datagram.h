/* ENet 1.3's wire format. A datagram is a header and then commands; numbers are big-endian.
 *
 *     header    has time:1  compressed:1  session:2  the receiver's slot:12  [time:16]
 *     command   wants ack:1  unsequenced:1  0:2  kind:4   channel:8  sequence:16  fields  [data]
 *
 * A command that wants an ack is numbered within its channel, and is resent until an ack echoes
 * that number and the datagram's time. */
#ifndef TRANSPORT_DATAGRAM_H
#define TRANSPORT_DATAGRAM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "transport/sockets.h"

enum {
    HEADER_HAS_TIME = 1 << 15,
    HEADER_IS_COMPRESSED = 1 << 14,
    HEADER_SESSION_SHIFT = 12,
    HEADER_BYTES = 2,
    TIMED_HEADER_BYTES = 4,
    SESSION_MASK = 3,
    NO_SLOT = 0xfff,        /* in a connection request */
    CONTROL_CHANNEL = 0xff, /* for commands that carry no message; it has no order */
};

enum enet_kind {
    ENET_ACK = 1,
    ENET_CONNECT,
    ENET_VERIFY_CONNECT,
    ENET_DISCONNECT,
    ENET_PING,
    ENET_RELIABLE,
    ENET_UNRELIABLE,
    ENET_FRAGMENT,
    ENET_UNSEQUENCED,
    ENET_BANDWIDTH_LIMIT,
    ENET_THROTTLE,
    ENET_UNRELIABLE_FRAGMENT,

    ENET_KIND_MASK = 0x0f,
    ENET_IS_UNSEQUENCED = 0x40,
    ENET_WANTS_ACK = 0x80,
};

#pragma pack(push, 1)
struct enet_throttle {
    uint32_t interval_ms, acceleration, deceleration;
};

/* As it is on the wire. Only the fields of its own kind are there to be read. */
struct enet_command {
    uint8_t kind, channel;
    uint16_t sequence;
    union {
        struct {
            uint16_t sequence, time;
        } ack;
        struct {
            uint16_t slot;                    /* the sender's */
            uint8_t down_session, up_session; /* from the server, and to it */
            uint32_t mtu_bytes, window_bytes, channel_count, bandwidths[2];
            struct enet_throttle throttle;
            uint32_t id;
            uint32_t data; /* not in ENET_VERIFY_CONNECT */
        } connect;
        uint32_t disconnect_reason;
        uint16_t reliable_size;
        struct {
            uint16_t sequence, size; /* counted since the channel's last reliable command */
        } unreliable;
        struct {
            uint16_t first_sequence, size;
            uint32_t count, index, message_size, offset;
        } fragment;
        struct enet_throttle throttle;
    };
};
#pragma pack(pop)

static inline enum enet_kind enet_command_kind(const struct enet_command *command) {
    return command->kind & ENET_KIND_MASK;
}

/* Of the command without its data; 0 for an unknown kind. */
static inline size_t enet_command_bytes(enum enet_kind kind) {
    static const uint8_t sizes[ENET_KIND_MASK + 1] = {
        [ENET_ACK] = 8,
        [ENET_CONNECT] = 48,
        [ENET_VERIFY_CONNECT] = 44,
        [ENET_DISCONNECT] = 8,
        [ENET_PING] = 4,
        [ENET_RELIABLE] = 6,
        [ENET_UNRELIABLE] = 8,
        [ENET_FRAGMENT] = 24,
        [ENET_UNSEQUENCED] = 8,
        [ENET_THROTTLE] = 16,
        [ENET_BANDWIDTH_LIMIT] = 12,
        [ENET_UNRELIABLE_FRAGMENT] = 24,
    };
    return sizes[kind & ENET_KIND_MASK];
}

struct datagram_reader {
    const uint8_t *next, *end;
    uint16_t slot, time;
    uint8_t session;
    bool has_time;

    /* The command that it is at. */
    const struct enet_command *command;
    const uint8_t *data;
    size_t data_size;
};

/* Reads the header and the first command. False if this is no datagram of ENet's. */
bool datagram_read(struct datagram_reader *reader, const uint8_t *bytes, size_t size);

/* False at the end, and at a command that is unknown or cut short. */
bool datagram_read_next(struct datagram_reader *reader);

#endif
