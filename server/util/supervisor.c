#include "server/util/supervisor.h"

#include <config.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef HAVE_SYSTEMD
#include <systemd/sd-daemon.h>
#endif

#include "server/util/log.h"
#include "server/util/monotonic.h"

#define STATUS_INTERVAL_NS (2 * NS_PER_SECOND)
#define PROGRESS_INTERVAL_NS NS_PER_SECOND
#define NEVER UINT64_MAX

/* For the next progress, which may be one large sync or a step of PostgreSQL's schema away. */
#define EXTEND_TIMEOUT "EXTEND_TIMEOUT_USEC=90000000"

static _Atomic uint64_t progress_due_ns = NEVER;

enum { FEEDS_PER_WATCHDOG_PERIOD = 4, STATE_SIZE = 128 };

/* Returns what went wrong, or NULL. */
static const char *notify(const char *state) {
#ifdef HAVE_SYSTEMD
    int result = sd_notify(0, state);
    return result < 0 ? strerror(-result) : NULL;
#else
    (void)state;
    return "built without libsystemd; use Type=exec and no WatchdogSec";
#endif
}

/* 0 if there is no watchdog. */
static uint64_t watchdog_period_ns(void) {
    uint64_t period_us = 0;
#ifdef HAVE_SYSTEMD
    if (sd_watchdog_enabled(0, &period_us) <= 0)
        return 0;
#endif
    return period_us * 1000;
}

static void report(struct supervisor *supervisor, const char *state) {
    if (supervisor->interval_ns == 0)
        return;
    const char *problem = notify(state);
    if (problem && !supervisor->has_logged_error)
        log_warning("cannot report to systemd: %s", problem);
    supervisor->has_logged_error = problem != NULL;
}

static void report_with_status(struct supervisor *supervisor, const char *first_lines) {
    char state[STATE_SIZE];
    (void)snprintf(state, sizeof state,
                   "%sSTATUS=%" PRIu32 " player%s in %" PRIu32 " room%s, listening on %s",
                   first_lines, supervisor->players, supervisor->players == 1 ? "" : "s",
                   supervisor->rooms, supervisor->rooms == 1 ? "" : "s", supervisor->address);
    report(supervisor, state);
}

static void await_progress(void) {
    if (getenv("NOTIFY_SOCKET"))
        progress_due_ns = monotonic_ns() + PROGRESS_INTERVAL_NS;
}

void supervisor_begin_start(void) {
    await_progress();
}

void supervisor_report_progress(void) {
    if (progress_due_ns == NEVER || monotonic_ns() < progress_due_ns)
        return;
    await_progress();
    notify(EXTEND_TIMEOUT);
}

void supervisor_report_ready(struct supervisor *supervisor, const char *address) {
    progress_due_ns = NEVER;
    if (!getenv("NOTIFY_SOCKET"))
        return;
    uint64_t feed_ns = watchdog_period_ns() / FEEDS_PER_WATCHDOG_PERIOD;
    supervisor->has_watchdog = feed_ns != 0;
    supervisor->interval_ns =
        supervisor->has_watchdog && feed_ns < STATUS_INTERVAL_NS ? feed_ns : STATUS_INTERVAL_NS;
    (void)snprintf(supervisor->address, sizeof supervisor->address, "%s", address);
    report_with_status(supervisor, "READY=1\n");
}

void supervisor_report_stopping(struct supervisor *supervisor) {
    supervisor->is_stopping = true;
    report(supervisor, "STOPPING=1\nSTATUS=Saying goodbye to the players");
    await_progress();
}

/* Once we are stopping, systemd's stop timeout takes the watchdog's place. */
bool supervisor_is_due(const struct supervisor *supervisor, uint64_t now_ns) {
    return supervisor->interval_ns != 0 && !supervisor->is_stopping && now_ns >= supervisor->due_ns;
}

void supervisor_report_alive(struct supervisor *supervisor, uint32_t players, uint32_t rooms,
                             uint64_t now_ns) {
    bool has_changed = players != supervisor->players || rooms != supervisor->rooms;
    supervisor->players = players;
    supervisor->rooms = rooms;
    supervisor->due_ns = now_ns + supervisor->interval_ns;
    if (supervisor->has_watchdog || has_changed)
        report_with_status(supervisor, supervisor->has_watchdog ? "WATCHDOG=1\n" : "");
}

void supervisor_report_reloading(struct supervisor *supervisor) {
    char state[STATE_SIZE];
    (void)snprintf(state, sizeof state, "RELOADING=1\nMONOTONIC_USEC=%" PRIu64,
                   monotonic_ns() / 1000);
    report(supervisor, state);
}

void supervisor_report_reloaded(struct supervisor *supervisor) {
    if (!supervisor->is_stopping)
        report(supervisor, "READY=1");
}
