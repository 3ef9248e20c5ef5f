/* The scenario's world with walls, a hazard, creatures and an event, and a crowd to play in it. */
#ifndef TESTS_GAME_SUPPORT_BUSY_ROOM_H
#define TESTS_GAME_SUPPORT_BUSY_ROOM_H

#include "tests/game/support/crowd.h"
#include "tests/game/support/habitat.h"

extern struct crowd crowd;

void open_busy_room(uint32_t seats, uint64_t seed);

#endif
