/* Tells systemd how the daemon is doing: readiness, the status line and the watchdog. Without
 * systemd it does nothing. */
#ifndef SERVER_UTIL_SUPERVISOR_H
#define SERVER_UTIL_SUPERVISOR_H

#include <stdbool.h>
#include <stdint.h>

/* All zeroes until the daemon is ready. */
struct supervisor {
    uint64_t interval_ns; /* between reports, and so the longest sleep; 0 if nobody listens */
    uint64_t due_ns;
    char address[48];        /* as text, for the status line */
    uint32_t players, rooms; /* as the status line has them */
    bool has_watchdog, is_stopping, has_logged_error;
};

/* From this call until we are ready, and again once we are stopping, systemd has a time-out on us.
 * Meanwhile progress, on any thread, puts that off. At other times it costs one load. */
void supervisor_begin_start(void);
void supervisor_report_progress(void);

void supervisor_report_ready(struct supervisor *supervisor, const char *address);
void supervisor_report_stopping(struct supervisor *supervisor);

bool supervisor_is_due(const struct supervisor *supervisor, uint64_t now_ns);

/* Feeds the watchdog and updates the status line. Call it only after a tick, so that it proves that
 * the game moves. */
void supervisor_report_alive(struct supervisor *supervisor, uint32_t players, uint32_t rooms,
                             uint64_t now_ns);

/* The second must follow the first, whether or not the reload worked. */
void supervisor_report_reloading(struct supervisor *supervisor);
void supervisor_report_reloaded(struct supervisor *supervisor);

#endif
