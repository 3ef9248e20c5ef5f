#include "proto/wire.h"

#include <stdalign.h>

#include "proto/terms.h"

/* Values are only ever added at the end, so two lists that end together agree throughout. */
#define SAME(ours, theirs) _Static_assert((int)(ours) == (int)NEST__##theirs, #ours)
SAME(RARITY_EVENT, RARITY__RARITY_EVENT);
SAME(ACTION_RESET, ACTION__KIND__reset);
SAME(OUTCOME_TOO_FEW_COINS, ACTION_RESULT__OUTCOME__TOO_FEW_COINS);
SAME(ORDER_UPGRADE, ORDER__KIND__UPGRADE);
SAME(PLAYER_RESPAWNED, PLAYER__CHANGE__RESPAWNED);
SAME(EGG_HAULED, EGG__STATE__HAULED);
SAME(EGG_DELIVERED, EGG__CHANGE__DELIVERED);
SAME(CHASE_GAVE_UP, CHASE__CHANGE__GAVE_UP);
SAME(TRAP_REMOVED, TRAP__CHANGE__REMOVED);
SAME(GUARDIAN_RETURNING, GUARDIAN_STATE__GUARDIAN_STATE_RETURNING);
SAME(CREATURE_STILL, CREATURE_STATE__CREATURE_STATE_STILL);
SAME(STATE_WATCHED, STATE_FLAG__STATE_FLAG_WATCHED);

void *arena_take(struct arena *arena, size_t size) {
    size_t start = (arena->used + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (start > arena->size || size > arena->size - start)
        return NULL;
    arena->used = start + size;
    return arena->memory + start;
}

static void *allocate(void *arena, size_t size) {
    return arena_take(arena, size);
}

static void release(void *arena, void *piece) {
    (void)arena;
    (void)piece;
}

void *wire_unpack(const ProtobufCMessageDescriptor *type, struct arena *arena, const uint8_t *bytes,
                  size_t size) {
    ProtobufCAllocator allocator = {.alloc = allocate, .free = release, .allocator_data = arena};
    return protobuf_c_message_unpack(type, &allocator, size, bytes);
}

bool wire_pack(const ProtobufCMessage *message, uint8_t *bytes, size_t capacity, size_t *size) {
    if (protobuf_c_message_get_packed_size(message) > capacity)
        return false;
    *size = protobuf_c_message_pack(message, bytes);
    return true;
}
