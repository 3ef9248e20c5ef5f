#include "client-sim/report.h"

#include <inttypes.h>
#include <jansson.h>
#include <math.h>

bool report_is_overloaded(const struct report *report) {
    return report->cpu_percent > OVERLOADED_CPU_PERCENT ||
           report->late_percent > OVERLOADED_LATE_PERCENT;
}

static void print_times(FILE *out, const char *label, const struct histogram *times) {
    if (times->count > 0)
        fprintf(out, "%-12s%u ms median, %u ms at the 99th percentile\n", label,
                histogram_percentile(times, 50), histogram_percentile(times, 99));
}

static void print_travels(const struct report *report, FILE *out) {
    const uint64_t *counts = report->tally->counts;
    if (counts[COUNT_REDIRECTS] + counts[COUNT_HOPS] + counts[COUNT_OTHER_TRIES] > 0)
        fprintf(out,
                "fleet       %" PRIu64 " redirects, %" PRIu64 " moves, %" PRIu64 " hops (%" PRIu64
                " without leaving)\n",
                counts[COUNT_REDIRECTS], counts[COUNT_MOVES], counts[COUNT_HOPS],
                counts[COUNT_HANDOVERS]);
    if (report->outages->count > 0)
        fprintf(out,
                "outages     %" PRIu64 ", the longest that ended %" PRIu64 " ms; %" PRIu64
                " eggs lost from hand; %u playing at the end\n",
                report->outages->count, report->outages->longest_ms, counts[COUNT_CARRIERS_LOST],
                report->playing_at_end);
}

void report_print(const struct report *report, FILE *out) {
    const uint64_t *counts = report->tally->counts;
    const struct measures *measures = report->measures;
    if (counts[COUNT_JOINED] > report->bots)
        fprintf(out, "bots        %u at a time, %" PRIu64, report->bots, counts[COUNT_JOINED]);
    else
        fprintf(out, "bots        %" PRIu64 " of %u", counts[COUNT_JOINED], report->bots);
    fprintf(out, " joined, %" PRIu64 " resumed, %" PRIu64 " disconnected\n", counts[COUNT_RESUMES],
            counts[COUNT_DISCONNECTS]);
    if (counts[COUNT_JOINED] == 0)
        return;
    fprintf(out, "eggs        %" PRIu64 " picked up, %" PRIu64 " delivered, %" PRIu64 " dropped\n",
            counts[COUNT_PICKUPS], counts[COUNT_DELIVERIES], counts[COUNT_DROPS]);
    fprintf(out, "chases      %" PRIu64 " begun, %" PRIu64 " escaped, %" PRIu64 " caught\n",
            counts[COUNT_CHASES], counts[COUNT_ESCAPES], counts[COUNT_CATCHES]);
    fprintf(out, "creatures   %" PRIu64 " catches\n", counts[COUNT_CREATURE_CATCHES]);
    fprintf(out, "fights      %" PRIu64 " bat hits, %" PRIu64 " traps fired, %" PRIu64 " deaths\n",
            counts[COUNT_BAT_HITS], counts[COUNT_TRAP_TRIGGERS], counts[COUNT_DEATHS]);
    fprintf(out, "bases       %" PRIu64 " hatched, %" PRIu64 " sold, %" PRIu64 " upgrades\n",
            counts[COUNT_HATCHES], counts[COUNT_SALES], counts[COUNT_UPGRADES]);
    fprintf(out, "snapshots   %.1f a second, over %.1f s\n",
            measures_rate(measures, measures->snapshots), report->seconds);
    fprintf(out, "traffic     %.0f bytes down and %.0f up, per bot per second\n",
            measures_rate(measures, measures->down_bytes),
            measures_rate(measures, measures->up_bytes));
    print_times(out, "round trip", &measures->round_trip);
    print_times(out, "actions", &measures->action);
    print_times(out, "confirming", &measures->confirm);
    print_times(out, "logging in", &report->tally->login);
    if (report->tally->pause.count > 0)
        fprintf(out,
                "pauses      %u ms at the longest; %" PRIu64 " of %" PRIu64
                " carriers kept their egg\n",
                histogram_percentile(&report->tally->pause, 100), counts[COUNT_CARRIERS_RESUMED],
                counts[COUNT_CARRIERS_CUT_OFF]);
    print_travels(report, out);
    fprintf(out, "nestsim     %.0f%% of a core, %.1f%% of its ticks late\n", report->cpu_percent,
            report->late_percent);
    fprintf(out, "violations  %" PRIu64 "\n", report->tally->violations.count);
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

static json_t *json_outage(const struct outage *outage, int64_t unix_offset_ms) {
    json_t *until = outage->until_ms == OUTAGE_NEVER_ENDED
                        ? json_null()
                        : json_integer((json_int_t)outage->until_ms + unix_offset_ms);
    return json_pack("{sIsssIso}", "bot", (json_int_t)outage->bot, "cause",
                     outage_cause_name(outage->cause), "from_unix_ms",
                     (json_int_t)outage->from_ms + unix_offset_ms, "until_unix_ms", until);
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

bool report_print_json(const struct report *report, FILE *out) {
    const struct measures *measures = report->measures;
    json_t *root = json_object();
    int failed = json_object_set_new(root, "bots", json_integer(report->bots));
    for (enum count count = 0; count < COUNT_KINDS; count++)
        failed |= json_object_set_new(root, count_name(count),
                                      json_integer((json_int_t)report->tally->counts[count]));

    const struct {
        const char *key;
        json_t *value;
    } rest[] = {
        {"violations", json_integer((json_int_t)report->tally->violations.count)},
        {"seconds", json_rounded(report->seconds)},
        {"snapshot_hz", json_rounded(measures_rate(measures, measures->snapshots))},
        {"snapshots_missed", json_integer((json_int_t)measures->snapshots_missed)},
        {"down_bytes_per_bot_s", json_rounded(measures_rate(measures, measures->down_bytes))},
        {"up_bytes_per_bot_s", json_rounded(measures_rate(measures, measures->up_bytes))},
        {"rtt_ms", json_times(&measures->round_trip)},
        {"action_ms", json_times(&measures->action)},
        {"confirm_ms", json_times(&measures->confirm)},
        {"login_ms", json_times(&report->tally->login)},
        {"pause_ms", json_times(&report->tally->pause)},
        {"sim_cpu_percent", json_rounded(report->cpu_percent)},
        {"sim_late_percent", json_rounded(report->late_percent)},
        {"sim_overloaded", json_boolean(report_is_overloaded(report))},
        {"playing_at_end", json_integer(report->playing_at_end)},
        {"longest_outage_ms", json_integer((json_int_t)report->outages->longest_ms)},
        {"outages_omitted", json_integer((json_int_t)outages_omitted(report->outages))},
        {"outages", json_outages(report)},
    };
    for (size_t i = 0; i < sizeof rest / sizeof *rest; i++)
        failed |= json_object_set_new(root, rest[i].key, rest[i].value);

    bool good = !failed && json_dumpf(root, out, JSON_REAL_PRECISION(12)) == 0;
    json_decref(root);
    return good && fputc('\n', out) != EOF;
}
