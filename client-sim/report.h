/* The outcome of a run, for people and for programs. */
#ifndef CLIENT_SIM_REPORT_H
#define CLIENT_SIM_REPORT_H

#include "client-sim/outages.h"
#include "client-sim/tally.h"

struct report {
    const struct tally *tally;
    const struct measures *measures; /* as they stood before the bots began to leave */
    const struct outages *outages;
    int64_t unix_offset_ms; /* from their clock to the wall's */
    uint32_t bots, playing_at_end;
    double seconds;      /* that the measures cover */
    double cpu_percent;  /* nestsim's own share of a core in that time */
    double late_percent; /* of the bots' ticks, those that were over a tick late or skipped */
};

/* Past either of these, nestsim is what holds a run back. */
enum { OVERLOADED_CPU_PERCENT = 90, OVERLOADED_LATE_PERCENT = 2 };

/* True if the figures say more about nestsim than about the server. */
bool report_is_overloaded(const struct report *report);

void report_print(const struct report *report, FILE *out);

/* False if it could not be made or written. */
bool report_print_json(const struct report *report, FILE *out);

#endif
