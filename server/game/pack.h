/* A room's state as bytes, for a save or a recording: each field that room_visit walks, as a
 * varint. The world and the settings are not in it. */
#ifndef SERVER_GAME_PACK_H
#define SERVER_GAME_PACK_H

#include "server/game/room.h"

/* In ROOM_LAYOUT, which whoever stores the bytes stores too. The caller frees them. NULL when out
 * of memory. */
uint8_t *room_pack(struct room *room, size_t *size);

struct packed_room {
    uint32_t layout;
    const uint8_t *bytes;
    size_t size;
};

/* `room` must be all zeros. False if the bytes are not a room that the rules could have made of
 * this world and these settings; it must then not be stepped. */
bool room_unpack(struct room *room, const struct world *world, const struct settings *settings,
                 struct packed_room packed);

#endif
