/* Protobuf's base-128 numbers: seven bits to a byte, lowest first, with the top bit set on every
 * byte but the last. Packets, recordings and saved rooms all use them. */
#ifndef PROTO_VARINT_H
#define PROTO_VARINT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { VARINT_MAX_BYTES = 10, VARINT32_MAX_BYTES = 5, VARINT_MORE = 0x80 };

static inline size_t varint_size(uint64_t value) {
    return (size_t)(63 - __builtin_clzll(value | 1)) / 7 + 1;
}

/* `out` has room for varint_size(value) bytes. Returns their end. */
static inline uint8_t *varint_put(uint8_t *out, uint64_t value) {
    for (; value >= VARINT_MORE; value >>= 7)
        *out++ = (uint8_t)(value | VARINT_MORE);
    *out++ = (uint8_t)value;
    return out;
}

/* Moves `*next` past the number. False, with nothing changed, unless the number ends before `end`
 * and within VARINT_MAX_BYTES. */
static inline bool varint_take(const uint8_t **next, const uint8_t *end, uint64_t *value) {
    const uint8_t *at = *next;
    uint64_t bits = 0;
    for (int shift = 0; shift < 64 && at < end; shift += 7) {
        uint8_t byte = *at++;
        bits |= (uint64_t)(byte & (VARINT_MORE - 1)) << shift;
        if (byte < VARINT_MORE) {
            *next = at;
            *value = bits;
            return true;
        }
    }
    return false;
}

/* Protobuf's sint32, which keeps small negative numbers short: 0, -1, 1, -2 become 0, 1, 2, 3. */
static inline uint32_t varint_zigzag(int32_t value) {
    return (uint32_t)value << 1 ^ (value < 0 ? UINT32_MAX : 0);
}

static inline int32_t varint_unzigzag(uint32_t bits) {
    return (int32_t)(bits >> 1 ^ (bits & 1 ? UINT32_MAX : 0));
}

#endif
