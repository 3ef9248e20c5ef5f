/* event list, start and stop. */
#include <string.h>

#include "server/config/value.h"
#include "server/control/command.h"
#include "server/util/log.h"
#include "server/util/monotonic.h"

enum { RUN_MAX_SECONDS = 366 * 24 * 3600 };

static json_t *describe(const struct director *director, uint32_t index, int64_t now_unix_ms) {
    static const char *const triggers[] = {[TRIGGER_ALWAYS] = "always",
                                           [TRIGGER_SCHEDULE] = "on_schedule",
                                           [TRIGGER_OPERATOR] = "by_operator"};
    const struct special_event *event = &director->world->special_events[index];
    struct special_event_status status = director_special_event(director, index, now_unix_ms);
    bool will_change = status.changes_unix_ms != NEVER_UNIX_MS;
    return json_pack("{s:s, s:s, s:s, s:b, s:b, s:o, s:o}", "id", event->id, "name", event->name,
                     "runs", triggers[event->trigger], "running", status.is_running, "by_order",
                     status.is_by_order, "changes_unix_ms",
                     will_change ? json_integer(status.changes_unix_ms) : json_null(),
                     "changes_in_seconds",
                     will_change ? json_integer((status.changes_unix_ms - now_unix_ms + 999) / 1000)
                                 : json_null());
}

static bool find_event(struct admin_command *command, uint32_t *index) {
    const struct world *world = server_director(command->server)->world;
    const char *id = command->arguments[0];
    struct choices choices = {0};
    for (*index = 0; *index < world->special_event_count; ++*index) {
        if (strcmp(world->special_events[*index].id, id) == 0)
            return true;
        choices_add(&choices, "%s", world->special_events[*index].id);
    }
    return command_refuse_unknown(command, id, "event", &choices);
}

void command_event_list(struct admin_command *command) {
    const struct director *director = server_director(command->server);
    int64_t now_unix_ms = command_read_wall_clock(command, monotonic_ms());
    json_t *events = json_array();
    for (uint32_t i = 0; i < director->world->special_event_count; i++)
        json_array_append_new(events, describe(director, i, now_unix_ms));
    control_answer(command->request, json_pack("{s:o}", "events", events));
}

void command_event_start(struct admin_command *command) {
    static const struct value_type duration = {
        .kind = VALUE_NUMBER, .least = 1, .most = RUN_MAX_SECONDS};
    struct director *director = server_director(command->server);
    uint32_t index;
    if (!find_event(command, &index))
        return;
    double seconds = 0;
    char why[PHRASE_SIZE];
    if (command->arguments[1] && !value_parse(&duration, command->arguments[1], &seconds, why)) {
        REFUSE(command, "SECONDS: %s", why);
        return;
    }

    int64_t now_unix_ms = command_read_wall_clock(command, monotonic_ms());
    bool is_timed = command->arguments[1] != NULL;
    director_start(director, index,
                   is_timed ? now_unix_ms + (int64_t)(seconds * 1000) : NEVER_UNIX_MS);
    char span[PHRASE_SIZE] = "until stopped";
    if (is_timed)
        (void)snprintf(span, sizeof span, "%.10g s", seconds);
    log_announce("started event %s (%s) for %s", command->arguments[0], span, command->caller);
    control_answer(command->request, describe(director, index, now_unix_ms));
}

void command_event_stop(struct admin_command *command) {
    struct director *director = server_director(command->server);
    uint32_t index;
    if (!find_event(command, &index))
        return;
    int64_t now_unix_ms = command_read_wall_clock(command, monotonic_ms());
    director_stop(director, index, now_unix_ms);
    log_announce("stopped event %s for %s", command->arguments[0], command->caller);
    control_answer(command->request, describe(director, index, now_unix_ms));
}
