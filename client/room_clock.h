/* What the server's tick count is now, worked out from when its snapshots arrive. */
#ifndef CLIENT_ROOM_CLOCK_H
#define CLIENT_ROOM_CLOCK_H

#include <stdbool.h>
#include <stdint.h>

/* In ticks. */
struct clock_estimate {
    bool is_set;
    double offset; /* a snapshot's tick less the time of its arrival, if it took the usual time */
    double jitter; /* how far arrivals stray from that */
};

/* Starts as all zeros. */
struct room_clock {
    uint64_t epoch_ms, heard_ms;
    struct clock_estimate estimate;
    struct clock_estimate earlier; /* without what was heard at `heard_ms` */
};

void room_clock_hear(struct room_clock *clock, uint32_t tick, uint32_t tick_rate, uint64_t now_ms);

/* The tick whose snapshot is due to arrive just now. The server is half a round trip further on. */
double room_clock_heard(const struct room_clock *clock, uint32_t tick_rate, uint64_t now_ms);

/* The tick to draw on a frame that comes `seconds` after the one that drew `last`, or 0 if none
 * did. It keeps far enough behind for the next snapshot to be in hand, even after a lost one. */
double room_clock_drawn(const struct room_clock *clock, uint32_t tick_rate, uint64_t now_ms,
                        double last, double seconds);

#endif
