/* Packets after a handshake. The layout is described at `message Sealed` in nest.proto. */
#ifndef PROTO_SEAL_H
#define PROTO_SEAL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "proto/channel.h"

/* The most that sealing adds to a message. */
enum { SEAL_OVERHEAD_BYTES = 16 + 9 + 4 };

enum { SEAL_KEY_BYTES = 32, SEAL_WINDOW = 64 };

/* One end's keys and counters. A handshake fills it in; wipe it with sodium_memzero when done. */
struct seal {
    uint8_t send_key[SEAL_KEY_BYTES], receive_key[SEAL_KEY_BYTES];
    struct {
        uint64_t next_to_send;
        uint64_t next_expected; /* one more than the highest accepted */
        uint64_t seen;          /* bit i: next_expected - 1 - i has been accepted */
    } channels[CHANNEL_COUNT];
};

/* Writes a packed Sealed to `out`, which has room for size + SEAL_OVERHEAD_BYTES and does not
 * overlap `message`. Returns its size. */
size_t seal_wrap(struct seal *seal, enum channel channel, const uint8_t *message, size_t size,
                 uint8_t *out);

enum seal_verdict { SEAL_GENUINE, SEAL_FORGED, SEAL_REPLAYED };

/* Writes the message inside a packed Sealed to `out`, which has room for `size` bytes and does not
 * overlap `packet`. A packet that is not genuine changes nothing in `seal`. */
enum seal_verdict seal_unwrap(struct seal *seal, enum channel channel, const uint8_t *packet,
                              size_t size, uint8_t *out, size_t *out_size);

#endif
