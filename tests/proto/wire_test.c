#include <stdalign.h>
#include <string.h>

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

TEST(a_nul_is_spoiled_in_text_at_any_depth_and_left_in_bytes) {
    /* A Welcome's room and secret, and the name of its map's second biome. */
    Nest__Map__Biome biomes[2] = {NEST__MAP__BIOME__INIT, NEST__MAP__BIOME__INIT};
    biomes[1].name = wire_text("~b~");
    Nest__Map map = NEST__MAP__INIT;
    map.n_biomes = 2;
    map.biomes = (Nest__Map__Biome *[]){&biomes[0], &biomes[1]};
    Nest__Welcome welcome = NEST__WELCOME__INIT;
    welcome.map = &map;
    welcome.room = wire_text("a~");
    welcome.secret = (ProtobufCBinaryData){2, (uint8_t[]){0, 1}};
    uint8_t bytes[64];
    size_t size = nest__welcome__pack(&welcome, bytes);
    for (uint8_t *mark; (mark = memchr(bytes, '~', size));)
        *mark = '\0';

    static alignas(max_align_t) uint8_t room[4096];
    const Nest__Welcome *copy = wire_unpack_whole_text(
        &nest__welcome__descriptor, &(struct arena){room, sizeof room, 0}, bytes, size);
    ck_assert_str_eq(copy->room, "a\xff");
    ck_assert_str_eq(copy->map->biomes[0]->name, "");
    ck_assert_str_eq(copy->map->biomes[1]->name, "\377b\377");
    ck_assert_mem_eq(copy->secret.data, welcome.secret.data, 2);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static bool has_field_of(const ProtobufCMessageDescriptor *message, ProtobufCType type) {
    for (unsigned i = 0; i < message->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &message->fields[i];
        if (field->type == type ||
            (field->type == PROTOBUF_C_TYPE_MESSAGE && has_field_of(field->descriptor, type)))
            return true;
    }
    return false;
}

TEST(a_client_has_no_field_in_which_to_send_nan_or_infinity_and_inputs_have_no_text) {
    ck_assert(has_field_of(&nest__server_message__descriptor, PROTOBUF_C_TYPE_DOUBLE));
    const ProtobufCMessageDescriptor *sent[] = {&nest__client_message__descriptor,
                                                &nest__inputs__descriptor};
    for (size_t i = 0; i < COUNT_OF(sent); i++)
        ck_assert(!has_field_of(sent[i], PROTOBUF_C_TYPE_FLOAT) &&
                  !has_field_of(sent[i], PROTOBUF_C_TYPE_DOUBLE));
    ck_assert(!has_field_of(&nest__inputs__descriptor, PROTOBUF_C_TYPE_STRING));
}
