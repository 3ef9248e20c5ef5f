/* nestsim: the bots join, warm up, play while they are measured, and leave. Then it reports. */
#include "client-sim/swarm.h"
#include "server/util/monotonic.h"
#include "transport/address.h"

#include <errno.h>
#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { EXIT_USAGE = 2, LINGER_MS = 100, LAST_HOPS_SECONDS = 10 };

/* A terminal has one line rewritten; a log gets a new one, less often. */
enum { PROGRESS_TERMINAL_SECONDS = 1, PROGRESS_LOG_SECONDS = 5 };

/* ---- The report, for people and for programs */

struct report {
    const struct sim_counters *counters;
    const struct measures *measures; /* as they stood before the bots began to leave */
    const struct outages *outages;
    int64_t unix_offset_ms; /* from their clock to the wall's */
    uint32_t bots, playing_at_end, parties, parties_at_end;
    double seconds;      /* that the measures cover */
    double cpu_percent;  /* nestsim's own share of a core in that time */
    double late_percent; /* of the bots' ticks, those that were over a tick late or skipped */
    bool has_mods;
};

/* Past either of these, nestsim is what holds a run back. */
enum { OVERLOADED_CPU_PERCENT = 90, OVERLOADED_LATE_PERCENT = 2 };

/* True if the figures say more about nestsim than about the server. */
static bool report_is_overloaded(const struct report *report) {
    return report->cpu_percent > OVERLOADED_CPU_PERCENT ||
           report->late_percent > OVERLOADED_LATE_PERCENT;
}

static void print_times(const char *label, const struct histogram *times) {
    if (times->count > 0)
        printf("%-12s%u ms median, %u ms at the 99th percentile\n", label,
               histogram_percentile(times, 50), histogram_percentile(times, 99));
}

static void print_fleet(const struct report *report) {
    const uint64_t *counts = report->counters->counts;
    if (counts[COUNT_REDIRECTS] + counts[COUNT_HOPS] + counts[COUNT_OTHER_TRIES] > 0)
        printf("fleet       %" PRIu64 " redirects, %" PRIu64 " moves, %" PRIu64 " hops (%" PRIu64
               " without leaving)\n",
               counts[COUNT_REDIRECTS], counts[COUNT_MOVES], counts[COUNT_HOPS],
               counts[COUNT_HANDOVERS]);
    if (report->outages->count > 0)
        printf("outages     %" PRIu64 ", the longest that ended %" PRIu64 " ms; %" PRIu64
               " eggs lost from hand; %u playing at the end\n",
               report->outages->count, report->outages->longest_ms, counts[COUNT_CARRIERS_LOST],
               report->playing_at_end);
}

static void print_social(const struct report *report) {
    const uint64_t *counts = report->counters->counts;
    printf("chat        %" PRIu64 " lines said, %" PRIu64 " refused, %" PRIu64 " heard; %" PRIu64
           " updates of others' bases\n",
           counts[COUNT_LINES_SAID], counts[COUNT_LINES_REFUSED], report->measures->lines_heard,
           report->measures->base_updates);
    if (report->parties > 0)
        printf("parties     %" PRIu64 " of %u met, %" PRIu64 " split, %u together at the end\n",
               counts[COUNT_PARTIES_MET], report->parties, counts[COUNT_PARTIES_SPLIT],
               report->parties_at_end);
}

static void print_mods(const struct sim_counters *counters) {
    const uint64_t *counts = counters->counts;
    printf("mods        %" PRIu64 " purchases, %" PRIu64 " refused; %" PRIu64 " grants; %" PRIu64
           " failures\n",
           counts[COUNT_PURCHASES], counts[COUNT_PURCHASES_REFUSED], counts[COUNT_GRANTS],
           counts[COUNT_MOD_FAILURES]);
    fputs("tools       ", stdout);
    for (uint32_t i = 0; i < counters->tools.count; i++)
        printf("%" PRIu64 " %s, ", counters->tools.list[i].times, counters->tools.list[i].text);
    printf("%" PRIu64 " refused\n", counts[COUNT_TOOLS_REFUSED]);
}

static void report_print(const struct report *report) {
    const uint64_t *counts = report->counters->counts;
    const struct measures *measures = report->measures;
    if (counts[COUNT_JOINED] > report->bots)
        printf("bots        %u at a time, %" PRIu64, report->bots, counts[COUNT_JOINED]);
    else
        printf("bots        %" PRIu64 " of %u", counts[COUNT_JOINED], report->bots);
    printf(" joined, %" PRIu64 " resumed, %" PRIu64 " disconnected\n", counts[COUNT_RESUMES],
           counts[COUNT_DISCONNECTS]);
    if (counts[COUNT_JOINED] == 0)
        return;
    printf("eggs        %" PRIu64 " picked up, %" PRIu64 " delivered, %" PRIu64 " dropped\n",
           counts[COUNT_PICKUPS], counts[COUNT_DELIVERIES], counts[COUNT_DROPS]);
    printf("chases      %" PRIu64 " begun, %" PRIu64 " escaped, %" PRIu64 " caught\n",
           counts[COUNT_CHASES], counts[COUNT_ESCAPES], counts[COUNT_CATCHES]);
    printf("creatures   %" PRIu64 " catches\n", counts[COUNT_CREATURE_CATCHES]);
    printf("fights      %" PRIu64 " bat hits, %" PRIu64 " traps fired, %" PRIu64 " deaths\n",
           counts[COUNT_BAT_HITS], counts[COUNT_TRAP_TRIGGERS], counts[COUNT_DEATHS]);
    printf("bases       %" PRIu64 " hatched, %" PRIu64 " sold, %" PRIu64 " upgrades, %" PRIu64
           " slots bought\n",
           counts[COUNT_HATCHES], counts[COUNT_SALES], counts[COUNT_UPGRADES],
           counts[COUNT_SLOTS_BOUGHT]);
    print_social(report);
    if (report->has_mods)
        print_mods(report->counters);
    printf("snapshots   %.1f a second and %.1f skipped on purpose, over %.1f s\n",
           measures_rate(measures, measures->snapshots),
           measures_rate(measures, measures->snapshots_skipped), report->seconds);
    printf("traffic     %.0f bytes down and %.0f up, per bot per second\n",
           measures_rate(measures, measures->down_bytes),
           measures_rate(measures, measures->up_bytes));
    print_times("round trip", &measures->round_trip);
    print_times("actions", &measures->action);
    print_times("confirming", &measures->confirm);
    print_times("logging in", &report->counters->login);
    if (report->counters->pause.count > 0)
        printf("pauses      %u ms at the longest; %" PRIu64 " of %" PRIu64
               " carriers kept their egg\n",
               histogram_percentile(&report->counters->pause, 100), counts[COUNT_CARRIERS_RESUMED],
               counts[COUNT_CARRIERS_CUT_OFF]);
    print_fleet(report);
    printf("nestsim     %.0f%% of a core, %.1f%% of its ticks late\n", report->cpu_percent,
           report->late_percent);
    printf("violations  %" PRIu64 "\n", report->counters->violations.count);
}

static json_t *json_rounded(double value) {
    return json_real(round(value * 100) / 100);
}

static json_t *json_times(const struct histogram *times) {
    return json_pack("{sIsIsIsI}", "count", (json_int_t)times->count, "p50",
                     (json_int_t)histogram_percentile(times, 50), "p99",
                     (json_int_t)histogram_percentile(times, 99), "max",
                     (json_int_t)histogram_percentile(times, 100));
}

static json_t *json_text_counts(const struct text_counts *counts) {
    json_t *object = json_object();
    for (const struct text_count *it = counts->list; it < counts->list + counts->count; it++)
        json_object_set_new(object, it->text, json_integer((json_int_t)it->times));
    return object;
}

/* How many have made way for later ones. */
static uint64_t outages_omitted(const struct outages *outages) {
    return outages->count > OUTAGES_KEPT ? outages->count - OUTAGES_KEPT : 0;
}

static json_t *json_outage(const struct outage *outage, int64_t unix_offset_ms) {
    static const char *const causes[] = {
        [OUTAGE_CUT] = "cut", [OUTAGE_MOVE] = "move", [OUTAGE_HOP] = "hop"};
    json_t *until = outage->until_ms == OUTAGE_NEVER_ENDED
                        ? json_null()
                        : json_integer((json_int_t)outage->until_ms + unix_offset_ms);
    return json_pack("{sIsssIso}", "bot", (json_int_t)outage->bot, "cause", causes[outage->cause],
                     "from_unix_ms", (json_int_t)outage->from_ms + unix_offset_ms, "until_unix_ms",
                     until);
}

static json_t *json_outages(const struct report *report) {
    json_t *list = json_array();
    const struct outages *outages = report->outages;
    for (uint64_t i = outages_omitted(outages); i < outages->count; i++) {
        const struct outage *outage = &outages->latest[i % OUTAGES_KEPT];
        if (json_array_append_new(list, json_outage(outage, report->unix_offset_ms)) != 0) {
            json_decref(list);
            return NULL;
        }
    }
    return list;
}

/* False if it could not be made or written. */
static bool report_print_json(const struct report *report) {
    const struct measures *measures = report->measures;
    json_t *root = json_object();
    int failed = json_object_set_new(root, "bots", json_integer(report->bots));
    for (enum count count = 0; count < COUNT_KINDS; count++)
        failed |= json_object_set_new(root, count_name(count),
                                      json_integer((json_int_t)report->counters->counts[count]));

    const struct {
        const char *key;
        json_t *value;
    } rest[] = {
        {"violations", json_integer((json_int_t)report->counters->violations.count)},
        {"tool_uses_by_id", json_text_counts(&report->counters->tools)},
        {"grants_by_reason", json_text_counts(&report->counters->grants)},
        {"seconds", json_rounded(report->seconds)},
        {"snapshot_hz", json_rounded(measures_rate(measures, measures->snapshots))},
        {"skipped_hz", json_rounded(measures_rate(measures, measures->snapshots_skipped))},
        {"snapshots_missed", json_integer((json_int_t)measures->snapshots_missed)},
        {"base_updates", json_integer((json_int_t)measures->base_updates)},
        {"lines_heard", json_integer((json_int_t)measures->lines_heard)},
        {"down_bytes_per_bot_s", json_rounded(measures_rate(measures, measures->down_bytes))},
        {"up_bytes_per_bot_s", json_rounded(measures_rate(measures, measures->up_bytes))},
        {"rtt_ms", json_times(&measures->round_trip)},
        {"action_ms", json_times(&measures->action)},
        {"confirm_ms", json_times(&measures->confirm)},
        {"login_ms", json_times(&report->counters->login)},
        {"pause_ms", json_times(&report->counters->pause)},
        {"sim_cpu_percent", json_rounded(report->cpu_percent)},
        {"sim_late_percent", json_rounded(report->late_percent)},
        {"sim_overloaded", json_boolean(report_is_overloaded(report))},
        {"playing_at_end", json_integer(report->playing_at_end)},
        {"parties_at_end", json_integer(report->parties_at_end)},
        {"longest_outage_ms", json_integer((json_int_t)report->outages->longest_ms)},
        {"outages_omitted", json_integer((json_int_t)outages_omitted(report->outages))},
        {"outages", json_outages(report)},
    };
    for (size_t i = 0; i < sizeof rest / sizeof *rest; i++)
        failed |= json_object_set_new(root, rest[i].key, rest[i].value);

    bool good = !failed && json_dumpf(root, stdout, JSON_REAL_PRECISION(12)) == 0;
    json_decref(root);
    return good && putchar('\n') != EOF;
}

/* ---- The run */

struct run {
    struct sim_options options;
    struct sim_counters counters;
    struct measures measures;
    struct swarm_records records;
    struct swarm *swarm;
    bool failed, on_terminal;
    double began_seconds, progress_seconds;

    double paced_seconds; /* when the pace was last judged, and the stats then */
    struct swarm_stats paced;
    bool is_behind;
};

static volatile sig_atomic_t interrupted;

static void interrupt(int number) {
    interrupted = number;
}

static double now_seconds(void) {
    return seconds_from_ns(monotonic_ns());
}

static double percent(double part, double whole) {
    return whole > 0 ? 100 * part / whole : 0;
}

static double late_percent(struct swarm_stats before, struct swarm_stats after) {
    return percent((double)(after.late_turns - before.late_turns),
                   (double)(after.turns - before.turns));
}

/* Anything else that is printed starts at the left margin, and need only clear what is there. */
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
    const uint64_t *counts = run->counters.counts;
    clear_progress(run);
    fprintf(stderr,
            "%4.0f s: %u playing, %" PRIu64 " taken, %" PRIu64 " delivered, %" PRIu64
            " caught, %" PRIu64 " violations%c",
            run->progress_seconds, swarm_stats(run->swarm).playing, counts[COUNT_PICKUPS],
            counts[COUNT_DELIVERIES], counts[COUNT_CATCHES], run->counters.violations.count,
            run->on_terminal ? '\r' : '\n');
}

/* The report covers only the measured play, and a run may have no end, so this is said at once. */
static void warn_if_behind(struct run *run) {
    double seconds = now_seconds() - run->began_seconds;
    if (run->options.quiet || seconds < run->paced_seconds + 1)
        return;
    struct swarm_stats stats = swarm_stats(run->swarm);
    double late = late_percent(run->paced, stats);
    run->paced = stats;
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
    struct swarm_stats stats = swarm_stats(run->swarm);
    if (run->failed || stats.waiting + stats.playing == 0)
        return false;
    run->failed = !swarm_take_turn(run->swarm);
    warn_if_behind(run);
    show_progress(run);
    return true;
}

static void join(struct run *run) {
    while (!interrupted && swarm_stats(run->swarm).waiting > 0 && take_turn(run))
        continue;
    clear_progress(run);
    if (!run->options.quiet)
        fprintf(stderr, "nestsim: %" PRIu64 " of %u bots joined in %.1f s\n",
                run->counters.counts[COUNT_JOINED], run->options.bots,
                now_seconds() - run->began_seconds);
}

static void play(struct run *run, double seconds) {
    double end = now_seconds() + seconds;
    while (!interrupted && now_seconds() < end && take_turn(run))
        continue;
}

static struct report measure(struct run *run) {
    double began = now_seconds();
    clock_t began_cpu = clock();
    struct swarm_stats before = swarm_stats(run->swarm);
    /* An early bot can deliver before the last has joined, and only a warm-up leaves that out. */
    run->measures = run->counters.measures;
    memset(&run->counters.measures, 0, sizeof run->counters.measures);
    if (run->options.warm_up_seconds == 0)
        run->counters.measures.confirm = run->measures.confirm;
    play(run, run->options.seconds > 0 ? run->options.seconds : HUGE_VAL);

    double seconds = now_seconds() - began;
    double cpu_seconds = (double)(clock() - began_cpu) / CLOCKS_PER_SEC;
    struct swarm_stats after = swarm_stats(run->swarm);
    run->measures = run->counters.measures;
    return (struct report){
        .counters = &run->counters,
        .measures = &run->measures,
        .outages = run->records.outages,
        .unix_offset_ms = wall_clock_unix_ms() - (int64_t)monotonic_ms(),
        .bots = run->options.bots,
        .parties = after.parties,
        .seconds = seconds,
        .cpu_percent = after.turns > before.turns ? percent(cpu_seconds, seconds) : 0,
        .late_percent = late_percent(before, after),
        .has_mods = run->options.mods,
    };
}

/* A bot that is only between two servers has not been lost, so it is given time to arrive. */
static uint32_t count_in_play(struct run *run) {
    swarm_stop_hopping(run->swarm);
    double end = now_seconds() + LAST_HOPS_SECONDS;
    while (swarm_is_moving(run->swarm) && now_seconds() < end && take_turn(run))
        continue;
    return swarm_count_in_play(run->swarm);
}

static void leave(struct run *run) {
    swarm_leave(run->swarm);
    while (take_turn(run))
        continue;
    /* The slowest confirmations are the likeliest to have come after the end. */
    run->measures.confirm = run->counters.measures.confirm;

    /* Stay to acknowledge the server's last messages, or it would keep repeating them. */
    struct impairment link = run->options.impairment;
    double end = now_seconds() + (LINGER_MS + link.round_trip_ms + link.jitter_ms) / 1000;
    while (!run->failed && now_seconds() < end)
        run->failed = !swarm_take_turn(run->swarm);
    clear_progress(run);
}

static int finish(const struct run *run, const struct report *report) {
    if (report_is_overloaded(report))
        fprintf(
            stderr,
            "nestsim: nestsim itself was the bottleneck (%.0f%% of a core, %.1f%% of ticks "
            "late), so the figures understate the server; run fewer bots, or share them between "
            "two nestsims on free cores, each with its own --seed and --identity-dir\n",
            report->cpu_percent, report->late_percent);
    bool written = true;
    if (run->options.json)
        written = report_print_json(report);
    else
        report_print(report);
    if (!written || fflush(stdout) != 0) {
        perror("nestsim: cannot write the report");
        return EXIT_FAILURE;
    }
    bool clean =
        run->counters.violations.count == 0 && run->counters.counts[COUNT_JOIN_FAILURES] == 0;
    return clean && !run->failed ? EXIT_SUCCESS : EXIT_FAILURE;
}

static bool find_servers(const struct sim_options *options, struct sim_server *servers) {
    bool good = true;
    for (uint32_t i = 0; i < options->server_count; i++) {
        const char *cause = sim_server_find(&servers[i], options->servers[i]);
        if (cause) {
            fprintf(stderr, "nestsim: --connect %s: %s\n", options->servers[i], cause);
            good = false;
        }
    }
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

int main(int argc, char **argv) {
    static struct identity identities[SIM_BOTS_MAX];
    static struct sim_server servers[SIM_SERVERS_MAX];
    static struct outages outages;
    static struct run run;
    run.records.outages = &outages;
    run.records.identities = identities;
    enum options_verdict verdict = sim_options_parse(&run.options, argc, argv);
    if (verdict != OPTIONS_RUN)
        return verdict == OPTIONS_ANSWERED ? EXIT_SUCCESS : EXIT_USAGE;
    if (!find_servers(&run.options, servers) || !load_identities(&run.options, identities))
        return EXIT_USAGE;
    const char *ledger = run.options.ledger;
    if (ledger && !(run.records.ledger = fopen(ledger, "ae"))) {
        fprintf(stderr, "nestsim: --ledger: cannot open %s: %s\n", ledger, strerror(errno));
        return EXIT_USAGE;
    }

    run.counters.violations.log = stderr;
    run.on_terminal = isatty(STDERR_FILENO);
    run.began_seconds = now_seconds();
    run.swarm = swarm_create(&run.options, servers, run.records, &run.counters);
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
    report.parties_at_end = swarm_count_parties_together(run.swarm);
    leave(&run);
    swarm_destroy(run.swarm);
    return finish(&run, &report);
}
