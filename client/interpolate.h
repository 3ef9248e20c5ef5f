/* Other people's bodies between the snapshots that tell of them. */
#ifndef CLIENT_INTERPOLATE_H
#define CLIENT_INTERPOLATE_H

#include "proto/snapshot.h"

/* How far the drawing of one slot has got. Starts as all zeros. */
struct track {
    double delay_ticks; /* a body that is sent less often is drawn that much later */
    double tick;        /* the last moment at which it is taken to have had `pose` */
    struct pose pose;
};

struct drawn_pose {
    struct pose pose; /* for its entity, state and facing */
    struct vec2 position;
    double height;
};

/* Brings the delay towards what records `period_ticks` apart need, as `passed_ticks` go by. */
void track_pace(struct track *track, uint32_t period_ticks, double passed_ticks);

/* The slot as it was at `tick`, less the track's delay. Its entity is 0 if nobody was in it. */
struct drawn_pose track_follow(struct track *track, const struct slot_history *history, double tick,
                               bool is_creature);

#endif
