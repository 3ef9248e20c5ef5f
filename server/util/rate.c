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

bool address_buckets_take(struct address_buckets *table, uint32_t host, struct rate rate,
                          uint64_t now_ms) {
    uint32_t spare = table->count;
    for (uint32_t i = 0; i < table->count; i++) {
        if (table->hosts[i] == host)
            return bucket_take(&table->buckets[i], rate, now_ms);
        if (table->buckets[i].drained_us <= now_ms * 1000)
            spare = i;
    }
    if (spare == ADDRESS_BUCKETS_MAX)
        return false;
    if (spare == table->count)
        table->count++;
    table->hosts[spare] = host;
    return bucket_take(&table->buckets[spare], rate, now_ms);
}
