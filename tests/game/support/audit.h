/* What must hold after every tick of any room. It listens to the events as a client would, and
 * compares what it has been told with what is so. */
#ifndef TESTS_GAME_SUPPORT_AUDIT_H
#define TESTS_GAME_SUPPORT_AUDIT_H

#include "server/game/room.h"

/* Starts as all zeros, with the room. */
struct audit {
    int64_t attributes[ROOM_SIZE_MAX][ATTRIBUTE_COUNT];
    struct egg eggs[NESTS_MAX]; /* id 0 until first heard of */
    uint32_t newest_egg_id, trap_count;
};

/* NULL if all is well, or else the first fault. */
const char *audit_step(struct audit *audit, struct room *room, const struct game_events *events);

#endif
