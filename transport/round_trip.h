/* A link's round trip, smoothed as TCP smooths it. */
#ifndef TRANSPORT_ROUND_TRIP_H
#define TRANSPORT_ROUND_TRIP_H

#include <stdint.h>
#include <stdlib.h>

/* All zeros until measured. */
struct round_trip {
    uint32_t ms, variance_ms, least_ms;
};

static inline void round_trip_measure(struct round_trip *trip, uint32_t sample_ms) {
    sample_ms += sample_ms == 0;
    if (trip->ms == 0) {
        *trip = (struct round_trip){sample_ms, (sample_ms + 1) / 2, sample_ms};
        return;
    }
    int32_t error = (int32_t)sample_ms - (int32_t)trip->ms;
    trip->ms += (uint32_t)(error / 8);
    trip->variance_ms += (uint32_t)abs(error) / 4 - trip->variance_ms / 4;
    if (sample_ms < trip->least_ms)
        trip->least_ms = sample_ms;
}

#endif
