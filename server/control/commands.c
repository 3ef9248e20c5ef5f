#include "server/control/commands.h"

#include <config.h>
#include <stdarg.h>
#include <string.h>

#include "server/daemon/overrides.h"
#include "server/util/escape.h"
#include "server/util/monotonic.h"
#include "transport/enet.h"

#define DAEMON_ROW(name, usage, obey, print, help) {name, usage, obey},
static const struct row {
    const char *name, *usage;
    command *obey;
} commands[] = {COMMAND_LIST(DAEMON_ROW)};

/* A daemon that is stopping has saved its rooms, and these would miss them. */
static bool needs_rooms(const struct row *row) {
    static command *const those[] = {command_say,  command_kick,        command_kill,
                                     command_give, command_event_start, command_event_stop,
                                     command_sense};
    for (size_t i = 0; i < sizeof those / sizeof those[0]; i++)
        if (row->obey == those[i])
            return true;
    return false;
}

static void obey(const struct row *row, struct daemon *daemon, struct control_request *request,
                 const json_t *list) {
    /* One too many is enough to be refused for. */
    const char *arguments[COMMAND_ARGUMENTS_MAX + 2] = {0};
    bool is_list = !list || json_is_array(list);
    for (size_t i = 0; i < json_array_size(list) && i <= COMMAND_ARGUMENTS_MAX; i++) {
        arguments[i] = json_string_value(json_array_get(list, i));
        is_list &= arguments[i] != NULL;
    }
    char problem[USAGE_PROBLEM_SIZE];
    if (!is_list)
        control_refuse(request, "%s: \"arguments\" must be a list of strings", row->name);
    else if (!usage_allows(usage_saves_file(row->usage) ? "" : row->usage, arguments, problem))
        control_refuse(request, "%s: %s", row->name, problem);
    else if (loop_is_stopping(daemon->loop) && needs_rooms(row))
        control_refuse(request, "%s: nestd is stopping; try again once it is back", row->name);
    else
        row->obey(daemon, request, arguments);
}

void commands_obey(void *context, struct control_request *request, const json_t *message) {
    const char *name = json_string_value(json_object_get(message, "command"));
    if (!name) {
        control_refuse(request, "the request has no \"command\"; give its name as a string");
        return;
    }
    for (size_t i = 0; i < sizeof commands / sizeof commands[0]; i++) {
        if (strcmp(commands[i].name, name) == 0) {
            obey(&commands[i], context, request, json_object_get(message, "arguments"));
            return;
        }
    }
    control_refuse(request, "%s: %s has no such command", name, PACKAGE_STRING);
}

void choices_add(struct choices *choices, const char *format, ...) {
    char choice[sizeof choices->text];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(choice, sizeof choice, format, arguments);
    va_end(arguments);

    size_t used = strlen(choices->text);
    if (used >= 3 && strcmp(choices->text + used - 3, "...") == 0)
        return;
    bool fits = used + strlen(choice) + sizeof ", , ..." <= sizeof choices->text;
    stpcpy(stpcpy(choices->text + used, used > 0 ? ", " : ""), fits ? choice : "...");
}

void commands_refuse_unknown(struct control_request *request, const char *typed, const char *kind,
                             const struct choices *choices) {
    control_refuse(request, "%s: no such %s; %s%s", typed, kind,
                   choices->text[0] ? "choose from: " : "there are none", choices->text);
}

/* ---- status */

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
    put_count(out, "fencings", stats->fencings);
    return out;
}

static json_t *describe_refusals(const struct server_stats *stats,
                                 const struct transport *transport) {
    json_t *out = json_object();
    for (enum bad_message i = 0; i < BAD_MESSAGE_COUNT; i++)
        put_count(out, bad_message_name(i), stats->bad_messages[i]);
    put_count(out, "transport", transport->stats.refused);
    return out;
}

void command_status(struct daemon *daemon, struct control_request *request,
                    const char *const *arguments) {
    (void)arguments;
    struct server_stats stats;
    struct store_stats stored;
    server_read_stats(daemon->server, &stats);
    store_read_stats(daemon->store, &stored);

    char address[ADDRESS_TEXT_SIZE];
    json_t *out = json_pack("{s:s, s:s, s:s}", "version", PACKAGE_VERSION, "listen",
                            address_format(transport_enet_address(daemon->transport), address),
                            "public_key", daemon->public_key);
    put_count(out, "uptime_seconds", (monotonic_ns() - daemon->started_ns) / NS_PER_SECOND);
    json_object_set_new(out, "draining", json_boolean(server_is_draining(daemon->server)));
    json_object_set_new(out, "overloaded", json_boolean(server_is_overloaded(daemon->server)));
    put_count(out, "players", stats.players);
    put_count(out, "connections", stats.connections);
    put_count(out, "rooms", stats.rooms);
    put_count(out, "guardians_awake", stats.guardians_awake);
    put_count(out, "guardians_out_of_bounds", stats.guardians_out_of_bounds);
    put_count(out, "ticks", stats.ticks);
    put_count(out, "ticks_skipped", loop_ticks_skipped(daemon->loop));
    put_count(out, "joins", stats.joins);
    put_count(out, "joins_refused", stats.joins_refused);
    put_count(out, "resumes", stats.resumes);
    put_count(out, "eggs_delivered", (uint64_t)stored.eggs_delivered);
    json_object_set_new(out, "store", describe_store(daemon->state_dir, &stored));
    if (store_server_id(daemon->store) != 0)
        json_object_set_new(out, "fleet", describe_fleet(daemon->store, &stored, &stats));
    json_object_set_new(out, "overrides",
                        overrides_describe(&daemon->configured, server_settings(daemon->server)));
    json_object_set_new(out, "refused_messages", describe_refusals(&stats, daemon->transport));
    control_answer(request, out);
}
