/* status. */
#include <config.h>

#include "server/control/command.h"
#include "server/control/commands_settings.h"
#include "server/mods/mods.h"
#include "server/util/escape.h"
#include "server/util/monotonic.h"
#include "transport/address.h"
#include "transport/enet.h"

static void put_count(json_t *object, const char *key, uint64_t count) {
    json_object_set_new(object, key, json_integer((json_int_t)count));
}

static json_t *describe_store(const struct state_dir *dir, const struct store_stats *stats) {
    struct file_fault fault;
    char cause[sizeof fault.cause + sizeof "..."]; /* a path need not be UTF-8 */
    bool has_fault = state_dir_has_fault(dir, &fault);
    escape_text(cause, sizeof fault.cause, fault.cause);
    json_t *out = json_pack("{s:b, s:s?}", "failing", stats->is_failing || has_fault, "fault",
                            has_fault ? cause : NULL);
    put_count(out, "queue", stats->jobs_waiting);
    put_count(out, "commits", stats->commits);
    put_count(out, "failed_commits", stats->failed_commits);
    return out;
}

static json_t *describe_fleet(const struct store *store, const struct store_stats *stored,
                              const struct server_stats *stats) {
    json_t *out = json_pack("{s:b}", "cut_off", stored->is_cut_off);
    put_count(out, "id", store_server_id(store));
    put_count(out, "redirects", stats->redirects);
    put_count(out, "handovers", stats->handovers);
    put_count(out, "fencings", stats->accounts.fencings);
    return out;
}

static json_t *describe_refusals(const struct server_stats *stats,
                                 const struct transport *transport) {
    json_t *out = json_object();
    for (enum bad_message i = 0; i < BAD_MESSAGE_COUNT; i++)
        put_count(out, bad_message_name(i), stats->connections.bad_messages[i]);
    put_count(out, "transport", transport->stats.refused);
    return out;
}

static json_t *describe_mods(const struct mods *mods) {
    json_t *list = json_array();
    const struct mod_status *mod;
    for (uint32_t i = 0; (mod = mods_status(mods, i)); i++)
        json_array_append_new(list, json_pack("{s:s, s:b, s:I, s:I}", "name", mod->name, "off",
                                              mod->is_off, "calls", (json_int_t)mod->calls,
                                              "failures", (json_int_t)mod->failures));
    return list;
}

void command_status(struct admin_command *command) {
    const struct command_context *context = command->context;
    const struct context *state = server_context(context->server);
    struct server_stats stats;
    struct store_stats stored;
    server_read_stats(context->server, &stats);
    store_read_stats(state->store, &stored);

    char address[ADDRESS_TEXT_SIZE];
    json_t *out = json_pack("{s:s, s:s, s:s}", "version", PACKAGE_VERSION, "listen",
                            address_format(transport_enet_address(context->transport), address),
                            "public_key", context->public_key);
    put_count(out, "uptime_seconds", (monotonic_ns() - context->loop->started_ns) / NS_PER_SECOND);
    json_object_set_new(out, "draining", json_boolean(state->is_draining));
    json_object_set_new(out, "overloaded", json_boolean(state->is_overloaded));
    put_count(out, "players", stats.play.players);
    put_count(out, "connections", stats.connections.open);
    put_count(out, "rooms", stats.rooms);
    put_count(out, "guardians_awake", stats.guardians_awake);
    put_count(out, "guardians_out_of_bounds", stats.guardians_out_of_bounds);
    put_count(out, "ticks", stats.ticks);
    put_count(out, "ticks_skipped", context->loop->ticks_skipped);
    put_count(out, "joins", stats.play.joins);
    put_count(out, "joins_refused", stats.joins_refused);
    put_count(out, "resumes", stats.play.resumes);
    put_count(out, "eggs_delivered", (uint64_t)stored.eggs_delivered);
    json_object_set_new(out, "store", describe_store(context->state_dir, &stored));
    if (store_server_id(state->store) != 0)
        json_object_set_new(out, "fleet", describe_fleet(state->store, &stored, &stats));
    if (state->mods)
        json_object_set_new(out, "mods", describe_mods(state->mods));
    json_object_set_new(out, "overrides",
                        settings_changes_to_json(&context->config->configured, state->settings));
    json_object_set_new(out, "refused_messages", describe_refusals(&stats, context->transport));
    control_answer(command->request, out);
}
