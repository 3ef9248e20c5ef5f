#include "client/room_clock.h"

#include <math.h>

/* Each arrival moves the clock this share of the way, which is too little to see. */
#define GAIN 0.03

/* An error beyond this is no jitter: one end has stalled, or the route has changed. */
#define STEP_SECONDS 0.4

#define DELAY_TICKS 2.0
#define DELAY_MAX_SECONDS 0.25

static double ticks_since_epoch(const struct room_clock *clock, uint32_t tick_rate,
                                uint64_t now_ms) {
    return (double)(int64_t)(now_ms - clock->epoch_ms) * tick_rate / 1000;
}

void room_clock_hear(struct room_clock *clock, uint32_t tick, uint32_t tick_rate, uint64_t now_ms) {
    double error = tick - room_clock_heard(clock, tick_rate, now_ms);
    if (!clock->is_set || fabs(error) > STEP_SECONDS * tick_rate) {
        *clock = (struct room_clock){.is_set = true, .epoch_ms = now_ms, .offset = tick};
        return;
    }
    clock->offset += GAIN * error;
    clock->jitter += GAIN * (fabs(error) - clock->jitter);
}

double room_clock_heard(const struct room_clock *clock, uint32_t tick_rate, uint64_t now_ms) {
    return clock->offset + ticks_since_epoch(clock, tick_rate, now_ms);
}

double room_clock_drawn(const struct room_clock *clock, uint32_t tick_rate, uint64_t now_ms) {
    double delay = fmin(DELAY_TICKS + 2 * clock->jitter, DELAY_MAX_SECONDS * tick_rate);
    return room_clock_heard(clock, tick_rate, now_ms) - delay;
}
