#include "server/http/metrics.h"

#include <config.h>
#include <ctype.h>
#include <event2/buffer.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "proto/nest.pb-c.h"
#include "server/mods/mods.h"
#include "server/record/archive.h"
#include "server/util/monotonic.h"

/* ---- Prometheus's text format */

struct page {
    struct evbuffer *out;
    const char *name; /* of the metric that is being written */
};

/* Its samples follow. */
static void begin(struct page *page, const char *name, const char *type, const char *help) {
    page->name = name;
    evbuffer_add_printf(page->out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void add_escaped(struct evbuffer *out, const char *text) {
    for (;; text++) {
        size_t plain = strcspn(text, "\\\"\n");
        evbuffer_add(out, text, plain);
        text += plain;
        if (*text == '\0')
            return;
        evbuffer_add_printf(out, "\\%c", *text == '\n' ? 'n' : *text);
    }
}

#define LABELS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* `labels` is names and values by turns, and then NULL. A value may be any UTF-8 text. */
static void sample(struct page *page, uint64_t value, const char *const *labels) {
    for (const char *const *label = labels; *label; label += 2) {
        bool is_first = label == labels;
        evbuffer_add_printf(page->out, "%s%s%s=\"", is_first ? page->name : "\"",
                            is_first ? "{" : ",", label[0]);
        add_escaped(page->out, label[1]);
    }
    evbuffer_add_printf(page->out, "\"} %" PRIu64 "\n", value);
}

static void add_value(struct page *page, const char *suffix, double value) {
    evbuffer_add_printf(page->out, "%s%s %.15g\n", page->name, suffix, value);
}

static void count_seconds(struct page *page, const char *name, uint64_t total_ns,
                          const char *help) {
    begin(page, name, "counter", help);
    add_value(page, "", seconds_from_ns(total_ns));
}

/* A count is exact as a double for longer than any daemon runs. */
static void count(struct page *page, const char *name, uint64_t total, const char *help) {
    begin(page, name, "counter", help);
    add_value(page, "", (double)total);
}

static void gauge(struct page *page, const char *name, double value, const char *help) {
    begin(page, name, "gauge", help);
    add_value(page, "", value);
}

static void histogram(struct page *page, const char *name, const struct time_histogram *times,
                      const char *help) {
    begin(page, name, "histogram", help);
    uint64_t so_far = 0;
    for (int i = 0; i < HISTOGRAM_BOUNDS; i++) {
        so_far += times->buckets[i];
        evbuffer_add_printf(page->out, "%s_bucket{le=\"%g\"} %" PRIu64 "\n", name,
                            seconds_from_ns(histogram_bound_ns(i)), so_far);
    }
    add_value(page, "_bucket{le=\"+Inf\"}", (double)times->count);
    add_value(page, "_sum", seconds_from_ns(times->total_ns));
    add_value(page, "_count", (double)times->count);
}

/* The label is the protocol's name for the value, in lower case. */
static void enum_sample(struct page *page, const char *label, const ProtobufCEnumValue *value,
                        uint64_t total) {
    char name[64] = "";
    for (size_t i = 0; i + 1 < sizeof name && value->name[i]; i++)
        name[i] = (char)tolower((unsigned char)value->name[i]);
    sample(page, total, LABELS(label, name));
}

/* ---- The metrics */

/* 0 if the kernel will not say. */
static double resident_bytes(void) {
    char line[128];
    FILE *file = fopen("/proc/self/statm", "re");
    if (!file)
        return 0;
    const char *pages = fgets(line, sizeof line, file) ? strchr(line, ' ') : NULL;
    (void)fclose(file);
    return pages ? strtod(pages, NULL) * (double)sysconf(_SC_PAGESIZE) : 0;
}

static void write_process(struct page *page, const struct route_context *context) {
    begin(page, "nestd_build_info", "gauge", "Always 1; the label has the version.");
    sample(page, 1, LABELS("version", PACKAGE_VERSION));
    gauge(page, "process_start_time_seconds", (double)context->loop->started_unix_ms / 1000,
          "When the daemon started, in Unix time.");
    count_seconds(page, "process_cpu_seconds_total", clock_ns(CLOCK_PROCESS_CPUTIME_ID),
                  "CPU time of all threads.");
    gauge(page, "process_resident_memory_bytes", resident_bytes(), "Memory in use.");
}

static void write_ticks(struct page *page, const struct route_context *context) {
    histogram(page, "nestd_tick_duration_seconds", &context->loop->tick_times,
              "Time taken by one tick of all rooms.");
    gauge(page, "nestd_tick_interval_seconds",
          1.0 / server_settings(context->server)->server.tick_rate, "Time that a tick may take.");
    count(page, "nestd_ticks_skipped_total", context->loop->ticks_skipped,
          "Ticks lost to a stall.");
    gauge(page, "nestd_tick_load_ratio", context->loop->load,
          "CPU time of the last second's mean tick, over the time that a tick may take.");
    gauge(page, "nestd_overloaded", server_context(context->server)->is_overloaded,
          "1 while newcomers are refused for lack of CPU.");
}

static void write_players(struct page *page, const struct server *server,
                          const struct server_stats *stats) {
    gauge(page, "nestd_players", stats->play.players,
          "Players in rooms, with those whose link is lost for now.");
    gauge(page, "nestd_max_players", server_settings(server)->server.max_players,
          "The setting server.max_players.");
    gauge(page, "nestd_connections", stats->connections.open, "Connections, joined or not.");
    gauge(page, "nestd_rooms", stats->rooms, "Open rooms.");
    gauge(page, "nestd_draining", server_context(server)->is_draining, "1 while draining.");
    count(page, "nestd_joins_total", stats->play.joins, "Players admitted.");
    count(page, "nestd_resumes_total", stats->play.resumes, "Returns to a waiting character.");
}

static void write_traffic(struct page *page, const struct transport_stats *stats) {
    count(page, "nestd_sent_bytes_total", stats->bytes_sent, "UDP payload sent.");
    count(page, "nestd_received_bytes_total", stats->bytes_received, "UDP payload received.");
    count(page, "nestd_sent_datagrams_total", stats->datagrams_sent, "Datagrams sent.");
    count(page, "nestd_received_datagrams_total", stats->datagrams_received, "Datagrams received.");
    count(page, "nestd_transport_refused_total", stats->refused,
          "Datagrams and links turned away unread.");
}

static void write_links(struct page *page, const struct server_stats *stats) {
    histogram(page, "nestd_round_trip_seconds", &stats->play.round_trips,
              "Each player's round trip, sampled at intervals.");
    count(page, "nestd_input_packets_total", stats->play.input_packets,
          "Input packets that arrived.");
    count(page, "nestd_input_packets_lost_total", stats->play.input_packets_lost,
          "Input packets that were lost or overtaken.");
    count(page, "nestd_player_ticks_total", stats->play.player_ticks,
          "Ticks of connected players.");
    count(page, "nestd_inputs_applied_total", stats->play.inputs_applied,
          "Ticks of players that had their own input, not a guess.");
}

static void write_outcomes(struct page *page, const uint64_t totals[OUTCOME_COUNT]) {
    const ProtobufCEnumDescriptor *outcomes = &nest__action_result__outcome__descriptor;
    for (int i = 0; i < OUTCOME_COUNT; i++)
        if (totals[i] > 0 || i == OUTCOME_DONE)
            enum_sample(page, "outcome", protobuf_c_enum_descriptor_get_value(outcomes, i),
                        totals[i]);
}

static void write_refusals(struct page *page, const struct server_stats *stats) {
    const ProtobufCEnumDescriptor *reasons = &nest__goodbye__reason__descriptor;
    begin(page, "nestd_joins_refused_total", "counter", "Joins refused, by Goodbye.Reason.");
    for (unsigned i = 0; i < reasons->n_values; i++)
        if (reasons->values[i].value > NEST__GOODBYE__REASON__LEFT)
            enum_sample(page, "reason", &reasons->values[i],
                        stats->connections.joins_refused[reasons->values[i].value]);

    begin(page, "nestd_limit_refusals_total", "counter",
          "Clients turned away, by the limit's setting.");
    for (enum limit i = 0; i < LIMIT_COUNT; i++)
        sample(page, stats->connections.limit_refusals[i], LABELS("setting", limit_setting(i)));

    begin(page, "nestd_messages_refused_total", "counter", "Messages refused, by cause.");
    for (enum bad_message i = 0; i < BAD_MESSAGE_COUNT; i++)
        sample(page, stats->connections.bad_messages[i], LABELS("reason", bad_message_name(i)));

    begin(page, "nestd_actions_total", "counter", "Answers to actions, by ActionResult.Outcome.");
    write_outcomes(page, stats->play.actions);
    begin(page, "nestd_orders_total", "counter", "Answers to orders, by ActionResult.Outcome.");
    write_outcomes(page, stats->play.orders);

    const ProtobufCEnumDescriptor *refusals = &nest__chat__refusal__descriptor;
    count(page, "nestd_chat_lines_total", stats->play.chat[NEST__CHAT__REFUSAL__NONE],
          "Phrases, emotes and free text that a room heard.");
    begin(page, "nestd_chat_refused_total", "counter", "Lines that nobody heard, by Chat.Refusal.");
    for (unsigned i = 1; i < refusals->n_values; i++)
        enum_sample(page, "reason", &refusals->values[i],
                    stats->play.chat[refusals->values[i].value]);
}

static void write_store(struct page *page, const struct route_context *context) {
    struct store_stats stats;
    store_read_stats(server_context(context->server)->store, &stats);
    gauge(page, "nestd_store_queue_jobs", stats.jobs_waiting, "Jobs waiting for the store.");
    gauge(page, "nestd_store_queue_max_jobs", server_settings(context->server)->store.queue_size,
          "The setting store.queue_size.");
    struct file_fault fault;
    gauge(page, "nestd_store_failing",
          stats.is_failing || state_dir_has_fault(context->state_dir, &fault),
          "1 if the last commit failed, or the database's files have changed.");
    count(page, "nestd_store_failed_commits_total", stats.failed_commits, "Commits that failed.");
    histogram(page, "nestd_store_commit_duration_seconds", &stats.commit_times,
              "Time taken to write and commit one group of changes.");
    gauge(page, "nestd_fleet_cut_off", stats.is_cut_off,
          "1 if the last renewal of this server's lease failed.");
}

static void write_fleet(struct page *page, const struct server_stats *stats) {
    const uint64_t *redirects = stats->connections.redirects;
    begin(page, "nestd_redirects_total", "counter", "Clients sent to another server, by reason.");
    sample(page, redirects[NEST__GOODBYE__REASON__ELSEWHERE], LABELS("reason", "elsewhere"));
    sample(page, redirects[NEST__GOODBYE__REASON__SERVER_FULL], LABELS("reason", "server_full"));
    sample(page, redirects[NEST__GOODBYE__REASON__DRAINING], LABELS("reason", "draining"));
    count(page, "nestd_handovers_total", stats->handovers,
          "Characters removed because their player logged in on another server.");
    count(page, "nestd_fencings_total", stats->accounts.fencings,
          "Profiles that another server took over after this one's lease had lapsed.");
}

static void write_heists(struct page *page, const struct server_stats *stats) {
    static const char *const endings[] = {
        [CHASE_ESCAPED] = "escaped",
        [CHASE_CAUGHT] = "caught",
        [CHASE_EGG_LOST] = "egg_lost",
        [CHASE_GAVE_UP] = "gave_up",
    };
    const struct biome_counters *first = stats->play.biomes;
    const struct biome_counters *end = first + MIN(stats->play.biomes_added, COUNTED_BIOMES);

    begin(page, "nestd_chases_total", "counter", "Chases begun, by the guardian's biome.");
    for (const struct biome_counters *biome = first; biome < end; biome++)
        sample(page, biome->chases[CHASE_BEGAN], LABELS("biome", biome->name));
    begin(page, "nestd_chases_ended_total", "counter", "Chases ended, by biome and outcome.");
    for (const struct biome_counters *biome = first; biome < end; biome++)
        for (int i = CHASE_ESCAPED; i <= CHASE_GAVE_UP; i++)
            sample(page, biome->chases[i], LABELS("biome", biome->name, "outcome", endings[i]));
    begin(page, "nestd_eggs_delivered_total", "counter", "Eggs brought home, by the nest's biome.");
    for (const struct biome_counters *biome = first; biome < end; biome++)
        sample(page, biome->deliveries, LABELS("biome", biome->name));
    count(page, "nestd_eggs_confirmed_total", stats->accounts.confirmations,
          "Delivered eggs that were saved and confirmed.");
}

static void write_mods(struct page *page, const struct mods *mods) {
    const struct mod_status *mod;
    begin(page, "nestd_mod_off", "gauge", "1 if the mod has been switched off for failing.");
    for (uint32_t i = 0; (mod = mods_status(mods, i)); i++)
        sample(page, mod->is_off, LABELS("mod", mod->name));
    begin(page, "nestd_mod_calls_total", "counter", "Calls of the mod since it was loaded.");
    for (uint32_t i = 0; (mod = mods_status(mods, i)); i++)
        sample(page, mod->calls, LABELS("mod", mod->name));
    begin(page, "nestd_mod_failures_total", "counter", "Those that ended in an error or a limit.");
    for (uint32_t i = 0; (mod = mods_status(mods, i)); i++)
        sample(page, mod->failures, LABELS("mod", mod->name));
    begin(page, "nestd_mod_seconds_total", "counter", "Time spent in the mod's calls.");
    for (uint32_t i = 0; (mod = mods_status(mods, i)); i++)
        evbuffer_add_printf(page->out, "%s{mod=\"%s\"} %.9f\n", page->name, mod->name,
                            seconds_from_ns(mod->spent_ns));
}

static void write_recordings(struct page *page, struct archive_stats stats) {
    gauge(page, "nestd_record_queue_bytes", (double)stats.queued_bytes,
          "Recorded bytes waiting for the disk.");
    count(page, "nestd_record_written_bytes_total", stats.written_bytes, "Recorded bytes written.");
    count(page, "nestd_record_files_removed_total", stats.files_removed,
          "Old recordings removed to make room.");
    begin(page, "nestd_record_failures_total", "counter", "Recordings cut short, by cause.");
    sample(page, stats.cut_by_slow_disk, LABELS("reason", "slow_disk"));
    sample(page, stats.cut_by_failed_write, LABELS("reason", "write_failed"));
}

static void write_http(struct page *page, const struct http_stats *stats) {
    count(page, "nestd_http_requests_total", stats->requests, "HTTP requests accepted.");
    count(page, "nestd_http_refused_total", stats->refused, "HTTP requests refused.");
    count(page, "nestd_http_cut_off_total", stats->cut_off,
          "HTTP connections closed at their deadline, or to make room.");
    count_seconds(page, "nestd_http_cpu_seconds_total", stats->work_ns,
                  "CPU time that the game's loop has spent on HTTP requests.");
}

static void write_api(struct page *page, const struct api *api) {
    begin(page, "nestd_api_requests_total", "counter", "Requests to the API, by outcome.");
    sample(page, api->successes, LABELS("outcome", "ok"));
    for (enum refusal refusal = 0; refusal < REFUSAL_COUNT; refusal++)
        sample(page, api->refusals[refusal], LABELS("outcome", refusal_code(refusal)));
}

static void write_web(struct page *page, const struct route_context *context) {
    static const struct http_stats none;
    const struct http_stats *web = context->web ? http_stats(context->web) : &none;
    const struct transport_stats *links = &context->websocket->stats;
    count(page, "nestd_web_requests_total", web->requests, "Requests on the players' HTTP port.");
    count(page, "nestd_web_refused_total", web->refused + links->refused,
          "Requests refused there, and WebSockets closed for bad frames or lack of room.");
    count(page, "nestd_web_cut_off_total", web->cut_off,
          "Connections closed there at their deadline, or to make room.");
    count(page, "nestd_websocket_sent_bytes_total", links->bytes_sent, "WebSocket frames sent.");
    count(page, "nestd_websocket_received_bytes_total", links->bytes_received,
          "WebSocket frames received.");
}

void metrics_answer(const struct route_context *context, struct http_request *request) {
    struct page page = {.out = http_body(request)};
    struct server_stats stats;
    server_read_stats(context->server, &stats);

    write_process(&page, context);
    write_ticks(&page, context);
    write_players(&page, context->server, &stats);
    write_traffic(&page, &context->enet->stats);
    write_links(&page, &stats);
    write_refusals(&page, &stats);
    write_store(&page, context);
    write_fleet(&page, &stats);
    write_heists(&page, &stats);
    write_mods(&page, server_context(context->server)->mods);
    write_recordings(&page, archive_read_stats(context->archive));
    write_http(&page, http_stats(context->http));
    write_api(&page, &context->api);
    write_web(&page, context);
    http_answer(request, MHD_HTTP_OK, "text/plain; version=0.0.4; charset=utf-8");
}
