#include "server/daemon/loop.h"

#include <event2/event.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>

#include "server/agones/agones.h"
#include "server/daemon/tick_timing.h"
#include "server/util/log.h"
#include "server/util/monotonic.h"
#include "server/util/supervisor.h"

/* Just past the two seconds after which the transport gives up on a goodbye. */
#define GOODBYES_WITHIN_NS (2500 * NS_PER_MS)
/* When rooms are kept, everybody else is waiting, and whoever misses the notice will reconnect. */
#define RESTART_NOTICES_WITHIN_NS (400 * NS_PER_MS)
#define STALL_WARNING_INTERVAL_NS (10 * NS_PER_SECOND)
#define ENDLESS UINT64_MAX

enum { ON_TICK, ON_WAKE, ON_DATAGRAM, ON_SIGTERM, ON_SIGINT, EVENT_COUNT };

struct loop {
    struct server *server;
    const struct state_dir *state_dir;
    struct save_file *save_file;
    struct loop_status *status;
    const struct settings *settings;
    struct tick_clock clock;
    uint32_t ticks_owed; /* taken from the clock, and yet to run */
    struct load_gauge gauge;
    struct supervisor supervisor;
    struct agones *agones; /* NULL unless under Agones */
    struct event_base *base;
    struct event *events[EVENT_COUNT];
    uint64_t stopping_since_ns;
    uint64_t skips_reported, stall_warning_ns, commits_reported;
    bool has_failed;
};

static void await(struct loop *loop, int event, uint64_t timeout_ns) {
    uint64_t timeout_us = timeout_ns / 1000 + (timeout_ns % 1000 > 0);
    struct timeval timeout = {(time_t)(timeout_us / 1000000), (suseconds_t)(timeout_us % 1000000)};
    if (event_add(loop->events[event], timeout_ns == ENDLESS ? NULL : &timeout) != 0) {
        loop->has_failed = true;
        event_base_loopbreak(loop->base);
    }
}

static void await_tick(struct loop *loop) {
    uint64_t deadline_ns = loop->ticks_owed > 0 ? 0 : tick_clock_deadline_ns(&loop->clock);
    uint64_t now_ns = monotonic_ns();
    await(loop, ON_TICK, deadline_ns > now_ns ? deadline_ns - now_ns : 0);
}

static void publish_load(struct loop *loop) {
    loop->status->load = loop->gauge.load;
    if (loop->gauge.is_overloaded == server_context(loop->server)->is_overloaded)
        return;
    server_set_overloaded(loop->server, loop->gauge.is_overloaded);
    if (loop->gauge.is_overloaded)
        log_warning(
            "overloaded: ticks need %.0f%% of their time (limits.overload_share), so nobody "
            "new can join",
            100 * loop->gauge.load);
    else
        log_warning("no longer overloaded: new players can join");
}

/* Only a tick feeds the watchdog, renews a lease or pings Agones, so a sleep must end in time. */
static uint64_t max_sleep_ns(const struct loop *loop) {
    uint64_t heartbeat_ms = server_max_sleep_ms(loop->server);
    uint64_t sleep_ns = heartbeat_ms == ENDLESS ? ENDLESS : heartbeat_ms * NS_PER_MS;
    if (loop->supervisor.interval_ns != 0)
        sleep_ns = MIN(sleep_ns, loop->supervisor.interval_ns);
    if (loop->agones)
        sleep_ns = MIN(sleep_ns, agones_max_sleep_ns(loop->agones, monotonic_ns()));
    return sleep_ns;
}

static void sleep_until_needed(struct loop *loop) {
    loop->ticks_owed = 0;
    loop->gauge = (struct load_gauge){.tick_rate = loop->clock.tick_rate};
    publish_load(loop);
    await(loop, ON_DATAGRAM, max_sleep_ns(loop));
}

static void warn_of_stall(struct loop *loop, uint64_t now_ns) {
    uint64_t skipped = loop->clock.ticks_skipped - loop->skips_reported;
    if (skipped == 0 || now_ns < loop->stall_warning_ns)
        return;
    log_warning("skipped %" PRIu64 " ticks: the process was stalled or is short of CPU", skipped);
    loop->skips_reported = loop->clock.ticks_skipped;
    loop->stall_warning_ns = now_ns + STALL_WARNING_INTERVAL_NS;
}

static void tick(struct loop *loop) {
    uint64_t start_ns = monotonic_ns();
    uint64_t start_cpu_ns = thread_cpu_ns();
    uint64_t now_ms = start_ns / NS_PER_MS;
    server_set_wall_clock(loop->server, wall_clock_unix_ms(), now_ms);
    server_tick(loop->server, now_ms);

    uint64_t end_ns = monotonic_ns();
    time_histogram_add(&loop->status->tick_times, end_ns - start_ns);
    load_gauge_add(&loop->gauge, thread_cpu_ns() - start_cpu_ns, end_ns,
                   loop->settings->limits.overload_share);
    publish_load(loop);
}

/* Saves are worth a longer wait than goodbyes. */
static bool has_waited_enough(const struct loop *loop, uint64_t now_ns) {
    uint64_t waited_ns = now_ns - loop->stopping_since_ns;
    bool keeps_rooms = loop->settings->restart.keep_seconds > 0 && !loop->agones;
    if (store_jobs_waiting(server_context(loop->server)->store) == 0)
        return waited_ns >= (keeps_rooms ? RESTART_NOTICES_WITHIN_NS : GOODBYES_WITHIN_NS);
    return (double)waited_ns >= loop->settings->store.stop_seconds * (double)NS_PER_SECOND;
}

/* A pod does not come back, so it leaves no save, and asks nobody to wait for it. */
static void stop(struct loop *loop, const char *cause) {
    log_info("stopping on %s", cause);
    supervisor_report_stopping(&loop->supervisor);
    if (loop->agones)
        server_stop(loop->server);
    else
        save_file_write(loop->save_file, loop->server);
    loop->stopping_since_ns = monotonic_ns();
    loop->status->is_stopping = true;
}

/* Waiting for a store that does not answer is no progress. */
static void report_last_saves(struct loop *loop) {
    struct store_stats stats;
    store_read_stats(server_context(loop->server)->store, &stats);
    if (stats.commits != loop->commits_reported)
        supervisor_report_progress();
    loop->commits_reported = stats.commits;
}

/* Of a database that was removed, until it has been rescued or backed up. */
static bool holds_only_copy(const struct loop *loop) {
    struct file_fault fault;
    return state_dir_has_fault(loop->state_dir, &fault) && fault.is_only_copy;
}

/* Agones is told last, since it then begins to delete the pod. */
static void finish(struct loop *loop, uint64_t now_ns) {
    if (loop->agones && !agones_shut_down(loop->agones, now_ns))
        await_tick(loop);
    else
        event_base_loopbreak(loop->base);
}

/* One tick a turn, even to catch up, so that nestctl, HTTP and signals wait for one at most. */
static void on_tick(evutil_socket_t descriptor, short what, void *context) {
    (void)descriptor, (void)what;
    struct loop *loop = context;
    uint64_t now_ns = monotonic_ns();
    if (loop->ticks_owed == 0)
        loop->ticks_owed =
            tick_clock_take(&loop->clock, loop->settings->server.max_frame_seconds, now_ns);
    loop->status->ticks_skipped = loop->clock.ticks_skipped;
    bool is_due = loop->ticks_owed > 0;
    if (is_due) {
        loop->ticks_owed--;
        tick(loop);
    }
    save_file_retire_old(loop->save_file, loop->server);
    warn_of_stall(loop, now_ns);
    if (is_due && supervisor_is_due(&loop->supervisor, now_ns))
        supervisor_report_alive(&loop->supervisor, server_player_count(loop->server),
                                lobby_info(server_lobby(loop->server))->match_count, now_ns);
    if (is_due && loop->agones) {
        agones_report_alive(loop->agones, now_ns);
        if (!loop_is_stopping(loop) && agones_is_drained(loop->agones, now_ns))
            stop(loop, "the end of the drain");
    }

    bool is_idle = server_is_idle(loop->server);
    bool is_stopping = loop_is_stopping(loop);
    if (is_stopping)
        report_last_saves(loop);
    if (is_stopping && (is_idle || has_waited_enough(loop, now_ns)) && !holds_only_copy(loop))
        finish(loop, now_ns);
    else if (is_idle && !is_stopping)
        sleep_until_needed(loop);
    else
        await_tick(loop);
}

static void resume(struct loop *loop) {
    tick_clock_resume(&loop->clock, monotonic_ns());
    await_tick(loop);
}

/* The datagram is left for the tick to read, so stray ones cost no more than the tick rate. */
static void on_datagram(evutil_socket_t descriptor, short what, void *context) {
    (void)descriptor, (void)what;
    resume(context);
}

static void on_wake(evutil_socket_t descriptor, short what, void *context) {
    (void)descriptor, (void)what;
    struct loop *loop = context;
    if (event_pending(loop->events[ON_DATAGRAM], EV_READ, NULL)) {
        event_del(loop->events[ON_DATAGRAM]);
        resume(loop);
    }
}

/* A repeat changes nothing: a terminal and a wrapper script often both send one. */
static void on_signal(evutil_socket_t number, short what, void *context) {
    (void)what;
    struct loop *loop = context;
    if (loop_is_stopping(loop))
        return;
    if (loop->agones && number == SIGTERM) {
        loop->status->is_evicted = true;
        agones_evict(loop->agones, monotonic_ns());
    } else {
        stop(loop, number == SIGINT ? "SIGINT" : "SIGTERM");
    }
    if (!loop->agones && server_is_idle(loop->server) && !holds_only_copy(loop))
        event_base_loopbreak(loop->base);
    else
        event_active(loop->events[ON_WAKE], 0, 0);
}

static void log_for_libevent(int severity, const char *message) {
    log_at(severity >= EVENT_LOG_WARN ? LOG_LEVEL_WARNING : LOG_LEVEL_DEBUG, "libevent: %s",
           message);
}

/* The default timer is milliseconds out, and a cached time would add the tick's own length. */
static struct event_base *create_precise_base(void) {
    struct event_config *config = event_config_new();
    if (!config)
        return NULL;
    event_config_set_flag(config, EVENT_BASE_FLAG_PRECISE_TIMER | EVENT_BASE_FLAG_NO_CACHE_TIME);
    struct event_base *base = event_base_new_with_config(config);
    event_config_free(config);
    return base;
}

static bool create_events(struct loop *loop, int descriptor) {
    loop->events[ON_TICK] = evtimer_new(loop->base, on_tick, loop);
    loop->events[ON_WAKE] = event_new(loop->base, -1, 0, on_wake, loop);
    loop->events[ON_DATAGRAM] = event_new(loop->base, descriptor, EV_READ, on_datagram, loop);
    loop->events[ON_SIGTERM] = evsignal_new(loop->base, SIGTERM, on_signal, loop);
    loop->events[ON_SIGINT] = evsignal_new(loop->base, SIGINT, on_signal, loop);
    for (int i = 0; i < EVENT_COUNT; i++)
        if (!loop->events[i] || (i >= ON_DATAGRAM && event_add(loop->events[i], NULL) != 0))
            return false;
    return true;
}

struct loop *loop_create(struct loop_options options) {
    struct loop *loop = malloc(sizeof *loop);
    if (!loop)
        return NULL;
    event_set_log_callback(log_for_libevent);
    const struct settings *settings = server_settings(options.server);
    *loop = (struct loop){
        .server = options.server,
        .state_dir = options.state_dir,
        .save_file = options.save_file,
        .status = options.status,
        .settings = settings,
        .clock = {.tick_rate = settings->server.tick_rate, .origin_ns = monotonic_ns()},
        .gauge.tick_rate = settings->server.tick_rate,
        .base = create_precise_base(),
    };
    if (loop->base && create_events(loop, options.socket) &&
        (!agones_is_wanted() || (loop->agones = agones_create(loop->base, loop->server))))
        return loop;
    loop_destroy(loop);
    return NULL;
}

void loop_destroy(struct loop *loop) {
    if (!loop)
        return;
    /* Freeing the events restores the default action, and a late repeat would kill us mid-exit. */
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGTERM);
    sigaddset(&stops, SIGINT);
    pthread_sigmask(SIG_BLOCK, &stops, NULL);

    agones_destroy(loop->agones);
    for (int i = 0; i < EVENT_COUNT; i++)
        if (loop->events[i])
            event_free(loop->events[i]);
    if (loop->base)
        event_base_free(loop->base);
    free(loop);
}

bool loop_run(struct loop *loop, const char *address) {
    supervisor_report_ready(&loop->supervisor, address);
    if (server_is_idle(loop->server))
        sleep_until_needed(loop);
    else
        resume(loop);
    return event_base_dispatch(loop->base) == 0 && !loop->has_failed;
}

struct event_base *loop_base(const struct loop *loop) {
    return loop->base;
}

struct event *loop_wake_event(const struct loop *loop) {
    return loop->events[ON_WAKE];
}

struct supervisor *loop_supervisor(struct loop *loop) {
    return &loop->supervisor;
}

bool loop_is_stopping(const struct loop *loop) {
    return loop->status->is_stopping;
}
