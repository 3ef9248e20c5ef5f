/* The quick codec against protobuf-c, which is the judge. */
#include <stdalign.h>
#include <string.h>

#include "proto/wire_quick.h"
#include "tests/proto/property.h"

enum { LIST_MAX = 100, BYTES_MAX = 4096, ROUNDS = 3000 };

static uint32_t any_number(struct rng *rng) {
    uint32_t bits = rng_below(rng, 40);
    return bits > 32 ? 0 : (uint32_t)(rng_next(rng) >> 31 >> (33 - bits));
}

static void fill_numbers(struct rng *rng, ProtobufCMessage *message) {
    for (unsigned i = 0; i < message->descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[i];
        if (field->label != PROTOBUF_C_LABEL_REPEATED && field->type != PROTOBUF_C_TYPE_MESSAGE)
            *(uint32_t *)((char *)message + field->offset) =
                any_number(rng) >> (field->type == PROTOBUF_C_TYPE_ENUM);
    }
}

static ProtobufCMessage *any_inputs(struct rng *rng) {
    static Nest__Inputs packet;
    static Nest__Input inputs[INPUTS_PER_PACKET_MAX], *input_list[INPUTS_PER_PACKET_MAX];
    static Nest__Action actions[INPUTS_PER_PACKET_MAX], *action_list[INPUTS_PER_PACKET_MAX];
    nest__inputs__init(&packet);
    for (int i = 0; i < INPUTS_PER_PACKET_MAX; i++) {
        nest__input__init(input_list[i] = &inputs[i]);
        nest__action__init(action_list[i] = &actions[i]);
        if (rng_below(rng, 8))
            fill_numbers(rng, &inputs[i].base);
        fill_numbers(rng, &actions[i].base);
    }
    packet.inputs = input_list;
    packet.actions = action_list;
    packet.n_inputs = rng_below(rng, INPUTS_PER_PACKET_MAX + 1);
    packet.n_actions = rng_below(rng, INPUTS_PER_PACKET_MAX + 1);
    fill_numbers(rng, &packet.base);
    packet.resting = rng_below(rng, 2);
    return &packet.base;
}

static ProtobufCMessage *any_snapshot(struct rng *rng) {
    static Nest__Snapshot snapshot;
    static Nest__Self self;
    static uint32_t numbers[LIST_MAX];
    nest__snapshot__init(&snapshot);
    nest__self__init(&self);
    for (int i = 0; i < LIST_MAX; i++)
        numbers[i] = any_number(rng);
    snapshot.slots = snapshot.changes = numbers;
    snapshot.values = (int32_t *)numbers;
    snapshot.n_slots = rng_below(rng, 4);
    snapshot.n_changes = rng_below(rng, LIST_MAX / 2);
    snapshot.n_values = rng_below(rng, LIST_MAX);
    snapshot.self = rng_below(rng, 8) ? &self : NULL;
    fill_numbers(rng, &self.base);
    fill_numbers(rng, &snapshot.base);
    return &snapshot.base;
}

static bool pack_alike(const ProtobufCMessage *a, const ProtobufCMessage *b) {
    static uint8_t first[BYTES_MAX], second[BYTES_MAX];
    size_t size = protobuf_c_message_pack(a, first);
    return size == protobuf_c_message_pack(b, second) && memcmp(first, second, size) == 0;
}

static void *quick_unpack(const ProtobufCMessage *like, const uint8_t *bytes, size_t size) {
    static alignas(max_align_t) uint8_t memory[8 * BYTES_MAX];
    return wire_quick_unpack(like->descriptor, &(struct arena){memory, sizeof memory, 0}, bytes,
                             size);
}

TEST_EACH(it_packs_the_same_bytes_and_reads_them_back, 2) {
    struct rng rng = {1};
    for (int round = 0; round < ROUNDS; round++) {
        const ProtobufCMessage *message = row ? any_snapshot(&rng) : any_inputs(&rng);
        uint8_t wanted[BYTES_MAX], got[BYTES_MAX];
        size_t size = protobuf_c_message_pack(message, wanted);
        require(wire_quick_pack(message, got, got + sizeof got) == got + size);
        require(memcmp(wanted, got, size) == 0);
        const ProtobufCMessage *back = quick_unpack(message, got, size);
        require(back && pack_alike(back, message));

        /* With too little room it writes nothing past the limit, and wire_pack is still exact. */
        size_t room = rng_below(&rng, (uint32_t)size + 8), packed;
        memset(got, 0xa5, sizeof got);
        require(wire_pack(message, got, room, &packed) == (room >= size));
        require(room < size || (packed == size && memcmp(wanted, got, size) == 0));
        for (size_t i = room; i < room + 16; i++)
            require(got[i] == 0xa5);
    }
}

TEST_EACH(whatever_damage_it_accepts_protobuf_c_reads_the_same, 2) {
    struct rng rng = {2};
    int accepted = 0, rounds = 10 * ROUNDS;
    for (int round = 0; round < rounds; round++) {
        const ProtobufCMessage *message = row ? any_snapshot(&rng) : any_inputs(&rng);
        uint8_t bytes[BYTES_MAX];
        size_t size = protobuf_c_message_pack(message, bytes);
        if (rng_below(&rng, 4) == 0)
            size += protobuf_c_message_pack(message, bytes + size);
        for (uint32_t left = rng_below(&rng, 3); left > 0 && size > 0; left--)
            bytes[rng_below(&rng, (uint32_t)size)] = (uint8_t)rng_next(&rng);
        if (rng_below(&rng, 4) == 0)
            size = rng_below(&rng, (uint32_t)size + 1);

        const ProtobufCMessage *quick = quick_unpack(message, bytes, size);
        ProtobufCMessage *judge = protobuf_c_message_unpack(message->descriptor, NULL, size, bytes);
        require(!quick || (judge && pack_alike(quick, judge)));
        accepted += quick != NULL;
        protobuf_c_message_free_unpacked(judge, NULL);
    }
    ck_assert(accepted > rounds / 10 && accepted < rounds * 9 / 10);
}
