/* event list, start and stop. */
#include <string.h>

#include "server/config/value.h"
#include "server/control/commands.h"
#include "server/util/log.h"
#include "server/util/monotonic.h"

enum { RUN_MAX_SECONDS = 366 * 24 * 3600 };

/* An idle server does not tick, and must hear of a step in the clock before an order goes by it. */
static int64_t read_clock(struct daemon *daemon) {
    int64_t now_unix_ms = wall_clock_unix_ms();
    server_set_wall_clock(daemon->server, now_unix_ms, monotonic_ns() / NS_PER_MS);
    return now_unix_ms;
}

static json_t *describe(const struct director *director, uint32_t index, int64_t now_unix_ms) {
    static const char *const triggers[] = {[TRIGGER_ALWAYS] = "always",
                                           [TRIGGER_SCHEDULE] = "on_schedule",
                                           [TRIGGER_OPERATOR] = "by_operator"};
    const struct special_event *special_event = &director->world->special_events[index];
    struct special_event_status status = director_special_event(director, index, now_unix_ms);
    bool will_change = status.changes_unix_ms != NEVER_UNIX_MS;
    return json_pack("{s:s, s:s, s:s, s:b, s:b, s:o, s:o}", "id", special_event->id, "name",
                     special_event->name, "runs", triggers[special_event->trigger], "running",
                     status.is_running, "by_order", status.is_by_order, "changes_unix_ms",
                     will_change ? json_integer(status.changes_unix_ms) : json_null(),
                     "changes_in_seconds",
                     will_change ? json_integer((status.changes_unix_ms - now_unix_ms + 999) / 1000)
                                 : json_null());
}

/* False after refusing the request. */
static bool find_event(const struct world *world, struct control_request *request, const char *id,
                       uint32_t *index) {
    struct choices choices = {0};
    for (*index = 0; *index < world->special_event_count; ++*index) {
        if (strcmp(world->special_events[*index].id, id) == 0)
            return true;
        choices_add(&choices, "%s", world->special_events[*index].id);
    }
    commands_refuse_unknown(request, id, "event", &choices);
    return false;
}

void command_event_list(struct daemon *daemon, struct control_request *request,
                        const char *const *arguments) {
    (void)arguments;
    const struct director *director = server_director(daemon->server);
    int64_t now_unix_ms = read_clock(daemon);
    json_t *events = json_array();
    for (uint32_t i = 0; i < director->world->special_event_count; i++)
        json_array_append_new(events, describe(director, i, now_unix_ms));
    control_answer(request, json_pack("{s:o}", "events", events));
}

void command_event_start(struct daemon *daemon, struct control_request *request,
                         const char *const *arguments) {
    static const struct value_type duration = {
        .kind = VALUE_NUMBER, .least = 1, .most = RUN_MAX_SECONDS};
    struct director *director = server_director(daemon->server);
    uint32_t index;
    if (!find_event(director->world, request, arguments[0], &index))
        return;
    double seconds = 0;
    char why[PHRASE_SIZE];
    if (arguments[1] && !value_parse(&duration, arguments[1], &seconds, why)) {
        control_refuse(request, "SECONDS: %s", why);
        return;
    }

    int64_t now_unix_ms = read_clock(daemon);
    if (arguments[1]) {
        director_start(director, index, now_unix_ms + (int64_t)(seconds * 1000));
        log_announce("started event %s (%.10g s) for %s", arguments[0], seconds,
                     control_caller(request));
    } else {
        director_start(director, index, NEVER_UNIX_MS);
        log_announce("started event %s (until stopped) for %s", arguments[0],
                     control_caller(request));
    }
    control_answer(request, describe(director, index, now_unix_ms));
}

void command_event_stop(struct daemon *daemon, struct control_request *request,
                        const char *const *arguments) {
    struct director *director = server_director(daemon->server);
    uint32_t index;
    if (!find_event(director->world, request, arguments[0], &index))
        return;
    int64_t now_unix_ms = read_clock(daemon);
    director_stop(director, index, now_unix_ms);
    log_announce("stopped event %s for %s", arguments[0], control_caller(request));
    control_answer(request, describe(director, index, now_unix_ms));
}
