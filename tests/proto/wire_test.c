#include <stdalign.h>

#include "proto/wire.h"
#include "tests/support/test.h"

static alignas(max_align_t) uint8_t memory[1024];

TEST(an_arena_hands_out_aligned_pieces_until_it_is_full) {
    struct arena arena = {memory, 4 * alignof(max_align_t) - 1, 0};
    ck_assert_ptr_eq(arena_take(&arena, 1), memory);
    ck_assert_ptr_null(arena_take(&arena, SIZE_MAX));
    ck_assert_ptr_null(arena_take(&arena, 3 * alignof(max_align_t)));
    ck_assert_ptr_eq(arena_take(&arena, 3 * alignof(max_align_t) - 1),
                     memory + alignof(max_align_t));
    ck_assert_ptr_null(arena_take(&arena, 0));
}

TEST(a_message_that_does_not_fit_or_is_cut_short_is_refused) {
    Nest__Snapshot snapshot = NEST__SNAPSHOT__INIT;
    snapshot.n_slots = 100;
    snapshot.slots = (uint32_t[100]){[99] = 7};
    uint8_t bytes[102];
    size_t size = 0;
    ck_assert(!wire_pack(&snapshot.base, bytes, sizeof bytes - 1, &size));
    ck_assert(wire_pack(&snapshot.base, bytes, sizeof bytes, &size));

    const ProtobufCMessageDescriptor *type = &nest__snapshot__descriptor;
    ck_assert_ptr_null(wire_unpack(type, &(struct arena){memory, 400, 0}, bytes, size));
    ck_assert_ptr_null(wire_unpack(type, &(struct arena){memory, 1024, 0}, bytes, size - 1));
    const Nest__Snapshot *copy = wire_unpack(type, &(struct arena){memory, 1024, 0}, bytes, size);
    ck_assert(copy && copy->slots[99] == 7);
}
