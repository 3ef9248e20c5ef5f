#include "proto/wire.h"

#include <stdalign.h>

#include "proto/terms.h"
#include "proto/wire_quick.h"

/* Values are only ever added at the end, so two lists that end together agree throughout. */
#define SAME(ours, theirs) _Static_assert((int)(ours) == (int)NEST__##theirs, #ours)
SAME(RARITY_EVENT, RARITY__RARITY_EVENT);
SAME(ACTION_MOD_TOOL, ACTION__KIND__modTool);
SAME(OUTCOME_DRAINING, ACTION_RESULT__OUTCOME__DRAINING);
SAME(OUTCOME_NOT_ON_SALE, ACTION_RESULT__OUTCOME__NOT_ON_SALE);
SAME(ORDER_BUY, ORDER__KIND__BUY);
SAME(PLAYER_RESPAWNED, PLAYER__CHANGE__RESPAWNED);
SAME(EGG_HAULED, EGG__STATE__HAULED);
SAME(EGG_DELIVERED, EGG__CHANGE__DELIVERED);
SAME(CHASE_GAVE_UP, CHASE__CHANGE__GAVE_UP);
SAME(TRAP_REMOVED, TRAP__CHANGE__REMOVED);
SAME(GUARDIAN_RETURNING, GUARDIAN_STATE__GUARDIAN_STATE_RETURNING);
SAME(CREATURE_STILL, CREATURE_STATE__CREATURE_STATE_STILL);
SAME(STATE_WATCHED, STATE_FLAG__STATE_FLAG_WATCHED);

static void *allocate(void *arena, size_t size) {
    return arena_take(arena, size);
}

static void release(void *arena, void *piece) {
    (void)arena;
    (void)piece;
}

void *wire_unpack(const ProtobufCMessageDescriptor *type, struct arena *arena, const uint8_t *bytes,
                  size_t size) {
    size_t used = arena->used;
    void *message = wire_is_quick(type) ? wire_quick_unpack(type, arena, bytes, size) : NULL;
    if (message)
        return message;
    arena->used = used;
    ProtobufCAllocator allocator = {.alloc = allocate, .free = release, .allocator_data = arena};
    return protobuf_c_message_unpack(type, &allocator, size, bytes);
}

bool wire_pack(const ProtobufCMessage *message, uint8_t *bytes, size_t capacity, size_t *size) {
    const uint8_t *end = wire_is_quick(message->descriptor)
                             ? wire_quick_pack(message, bytes, bytes + capacity)
                             : NULL;
    if (end) {
        *size = (size_t)(end - bytes);
        return true;
    }
    if (protobuf_c_message_get_packed_size(message) > capacity)
        return false;
    *size = protobuf_c_message_pack(message, bytes);
    return true;
}

/* ---- Text. protobuf-c forgets a string's length, but asks for just that much memory and a NUL. */

struct sized_piece {
    size_t size;
    alignas(max_align_t) char bytes[];
};

static void *allocate_sized(void *arena, size_t size) {
    struct sized_piece *piece = arena_take(arena, sizeof *piece + size);
    if (!piece)
        return NULL;
    piece->size = size;
    return piece->bytes;
}

static void replace_nuls_in_text(char *text) {
    const struct sized_piece *piece = (void *)(text - offsetof(struct sized_piece, bytes));
    for (size_t i = 0; i + 1 < piece->size; i++)
        if (text[i] == '\0')
            text[i] = '\xff';
}

/* NOLINTNEXTLINE(misc-no-recursion): no message holds one of its own type */
static void replace_nuls(ProtobufCMessage *message) {
    for (unsigned i = 0; i < message->descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[i];
        const void *quantifier = (char *)message + field->quantifier_offset;
        if ((field->type != PROTOBUF_C_TYPE_STRING && field->type != PROTOBUF_C_TYPE_MESSAGE) ||
            (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF && *(uint32_t *)quantifier != field->id))
            continue;

        bool is_list = field->label == PROTOBUF_C_LABEL_REPEATED;
        void *member = (char *)message + field->offset;
        void **values = is_list ? *(void ***)member : member;
        for (size_t k = 0; k < (is_list ? *(size_t *)quantifier : 1); k++) {
            if (values[k] == field->default_value)
                continue;
            if (field->type == PROTOBUF_C_TYPE_STRING)
                replace_nuls_in_text(values[k]);
            else
                replace_nuls(values[k]);
        }
    }
}

void *wire_unpack_whole_text(const ProtobufCMessageDescriptor *type, struct arena *arena,
                             const uint8_t *bytes, size_t size) {
    ProtobufCAllocator allocator = {
        .alloc = allocate_sized, .free = release, .allocator_data = arena};
    ProtobufCMessage *message = protobuf_c_message_unpack(type, &allocator, size, bytes);
    if (message)
        replace_nuls(message);
    return message;
}
