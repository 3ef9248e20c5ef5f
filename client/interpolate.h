/* Drawing other bodies between snapshots: which tick to draw, and where each body was then. */
#ifndef CLIENT_INTERPOLATE_H
#define CLIENT_INTERPOLATE_H

#include "proto/snapshot.h"

/* In ticks. */
struct clock_estimate {
    bool is_set;
    double offset; /* a snapshot's tick less the time of its arrival, if it took the usual time */
    double jitter; /* how far arrivals stray from that */
};

/* The server's tick count, worked out from when its snapshots arrive. Starts as all zeros. */
struct room_clock {
    uint64_t epoch_ms, heard_ms;
    struct clock_estimate estimate;
    struct clock_estimate earlier; /* without what was heard at `heard_ms` */
};

void nc_room_clock_hear(struct room_clock *clock, uint32_t tick, uint32_t tick_rate,
                        uint64_t now_ms);

/* The tick whose snapshot is due to arrive just now. The server is half a round trip further on. */
double nc_room_clock_heard(const struct room_clock *clock, uint32_t tick_rate, uint64_t now_ms);

/* The tick to draw on a frame that comes `seconds` after the one that drew `last`, or 0 if none
 * did. It keeps far enough behind for the next snapshot to be in hand, even after a lost one. */
double nc_room_clock_drawn(const struct room_clock *clock, uint32_t tick_rate, uint64_t now_ms,
                           double last, double seconds);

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
void nc_track_pace(struct track *track, uint32_t period_ticks, double passed_ticks);

/* The slot as it was at `tick`, less the track's delay. Its entity is 0 if nobody was in it. */
struct drawn_pose nc_track_follow(struct track *track, const struct slot_history *history,
                                  double tick, bool is_creature);

#endif
