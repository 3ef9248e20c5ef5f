/* nestsim: the bots join, warm up, play while they are measured, and leave. */
#include "client-sim/report.h"
#include "client-sim/swarm.h"
#include "transport/address.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { EXIT_USAGE = 2, LINGER_MS = 100, LAST_HOPS_SECONDS = 10 };

/* A terminal has one line rewritten; a log gets a new one, less often. */
enum { PROGRESS_TERMINAL_SECONDS = 1, PROGRESS_LOG_SECONDS = 5 };

struct run {
    struct sim_options options;
    struct tally tally;
    struct measures measures;
    struct swarm_records records;
    struct swarm *swarm;
    bool failed, on_terminal;
    double began_seconds, progress_seconds;

    double paced_seconds; /* when the pace was last judged, and the census then */
    struct swarm_census paced;
    bool is_behind;
};

static volatile sig_atomic_t interrupted;

static void interrupt(int number) {
    interrupted = number;
}

static double now_seconds(void) {
    return (double)swarm_now_us() / 1e6;
}

static int64_t unix_offset_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000 - (int64_t)(swarm_now_us() / 1000);
}

static double cpu_seconds(void) {
    return (double)clock() / CLOCKS_PER_SEC;
}

static double percent(double part, double whole) {
    return whole > 0 ? 100 * part / whole : 0;
}

static double late_percent(struct swarm_census before, struct swarm_census after) {
    return percent((double)(after.late_turns - before.late_turns),
                   (double)(after.turns - before.turns));
}

/* Anything else that is printed starts at the left margin, and needs only to clear what is there.
 */
static void clear_progress(const struct run *run) {
    if (run->on_terminal && !run->options.quiet)
        fputs("\033[K", stderr);
}

static void show_progress(struct run *run) {
    double seconds = now_seconds() - run->began_seconds;
    double period = run->on_terminal ? PROGRESS_TERMINAL_SECONDS : PROGRESS_LOG_SECONDS;
    if (run->options.quiet || seconds < run->progress_seconds + period)
        return;
    run->progress_seconds = floor(seconds);
    const uint64_t *counts = run->tally.counts;
    clear_progress(run);
    fprintf(stderr,
            "%4.0f s: %u playing, %" PRIu64 " taken, %" PRIu64 " delivered, %" PRIu64
            " caught, %" PRIu64 " violations%c",
            run->progress_seconds, swarm_census(run->swarm).playing, counts[COUNT_PICKUPS],
            counts[COUNT_DELIVERIES], counts[COUNT_CATCHES], run->tally.violations.count,
            run->on_terminal ? '\r' : '\n');
}

/* The report covers only the measured play, and a run may have no end, so this is said at once. */
static void judge_pace(struct run *run) {
    double seconds = now_seconds() - run->began_seconds;
    if (run->options.quiet || seconds < run->paced_seconds + 1)
        return;
    struct swarm_census census = swarm_census(run->swarm);
    double late = late_percent(run->paced, census);
    run->paced = census;
    run->paced_seconds = seconds;
    bool was_behind = run->is_behind;
    run->is_behind = late > OVERLOADED_LATE_PERCENT;
    if (was_behind || !run->is_behind)
        return;
    clear_progress(run);
    fprintf(stderr,
            "nestsim: at %.0f s nestsim itself fell behind, with %.0f%% of its ticks late\n",
            seconds, late);
}

/* False once there is nobody left to play. */
static bool take_turn(struct run *run) {
    struct swarm_census census = swarm_census(run->swarm);
    if (run->failed || census.waiting + census.playing == 0)
        return false;
    run->failed = !swarm_take_turn(run->swarm);
    judge_pace(run);
    show_progress(run);
    return true;
}

static void join(struct run *run) {
    while (!interrupted && swarm_census(run->swarm).waiting > 0 && take_turn(run))
        continue;
    clear_progress(run);
    if (!run->options.quiet)
        fprintf(stderr, "nestsim: %" PRIu64 " of %u bots joined in %.1f s\n",
                run->tally.counts[COUNT_JOINED], run->options.bots,
                now_seconds() - run->began_seconds);
}

static void play(struct run *run, double seconds) {
    double end = now_seconds() + seconds;
    while (!interrupted && now_seconds() < end && take_turn(run))
        continue;
}

static struct report measure(struct run *run) {
    double began = now_seconds(), began_cpu = cpu_seconds();
    struct swarm_census before = swarm_census(run->swarm);
    /* An early bot can deliver before the last has joined, and only a warm-up leaves that out. */
    run->measures = run->tally.measures;
    memset(&run->tally.measures, 0, sizeof run->tally.measures);
    if (run->options.warm_up_seconds == 0)
        run->tally.measures.confirm = run->measures.confirm;
    play(run, run->options.seconds > 0 ? run->options.seconds : HUGE_VAL);

    double seconds = now_seconds() - began;
    struct swarm_census after = swarm_census(run->swarm);
    run->measures = run->tally.measures;
    return (struct report){
        .tally = &run->tally,
        .measures = &run->measures,
        .outages = run->records.outages,
        .unix_offset_ms = unix_offset_ms(),
        .bots = run->options.bots,
        .seconds = seconds,
        .cpu_percent = after.turns > before.turns ? percent(cpu_seconds() - began_cpu, seconds) : 0,
        .late_percent = late_percent(before, after),
    };
}

/* A bot that is only between two servers has not been lost, so it is given time to arrive. */
static uint32_t count_in_play(struct run *run) {
    swarm_stop_hopping(run->swarm);
    double end = now_seconds() + LAST_HOPS_SECONDS;
    while (swarm_is_hopping(run->swarm) && now_seconds() < end && take_turn(run))
        continue;
    return swarm_count_in_play(run->swarm);
}

static void leave(struct run *run) {
    swarm_leave(run->swarm);
    while (take_turn(run))
        continue;
    /* The slowest confirmations are the likeliest to have come after the end. */
    run->measures.confirm = run->tally.measures.confirm;

    /* Stay to acknowledge the server's last words, or it would keep repeating them. */
    struct impairment link = run->options.impairment;
    double end = now_seconds() + (LINGER_MS + link.round_trip_ms + link.jitter_ms) / 1000;
    while (!run->failed && now_seconds() < end)
        run->failed = !swarm_take_turn(run->swarm);
    clear_progress(run);
}

static int conclude(const struct run *run, const struct report *report) {
    if (report_is_overloaded(report))
        fprintf(stderr,
                "nestsim: nestsim itself was the bottleneck (%.0f%% of a core, %.1f%% of ticks "
                "late), so the figures understate the server; run fewer bots, or on a free core\n",
                report->cpu_percent, report->late_percent);
    bool written = true;
    if (run->options.json)
        written = report_print_json(report, stdout);
    else
        report_print(report, stdout);
    if (!written || fflush(stdout) != 0) {
        perror("nestsim: cannot write the report");
        return EXIT_FAILURE;
    }
    bool clean = run->tally.violations.count == 0 && run->tally.counts[COUNT_JOIN_FAILURES] == 0;
    return clean && !run->failed ? EXIT_SUCCESS : EXIT_FAILURE;
}

static bool find_server(const char *text, struct address *server) {
    const char *cause = "port 0 cannot be called; give the port that the server listens on";
    struct address found;
    if (address_resolve(text, &found, &cause) && found.port != 0) {
        *server = found;
        return true;
    }
    fprintf(stderr, "nestsim: --connect %s: %s\n", text, cause);
    return false;
}

static bool find_servers(const struct sim_options *options, struct address *servers) {
    bool good = true;
    for (uint32_t i = 0; i < options->server_count; i++)
        good = find_server(options->servers[i], &servers[i]) && good;
    return good;
}

/* All are read before any bot joins, so that a damaged one spoils no run halfway. */
static bool load_identities(const struct sim_options *options, struct identity *identities) {
    const char *directory = options->identity_directory;
    bool good = !directory || identity_prepare(directory);
    for (uint32_t i = 0; directory && good && i < options->bots; i++)
        good = identity_load(directory, i + 1, &identities[i]);
    return good;
}

static bool open_ledger(const char *path, FILE **ledger) {
    *ledger = path ? fopen(path, "ae") : NULL;
    if (path && !*ledger)
        fprintf(stderr, "nestsim: --ledger: cannot open %s: %s\n", path, strerror(errno));
    return !path || *ledger;
}

int main(int argc, char **argv) {
    static struct identity identities[SIM_BOTS_MAX];
    static struct address servers[SIM_SERVERS_MAX];
    static struct outages outages;
    static struct run run;
    run.records.outages = &outages;
    run.records.identities = identities;
    enum options_verdict verdict = sim_options_parse(&run.options, argc, argv);
    if (verdict != OPTIONS_RUN)
        return verdict == OPTIONS_ANSWERED ? EXIT_SUCCESS : EXIT_USAGE;
    if (!find_servers(&run.options, servers) || !load_identities(&run.options, identities) ||
        !open_ledger(run.options.ledger, &run.records.ledger))
        return EXIT_USAGE;

    run.tally.violations.log = stderr;
    run.on_terminal = isatty(STDERR_FILENO);
    run.began_seconds = now_seconds();
    run.swarm = swarm_create(&run.options, servers, run.records, &run.tally);
    if (!run.swarm) {
        fprintf(stderr, "nestsim: cannot open the bots' sockets: %s\n", strerror(errno));
        return EXIT_FAILURE;
    }
    struct sigaction action = {.sa_handler = interrupt, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);

    join(&run);
    play(&run, run.options.warm_up_seconds);
    struct report report = measure(&run);
    report.playing_at_end = count_in_play(&run);
    leave(&run);
    swarm_destroy(run.swarm);
    return conclude(&run, &report);
}
