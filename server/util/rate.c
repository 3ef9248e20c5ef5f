#include "server/util/rate.h"

bool bucket_take(struct bucket *bucket, struct rate rate, uint64_t now_ms) {
    if (rate.count == 0)
        return false;
    uint64_t now_us = now_ms * 1000;
    uint64_t cost_us = (uint64_t)rate.period_ms * 1000 / rate.count;
    uint64_t level_us = bucket->drained_us > now_us ? bucket->drained_us - now_us : 0;
    if (level_us + cost_us > cost_us * rate.count)
        return false;
    bucket->drained_us = now_us + level_us + cost_us;
    return true;
}
