#include "server/daemon/reload_report.h"

#include <stdarg.h>
#include <string.h>

#include "server/daemon/overrides.h"
#include "server/util/log.h"

static const char *name_of(const struct reload_caller *caller) {
    return caller->request ? control_caller(caller->request) : "SIGHUP";
}

static const char *verb_of(const struct reload_caller *caller) {
    return caller->is_reload ? "reload" : "set";
}

json_t *setting_to_json(const struct setting *setting, const struct settings *settings) {
    char text[VALUE_TEXT_SIZE];
    if (setting->type.kind == VALUE_TEXT && !setting->type.is_secret)
        return json_string((const char *)settings + setting->offset);
    return json_loads(setting_show(setting, settings, text), JSON_DECODE_ANY, NULL);
}

json_t *setting_change_to_json(const struct setting *setting, const struct settings *from,
                               const struct settings *to) {
    return json_pack("{s:s, s:o, s:o}", "key", setting->name, "from",
                     setting_to_json(setting, from), "to", setting_to_json(setting, to));
}

/* Logs each setting that differs, followed by `remark`. */
static json_t *list_changes(const struct reload_caller *caller, const struct settings *from,
                            const struct settings *to, const char *remark) {
    json_t *list = json_array();
    for (const struct setting *it = setting_table; it < setting_table + setting_count; it++) {
        if (!setting_differs(it, from, to))
            continue;
        char old[VALUE_TEXT_SIZE];
        char new[VALUE_TEXT_SIZE];
        log_announce("%s for %s: %s: %s -> %s%s", verb_of(caller), name_of(caller), it->name,
                     setting_show(it, from, old), setting_show(it, to, new), remark);
        json_array_append_new(list, setting_change_to_json(it, from, to));
    }
    return list;
}

static void add_remark(json_t *list, enum log_level level, const char *line) {
    log_at(level, "%s", line);
    json_array_append_new(list, json_string(line));
}

static json_t *list_remarks(const struct remarks *remarks, enum log_level level) {
    json_t *list = json_array();
    for (uint32_t i = 0; i < remarks->count; i++)
        add_remark(list, level, remarks->lines[i]);
    if (remarks->left_out > 0) {
        char line[PHRASE_SIZE];
        (void)snprintf(line, sizeof line, "and %u more; nestd --check-config lists them all",
                       remarks->left_out);
        add_remark(list, level, line);
    }
    return list;
}

json_t *reload_log_changes(const struct reload_caller *caller, const struct settings *before,
                           const struct revision *revision, bool is_new_world) {
    const struct settings *now = &revision->config->settings;
    json_t *warnings = list_remarks(&revision->warnings, LOG_LEVEL_WARNING);
    json_t *changed = list_changes(caller, before, now, "");
    json_t *waiting = list_changes(caller, now, &revision->asked, " needs a restart");
    if (caller->is_reload)
        log_announce("reloaded for %s: %zu changed, %zu waiting for a restart, %s", name_of(caller),
                     json_array_size(changed), json_array_size(waiting),
                     is_new_world ? "a new world for new rooms" : "the same world");

    return json_pack("{s:o, s:o, s:b, s:o}", "changed", changed, "needs_restart", waiting,
                     "world_changed", is_new_world, "warnings", warnings);
}

void reload_report_stored(const struct reload_caller *caller, json_t *result, int error) {
    if (error == 0 && caller->request) {
        control_answer(caller->request, result);
        return;
    }
    json_decref(result);
    if (error == 0)
        return;
    char line[LOG_MESSAGE_MAX_BYTES];
    (void)snprintf(line, sizeof line,
                   "the %s is in force, but a restart would undo it: cannot write " OVERRIDES_FILE
                   " in the state directory: %s; put that right, and repeat the command",
                   caller->is_reload ? "reload" : "change", strerror(error));
    log_error("%s", line);
    if (caller->request)
        control_refuse(caller->request, "%s", line);
}

void reload_report_errors(const struct reload_caller *caller, const struct remarks *errors) {
    /* A mistyped `set` is its caller's affair, and no fault of the service. */
    enum log_level level = caller->is_reload ? LOG_LEVEL_ERROR : LOG_LEVEL_INFO;
    json_t *problems = list_remarks(errors, level);
    log_at(level, "%s for %s failed, and nothing was changed", verb_of(caller), name_of(caller));

    json_t *reply = json_pack("{s:s+, s:o}", "error", verb_of(caller),
                              " failed, and nothing was changed", "problems", problems);
    if (caller->request)
        control_refuse_with(caller->request, reply);
    else
        json_decref(reply);
}

void reload_refuse(const struct reload_caller *caller, const char *format, ...) {
    char line[LOG_MESSAGE_MAX_BYTES];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    reload_report_errors(caller, &(struct remarks){.lines = {line}, .count = 1});
}
