/* The one walk over a room's state, field by field, so that padding and byte order never show.
 * A visitor that only reads makes a hash or a saved room; one that writes restores it. */
#ifndef SERVER_GAME_VISIT_H
#define SERVER_GAME_VISIT_H

#include "server/game/room.h"

/* Counts the orders of fields that there have been. Saves outlive releases, so a field is never
 * moved or dropped: a new one raises this, and is visited only from its own layout on. */
enum { ROOM_LAYOUT = 1 };

struct visitor {
    /* Is given each field widened to 64 bits, and returns what the field should hold. */
    uint64_t (*field)(struct visitor *visitor, uint64_t bits);
    uint32_t layout;
};

void room_visit(struct room *room, struct visitor *visitor);

/* Equal for equal rooms on every machine and compiler. It finds accidents, not forgeries. */
uint64_t room_hash(struct room *room);

#endif
