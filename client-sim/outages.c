#include "client-sim/outages.h"

void outages_add(struct outages *outages, struct outage outage) {
    uint64_t lasted_ms = outage.until_ms - outage.from_ms;
    if (outage.until_ms != OUTAGE_NEVER_ENDED && lasted_ms > outages->longest_ms)
        outages->longest_ms = lasted_ms;
    if (lasted_ms >= OUTAGE_LISTED_MS)
        outages->latest[outages->count++ % OUTAGES_KEPT] = outage;
}

uint64_t outages_omitted(const struct outages *outages) {
    return outages->count > OUTAGES_KEPT ? outages->count - OUTAGES_KEPT : 0;
}

const char *outage_cause_name(enum outage_cause cause) {
    static const char *const names[] = {
        [OUTAGE_CUT] = "cut", [OUTAGE_MOVE] = "move", [OUTAGE_HOP] = "hop"};
    return names[cause];
}
