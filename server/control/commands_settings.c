/* reload, set and get. */
#include "server/control/commands_settings.h"

#include <stdlib.h>
#include <string.h>

#include "server/config/report.h"
#include "server/config/table.h"
#include "server/control/command.h"

bool live_config_queue(struct live_config *config, struct config_change change) {
    struct config_change *copy = malloc(sizeof *copy);
    if (!copy)
        return false;
    *copy = change;
    STAILQ_INSERT_TAIL(&config->changes, copy, in_queue);
    event_active(config->on_queued, 0, 0);
    return true;
}

static void queue_change(struct admin_command *command, bool is_reload) {
    struct config_change change = {
        .request = command->request, .is_reload = is_reload, .assignments = command->arguments};
    if (!live_config_queue(command->context->config, change))
        REFUSE(command, OUT_OF_MEMORY);
}

void command_reload(struct admin_command *command) {
    queue_change(command, true);
}

void command_set(struct admin_command *command) {
    queue_change(command, false);
}

/* As a JSON boolean, number or string. */
static json_t *setting_to_json(const struct setting *setting, const struct settings *settings) {
    char text[VALUE_TEXT_SIZE];
    if (setting->type.kind == VALUE_TEXT && !setting->type.is_secret)
        return json_string((const char *)settings + setting->offset);
    return json_loads(setting_show(setting, settings, text), JSON_DECODE_ANY, NULL);
}

json_t *settings_changes_to_json(const struct settings *from, const struct settings *to) {
    json_t *list = json_array();
    for (const struct setting *it = setting_table; it < setting_table + setting_count; it++)
        if (setting_differs(it, from, to))
            json_array_append_new(list, json_pack("{s:s, s:o, s:o}", "key", it->name, "from",
                                                  setting_to_json(it, from), "to",
                                                  setting_to_json(it, to)));
    return list;
}

static bool is_named(const struct setting *setting, const char *key_or_group) {
    size_t length = strlen(key_or_group);
    return strncmp(setting->name, key_or_group, length) == 0 &&
           (setting->name[length] == '\0' || setting->name[length] == '.');
}

static void refuse_key(struct admin_command *command, const char *typed) {
    const char *meant = setting_guess(typed);
    if (strpbrk(typed, "=:"))
        typed = secret_hide(typed);
    if (meant && setting_find(meant)) {
        REFUSE(command, "%s: no such setting; did you mean %s?", typed, meant);
        return;
    }
    struct choices groups = {0};
    for (const struct setting *it = setting_table; it < setting_table + setting_count; it++)
        if (setting_opens_group(it))
            choices_add(&groups, "%.*s", setting_group_length(it), it->name);
    command_refuse_unknown(command, typed, "setting or group", &groups);
}

void command_get(struct admin_command *command) {
    const struct settings *settings = server_settings(command->server);
    json_t *values = json_object();
    for (const struct setting *it = setting_table; it < setting_table + setting_count; it++)
        if (!command->arguments[0] || is_named(it, command->arguments[0]))
            json_object_set_new(values, it->name, setting_to_json(it, settings));

    if (command->arguments[0] && json_object_size(values) == 0) {
        json_decref(values);
        refuse_key(command, command->arguments[0]);
        return;
    }
    control_answer(command->request, values);
}
