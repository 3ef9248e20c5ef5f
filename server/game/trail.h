/* Where a body has lately been, so that a swing or a look can be judged by what its player saw. */
#ifndef SERVER_GAME_TRAIL_H
#define SERVER_GAME_TRAIL_H

#include "proto/geometry.h"

enum { TRAIL_TICKS = 32 };

/* Starts as all zeros. */
struct trail {
    uint32_t newest_tick;
    struct {
        int32_t x, z;
    } points[TRAIL_TICKS];
};

/* On ticks that are left out, the body is taken to have stayed where it last was. */
void trail_record(struct trail *trail, uint32_t tick, struct vec2 position);

/* Where it was after `tick`, which is less than TRAIL_TICKS ago. It is at `now` now. */
struct vec2 trail_at(const struct trail *trail, uint32_t tick, struct vec2 now);

#endif
