#include "client/room_clock.h"

#include <math.h>

/* Each arrival moves the clock this share of the way. */
#define GAIN 0.03

/* An error beyond this is no jitter: one end has stalled, or the route has changed. */
#define STEP_SECONDS 0.4

#define DELAY_TICKS 2.0
#define DELAY_MAX_SECONDS 0.25

/* The drawn tick makes up an error over about this long, by running a little fast or slow. */
#define SLEW_SECONDS 0.5

static double ticks_since_epoch(const struct room_clock *clock, uint32_t tick_rate,
                                uint64_t now_ms) {
    return (double)(int64_t)(now_ms - clock->epoch_ms) * tick_rate / 1000;
}

void room_clock_hear(struct room_clock *clock, uint32_t tick, uint32_t tick_rate, uint64_t now_ms) {
    struct clock_estimate *estimate = &clock->estimate;
    if (!estimate->is_set)
        clock->epoch_ms = now_ms;

    /* Of snapshots that are read together only the last counts. The rest lay waiting. */
    if (now_ms == clock->heard_ms)
        *estimate = clock->earlier;
    clock->earlier = *estimate;
    clock->heard_ms = now_ms;

    double error = tick - room_clock_heard(clock, tick_rate, now_ms);
    if (!estimate->is_set || fabs(error) > STEP_SECONDS * tick_rate) {
        *estimate = (struct clock_estimate){.is_set = true, .offset = estimate->offset + error};
        return;
    }
    estimate->offset += GAIN * error;
    estimate->jitter += GAIN * (fabs(error) - estimate->jitter);
}

double room_clock_heard(const struct room_clock *clock, uint32_t tick_rate, uint64_t now_ms) {
    return clock->estimate.offset + ticks_since_epoch(clock, tick_rate, now_ms);
}

double room_clock_drawn(const struct room_clock *clock, uint32_t tick_rate, uint64_t now_ms,
                        double last, double seconds) {
    double delay = fmin(DELAY_TICKS + 2 * clock->estimate.jitter, DELAY_MAX_SECONDS * tick_rate);
    double wanted = room_clock_heard(clock, tick_rate, now_ms) - delay;
    double error = last + seconds * tick_rate - wanted;
    if (last == 0 || fabs(error) > STEP_SECONDS * tick_rate)
        return wanted;
    return wanted + error * exp(-seconds / SLEW_SECONDS);
}
