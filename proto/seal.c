/* Every packet passes through here, so the two fields of Sealed are written and read by hand:
 * protobuf-c would cost a copy each way, and an allocation. */
#include "proto/seal.h"

#include <assert.h>
#include <sodium.h>

#include "proto/varint.h"

enum { TAG_BYTES = crypto_aead_chacha20poly1305_ietf_ABYTES };

/* The rest of a nonce is the channel. */
enum { COUNTER_BITS = 56 };

/* SEAL_OVERHEAD_BYTES allows three bytes for the length of the box. */
enum { BOX_SIZE_BITS = 21 };

/* Protobuf's wire types, and the keys that begin our two fields. */
enum { VARINT = 0, FIXED_64 = 1, DELIMITED = 2, FIXED_32 = 5 };
enum { COUNTER_KEY = 1 << 3 | VARINT, BOX_KEY = 2 << 3 | DELIMITED };

struct nonce {
    uint8_t bytes[crypto_aead_chacha20poly1305_ietf_NPUBBYTES];
};

/* As Noise has it: four zero bytes, then the number, lowest byte first. */
static struct nonce nonce_for(enum channel channel, uint64_t counter) {
    uint64_t number = (uint64_t)channel << COUNTER_BITS | counter;
    struct nonce nonce = {{0}};
    for (int i = 0; i < 8; i++)
        nonce.bytes[4 + i] = (uint8_t)(number >> 8 * i);
    return nonce;
}

static uint8_t *put_field(uint8_t *out, uint8_t key, uint64_t varint) {
    *out++ = key;
    return varint_put(out, varint);
}

size_t seal_wrap(struct seal *seal, enum channel channel, const uint8_t *message, size_t size,
                 uint8_t *out) {
    uint64_t counter = seal->channels[channel].next_to_send++;
    size_t box_size = size + TAG_BYTES;
    assert(counter >> COUNTER_BITS == 0 && box_size >> BOX_SIZE_BITS == 0);

    uint8_t *box = counter == 0 ? out : put_field(out, COUNTER_KEY, counter);
    box = put_field(box, BOX_KEY, box_size);
    struct nonce nonce = nonce_for(channel, counter);
    crypto_aead_chacha20poly1305_ietf_encrypt(box, NULL, message, size, NULL, 0, NULL, nonce.bytes,
                                              seal->send_key);
    return (size_t)(box - out) + box_size;
}

struct span {
    const uint8_t *bytes;
    size_t size;
};

/* Fields may come in any order, a counter of 0 may be left out, and unknown ones are skipped. */
static bool read_sealed(const uint8_t *next, const uint8_t *end, uint64_t *counter,
                        struct span *box) {
    while (next < end) {
        uint64_t key;
        uint64_t value;
        if (!varint_take(&next, end, &key))
            return false;
        uint64_t type = key & 7;
        if (type == FIXED_64 || type == FIXED_32)
            value = type == FIXED_64 ? 8 : 4;
        else if ((type != VARINT && type != DELIMITED) || !varint_take(&next, end, &value))
            return false;

        if (key == COUNTER_KEY)
            *counter = value;
        if (type == VARINT)
            continue;
        if (value > (size_t)(end - next))
            return false;
        if (key == BOX_KEY)
            *box = (struct span){next, value};
        next += value;
    }
    return true;
}

/* False, with nothing changed, if the counter is not one that the channel takes now. */
static bool accept_counter(struct seal *seal, enum channel channel, uint64_t counter) {
    uint64_t *next_expected = &seal->channels[channel].next_expected;
    uint64_t *seen = &seal->channels[channel].seen;
    if (channel == CHANNEL_RELIABLE && counter != *next_expected)
        return false;

    if (counter >= *next_expected) {
        uint64_t advance = counter + 1 - *next_expected;
        *seen = (advance < SEAL_WINDOW ? *seen << advance : 0) | 1;
        *next_expected = counter + 1;
        return true;
    }
    uint64_t age = *next_expected - 1 - counter;
    if (age >= SEAL_WINDOW || (*seen >> age & 1))
        return false;
    *seen |= UINT64_C(1) << age;
    return true;
}

enum seal_verdict seal_unwrap(struct seal *seal, enum channel channel, const uint8_t *packet,
                              size_t size, uint8_t *out, size_t *out_size) {
    uint64_t counter = 0;
    struct span box = {NULL, 0};
    /* A larger counter would reach into another channel's nonces. */
    if (size == 0 || !read_sealed(packet, packet + size, &counter, &box) ||
        counter >> COUNTER_BITS != 0 || box.size < TAG_BYTES)
        return SEAL_FORGED;

    struct nonce nonce = nonce_for(channel, counter);
    if (crypto_aead_chacha20poly1305_ietf_decrypt(out, NULL, NULL, box.bytes, box.size, NULL, 0,
                                                  nonce.bytes, seal->receive_key) != 0)
        return SEAL_FORGED;
    if (!accept_counter(seal, channel, counter))
        return SEAL_REPLAYED;
    *out_size = box.size - TAG_BYTES;
    return SEAL_GENUINE;
}
