#include "server/game/pack.h"

#include <stdlib.h>

enum { MORE = 0x80, BITS_PER_BYTE = 7 };

struct packer {
    struct visitor visitor;
    uint8_t *bytes; /* NULL while only measuring */
    size_t size;
};

static uint64_t pack_field(struct visitor *visitor, uint64_t bits) {
    struct packer *packer = (struct packer *)visitor;
    uint64_t rest = bits;
    do {
        if (packer->bytes)
            packer->bytes[packer->size] = (uint8_t)(rest < MORE ? rest : rest | MORE);
        packer->size++;
        rest >>= BITS_PER_BYTE;
    } while (rest != 0);
    return bits;
}

uint8_t *room_pack(struct room *room, size_t *size) {
    struct packer packer = {.visitor = {pack_field, ROOM_LAYOUT}};
    room_visit(room, &packer.visitor);
    *size = packer.size;
    packer.size = 0;
    packer.bytes = malloc(*size);
    if (packer.bytes)
        room_visit(room, &packer.visitor);
    return packer.bytes;
}

struct unpacker {
    struct visitor visitor;
    const uint8_t *next, *end;
    bool has_failed;
};

static uint64_t unpack_field(struct visitor *visitor, uint64_t present_bits) {
    (void)present_bits;
    struct unpacker *unpacker = (struct unpacker *)visitor;
    uint64_t bits = 0;
    for (int shift = 0; shift < 64 && unpacker->next < unpacker->end; shift += BITS_PER_BYTE) {
        uint8_t byte = *unpacker->next++;
        bits |= (uint64_t)(byte & ~MORE) << shift;
        if (!(byte & MORE))
            return bits;
    }
    unpacker->has_failed = true;
    return 0;
}

/* A number too wide for its field, or a count too high for its array, has been cut down. */
static uint64_t compare_field(struct visitor *visitor, uint64_t bits) {
    if (unpack_field(visitor, bits) != bits)
        ((struct unpacker *)visitor)->has_failed = true;
    return bits;
}

static bool read_all(struct room *room, struct packed_room packed,
                     uint64_t (*field)(struct visitor *visitor, uint64_t bits)) {
    struct unpacker unpacker = {
        .visitor = {field, packed.layout},
        .next = packed.bytes,
        .end = packed.bytes + packed.size,
    };
    room_visit(room, &unpacker.visitor);
    return !unpacker.has_failed && unpacker.next == unpacker.end;
}

bool room_unpack(struct room *room, const struct world *world, const struct settings *settings,
                 struct packed_room packed) {
    if (packed.layout == 0 || packed.layout > ROOM_LAYOUT || packed.size == 0)
        return false;
    room->world = world;
    room->settings = settings;
    return read_all(room, packed, unpack_field) && read_all(room, packed, compare_field) &&
           !room_find_fault(room);
}
