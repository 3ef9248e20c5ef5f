#include "server/daemon/load_gauge.h"

#include "server/util/monotonic.h"

enum { SECONDS_TO_CHANGE = 3 };

/* Of the limit. The gap leaves room for those who will join as soon as they may. */
#define RECOVERED_BELOW 0.85

static void judge_second(struct load_gauge *gauge, double limit) {
    bool is_contrary =
        gauge->is_overloaded ? gauge->load < limit * RECOVERED_BELOW : gauge->load >= limit;
    gauge->contrary_seconds = is_contrary ? gauge->contrary_seconds + 1 : 0;
    if (gauge->contrary_seconds == SECONDS_TO_CHANGE) {
        gauge->is_overloaded = !gauge->is_overloaded;
        gauge->contrary_seconds = 0;
    }
}

void load_gauge_add(struct load_gauge *gauge, uint64_t cpu_ns, uint64_t now_ns, double limit) {
    if (gauge->began_ns == 0)
        gauge->began_ns = now_ns;
    gauge->ticks++;
    gauge->cpu_ns += cpu_ns;

    /* However long one tick takes, it ends only one second. */
    if (now_ns - gauge->began_ns >= NS_PER_SECOND) {
        gauge->load = seconds_from_ns(gauge->cpu_ns) * gauge->tick_rate / gauge->ticks;
        gauge->began_ns = now_ns;
        gauge->cpu_ns = 0;
        gauge->ticks = 0;
        judge_second(gauge, limit);
    }
    if (limit == 0) {
        gauge->is_overloaded = false;
        gauge->contrary_seconds = 0;
    }
}
