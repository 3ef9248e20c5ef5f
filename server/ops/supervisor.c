#include "server/ops/supervisor.h"

#include <config.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef HAVE_SYSTEMD
#include <systemd/sd-daemon.h>
#endif

#include "server/ops/log.h"

static void report(const char *state) {
#ifdef HAVE_SYSTEMD
    int result = sd_notify(0, state);
    if (result < 0)
        log_warning("cannot report to systemd: %s", strerror(-result));
#else
    (void)state;
    if (getenv("NOTIFY_SOCKET"))
        log_warning("cannot report to systemd: built without libsystemd; use Type=exec");
#endif
}

void supervisor_report_ready(const char *address) {
    char state[128];
    (void)snprintf(state, sizeof state, "READY=1\nSTATUS=Listening on %s", address);
    report(state);
}

void supervisor_report_stopping(void) {
    report("STOPPING=1\nSTATUS=Saying goodbye to the players");
}
