/* Inputs and Snapshot, which travel on every tick, packed and unpacked in one pass. protobuf-c
 * takes two each way. These know only what such messages hold: 32-bit numbers, packed lists of
 * them, and messages of them. Whatever they decline is left to protobuf-c, which has the last word
 * on what is malformed; what they accept comes out just as it would from there. */
#ifndef PROTO_WIRE_QUICK_H
#define PROTO_WIRE_QUICK_H

#include "proto/wire.h"

static inline bool wire_is_quick(const ProtobufCMessageDescriptor *type) {
    return type == &nest__inputs__descriptor || type == &nest__snapshot__descriptor;
}

/* NULL if it declines, perhaps after taking from the arena. */
void *wire_quick_unpack(const ProtobufCMessageDescriptor *type, struct arena *arena,
                        const uint8_t *bytes, size_t size);

/* The end of what it wrote. NULL if it declines, as it does unless there is room to spare. */
uint8_t *wire_quick_pack(const ProtobufCMessage *message, uint8_t *out, const uint8_t *limit);

#endif
