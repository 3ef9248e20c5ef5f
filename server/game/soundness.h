/* Whether a room that came from outside is one that the rules could have made. The rules index by
 * ids and convert numbers without looking, so this is all that stands between them and a file. */
#ifndef SERVER_GAME_SOUNDNESS_H
#define SERVER_GAME_SOUNDNESS_H

#include "server/game/room.h"

/* A room whose tick, or whose count of eggs or traps, is past this is not taken in: the count is
 * about to wrap. What is left is more than the longest wait at the highest tick rate. */
#define ROOM_COUNTER_MAX (UINT32_MAX - (UINT32_C(1) << 25))

/* NULL if the room is sound, and a step keeps it so. Otherwise a phrase that says what is wrong.
 * Its counts must be within their arrays, as room_visit leaves them. A setting that reloads may
 * have had any value before, so the room is held only to that setting's range. */
const char *room_find_fault(const struct room *room);

#endif
