/* An entity id packs a kind, a place in that kind's array and the place's generation, so an id kept
 * after its owner has gone never names the successor. 0 is nobody. */
#ifndef SERVER_GAME_ENTITY_H
#define SERVER_GAME_ENTITY_H

#include <stdint.h>

enum entity_kind { ENTITY_NONE, ENTITY_PLAYER, ENTITY_GUARDIAN, ENTITY_CREATURE };

enum { ENTITY_INDEX_BITS = 9, ENTITY_KIND_BITS = 2 };

static inline uint32_t entity_id(enum entity_kind kind, uint32_t index, uint32_t generation) {
    return (generation << ENTITY_KIND_BITS | (uint32_t)kind) << ENTITY_INDEX_BITS | index;
}

static inline enum entity_kind entity_kind(uint32_t id) {
    return (enum entity_kind)(id >> ENTITY_INDEX_BITS & ((1U << ENTITY_KIND_BITS) - 1));
}

static inline uint32_t entity_index(uint32_t id) {
    return id & ((1U << ENTITY_INDEX_BITS) - 1);
}

#endif
