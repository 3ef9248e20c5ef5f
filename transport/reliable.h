/* The two halves of reliable delivery. The sender keeps each command until it is acknowledged, and
 * lets a large message out at the pace of the link. The receiver restores order and joins
 * fragments. Both start as all zeros. */
#ifndef TRANSPORT_RELIABLE_H
#define TRANSPORT_RELIABLE_H

#include "transport/datagram.h"
#include "transport/round_trip.h"

struct outgoing {
    struct outgoing *next;
    uint64_t first_sent_ms, sent_ms;
    uint32_t send_count, timeout_ms;
    uint16_t size, data_size;
    uint8_t bytes[]; /* a command and its data */
};

struct sender {
    struct outgoing *first, *last; /* those in flight come first */
    uint32_t backlog_bytes;        /* of data, sent or not */
    uint32_t flight_bytes, flight_count, window_growth_bytes;
    struct round_trip round_trip;
};

void sender_add(struct sender *sender, const struct enet_command *command, const uint8_t *data,
                size_t size);

/* The next command after `previous` that is to be sent now, or sent again. Start from NULL. */
const struct outgoing *sender_next_due(struct sender *sender, const struct outgoing *previous,
                                       uint64_t now_ms);

/* False if no such command is in flight. */
bool sender_acknowledge(struct sender *sender, uint8_t channel, uint16_t sequence,
                        uint32_t round_trip_ms, uint64_t now_ms);

void sender_clear(struct sender *sender);

struct incoming {
    struct incoming *next;
    uint16_t sequence;
    size_t offset, size, message_size;
    uint8_t bytes[];
};

struct receiver {
    struct incoming *waiting; /* in order */
    struct incoming *partial; /* the fragments of a message so far */
    uint32_t waiting_count;
    uint16_t sequence; /* of the last command that was taken */
    bool is_broken;    /* by fragments that do not fit together */
};

/* Takes the reader's ENET_RELIABLE or ENET_FRAGMENT. False if it is too far ahead to be kept, and
 * so must not be acknowledged. */
bool receiver_add(struct receiver *receiver, const struct datagram_reader *reader);

/* The next whole message, for the caller to free, or NULL. */
struct incoming *receiver_take(struct receiver *receiver);

void receiver_clear(struct receiver *receiver);

#endif
