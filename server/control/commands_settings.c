/* nestctl reload, get and set. */
#include <string.h>

#include "server/config/secret.h"
#include "server/control/commands.h"
#include "server/daemon/reload.h"
#include "server/daemon/reload_report.h"

void command_reload(struct daemon *daemon, struct control_request *request,
                    const char *const *arguments) {
    (void)arguments;
    reloader_reload(daemon->reloader, request);
}

void command_set(struct daemon *daemon, struct control_request *request,
                 const char *const *arguments) {
    reloader_set(daemon->reloader, request, arguments);
}

static bool is_named(const struct setting *setting, const char *key_or_group) {
    size_t length = strlen(key_or_group);
    return strncmp(setting->name, key_or_group, length) == 0 &&
           (setting->name[length] == '\0' || setting->name[length] == '.');
}

static void refuse_key(struct control_request *request, const char *typed) {
    const char *meant = setting_guess(typed);
    if (strpbrk(typed, "=:"))
        typed = secret_hide(typed);
    if (meant && setting_find(meant)) {
        control_refuse(request, "%s: no such setting; did you mean %s?", typed, meant);
        return;
    }
    struct choices groups = {0};
    for (const struct setting *it = setting_table; it < setting_table + setting_count; it++)
        if (setting_opens_group(it))
            choices_add(&groups, "%.*s", setting_group_length(it), it->name);
    commands_refuse_unknown(request, typed, "setting or group", &groups);
}

void command_get(struct daemon *daemon, struct control_request *request,
                 const char *const *arguments) {
    const struct settings *settings = server_settings(daemon->server);
    json_t *values = json_object();
    for (const struct setting *it = setting_table; it < setting_table + setting_count; it++)
        if (!arguments[0] || is_named(it, arguments[0]))
            json_object_set_new(values, it->name, setting_to_json(it, settings));

    if (arguments[0] && json_object_size(values) == 0) {
        json_decref(values);
        refuse_key(request, arguments[0]);
        return;
    }
    control_answer(request, values);
}
