/* What the server's tick count is now, worked out from when its snapshots arrive. */
#ifndef CLIENT_ROOM_CLOCK_H
#define CLIENT_ROOM_CLOCK_H

#include <stdbool.h>
#include <stdint.h>

/* Starts as all zeros. Times are in ticks. */
struct room_clock {
    bool is_set;
    uint64_t epoch_ms;
    double
        offset; /* the tick of a snapshot that took the usual time, less the time of its arrival */
    double jitter; /* how far arrivals stray from that */
};

void room_clock_hear(struct room_clock *clock, uint32_t tick, uint32_t tick_rate, uint64_t now_ms);

/* The tick whose snapshot is due to arrive just now. The server is half a round trip further on. */
double room_clock_heard(const struct room_clock *clock, uint32_t tick_rate, uint64_t now_ms);

/* Far enough before that for the next snapshot to be in hand nearly always, even after a lost one.
 */
double room_clock_drawn(const struct room_clock *clock, uint32_t tick_rate, uint64_t now_ms);

#endif
