/* A room's state outside memory: hashed, packed into bytes for a save or a recording, and validated
 * when it comes back. The world and the settings are not part of it. */
#ifndef SERVER_GAME_PACK_H
#define SERVER_GAME_PACK_H

#include "server/game/room.h"

/* Raised whenever the same world, settings and commands would lead to a different room_hash.
 * tests/record/format_test.c fails until it is. record/replay.c has the settings under which
 * today's rules are an earlier version's. */
enum { RULES_VERSION = 2 };

/* The version of the order of fields. Saves outlive releases, so a field is never moved or dropped:
 * a new one raises this, and is visited only from its own layout on. A new tool needs neither. */
enum { ROOM_LAYOUT = 2 };

struct visitor {
    /* Is given each field widened to 64 bits, and returns what the field should hold. */
    uint64_t (*field)(struct visitor *visitor, uint64_t bits);
    uint32_t layout;
};

/* Goes field by field, so that padding and byte order never show. */
void room_visit(struct room *room, struct visitor *visitor);

/* Equal for equal rooms on every machine and compiler. It finds accidents, not forgeries. */
uint64_t room_hash(const struct room *room);

/* Of only the fields that an earlier layout had. */
uint64_t room_hash_as_of(const struct room *room, uint32_t layout);

/* Each field as a varint. Store ROOM_LAYOUT with them, and free them. NULL when out of memory. */
uint8_t *room_pack(const struct room *room, size_t *size);

struct packed_room {
    uint32_t layout;
    const uint8_t *bytes;
    size_t size;
};

/* `room` must be all zeros. False if the bytes are not a room that the rules could have made of
 * this world and these settings; it must then not be stepped. */
bool room_unpack(struct room *room, const struct world *world, const struct settings *settings,
                 struct packed_room packed);

/* A room whose tick, or whose count of eggs or traps, is past this is refused: the count is about
 * to wrap. What is left is more than the longest wait at the highest tick rate. */
#define ROOM_COUNTER_MAX (UINT32_MAX - (UINT32_C(1) << 25))

/* NULL if the room is valid, and a step keeps it so. Otherwise a phrase that says what is wrong.
 * The rules trust ids and numbers, so this is their only defence against a bad file. The counts
 * must be within their arrays, as room_visit leaves them. A setting that reloads may have had any
 * value before, so the room is held only to that setting's range. */
const char *room_find_fault(const struct room *room);

#endif
