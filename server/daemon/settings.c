#include "server/daemon/settings.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "server/agones/agones.h"
#include "server/config/table.h"
#include "server/mods/mods.h"
#include "server/store/database.h"
#include "server/util/log.h"

bool settings_public_address(const struct settings *settings, struct address listening,
                             struct address *address) {
    struct address given;
    bool is_given = address_parse(settings->fleet.address, &given);
    if (settings->store.postgres[0] == '\0' || (!is_given && agones_is_wanted()))
        return false;
    address->host = is_given ? given.host : listening.host;
    address->port = is_given && given.port != 0 ? given.port : listening.port;
    return true;
}

bool settings_check_start(const struct settings *settings, char problem[STORE_PROBLEM_SIZE]) {
    struct address listening = {0}, address;
    address_parse(settings->server.listen, &listening);
    char host[IP_TEXT_SIZE];
    if (settings_public_address(settings, listening, &address) && ip_is_unspecified(address.host))
        return PROBLEM(problem,
                       "fleet.address: other servers cannot send players to %s; give the "
                       "address that players reach this one at, such as \"203.0.113.7:%" PRIu16
                       "\"",
                       ip_format(address.host, host), listening.port);
    return settings->store.postgres[0] == '\0' ||
           postgres_connection_check(settings->store.postgres, problem);
}

struct postgres_options settings_postgres(const struct settings *settings) {
    return (struct postgres_options){
        .connection = settings->store.postgres,
        .lease_seconds = settings->fleet.lease_seconds,
        .timeout_seconds = settings->store.timeout_seconds,
    };
}

void settings_apply_log_level(const struct settings *settings) {
    enum log_level level;
    if (log_level_parse(settings->log.level, &level))
        log_set_level(level);
}

size_t settings_log_changes(const char *prefix, const struct settings *from,
                            const struct settings *to, const char *suffix) {
    size_t count = 0;
    for (const struct setting *it = setting_table; it < setting_table + setting_count; it++) {
        if (!setting_differs(it, from, to))
            continue;
        char old[VALUE_TEXT_SIZE], new[VALUE_TEXT_SIZE];
        log_announce("%s: %s: %s -> %s%s", prefix, it->name, setting_show(it, from, old),
                     setting_show(it, to, new), suffix);
        count++;
    }
    return count;
}

/* ---- Overrides: {"version": 1, "settings": ["KEY=VALUE", ...]}, as `nestctl set` takes them */

enum { OVERRIDES_VERSION = 1, OVERRIDES_MAX = 1024 };

/* An override takes text as it stands, without a file's escapes. */
static json_t *assignment_of(const struct setting *setting, const struct settings *settings) {
    char text[VALUE_TEXT_SIZE];
    if (setting->type.kind == VALUE_TEXT)
        return json_sprintf("%s=\"%s\"", setting->name, (const char *)settings + setting->offset);
    return json_sprintf("%s=%s", setting->name, setting_format(setting, settings, text));
}

bool settings_store_overrides(const struct state_dir *dir, const struct settings *configured,
                              const struct settings *running) {
    json_t *list = json_array();
    bool is_whole = true;
    for (const struct setting *it = setting_table; it < setting_table + setting_count; it++)
        if (setting_differs(it, configured, running))
            is_whole &= json_array_append_new(list, assignment_of(it, running)) == 0;
    if (is_whole && json_array_size(list) > 0)
        return state_dir_write_json(
            dir, OVERRIDES_FILE,
            json_pack("{s:i, s:o}", "version", OVERRIDES_VERSION, "settings", list));
    json_decref(list);
    return is_whole && state_dir_remove(dir, OVERRIDES_FILE);
}

struct restoration {
    struct config *config;
    char *world_text;
    const char *waiting[OVERRIDES_MAX];
    size_t count;
    char problem[LOG_MESSAGE_MAX_BYTES];
};

static void note_problem(void *context, enum config_severity severity, const char *message) {
    struct restoration *restoration = context;
    if (severity == CONFIG_ERROR)
        (void)snprintf(restoration->problem, sizeof restoration->problem, "%s", message);
}

/* All or nothing, under the checks of `nestctl set`. */
static bool apply(struct restoration *restoration, const char *const *assignments, size_t count) {
    struct config_source source = {
        .overrides = assignments,
        .override_count = count,
        .running = &restoration->config->settings,
        .world_text = restoration->world_text,
    };
    struct config *changed = config_load(&source, note_problem, restoration);
    struct config *config = restoration->config;
    if (!changed ||
        (strcmp(changed->settings.mods.directory, config->settings.mods.directory) != 0 &&
         !mods_check(changed->settings.mods.directory, note_problem, restoration))) {
        config_free(changed);
        return false;
    }
    if (strcmp(changed->settings.chat.word_list, config->settings.chat.word_list) != 0) {
        if (!config_read_word_list(changed, note_problem, restoration)) {
            config_free(changed);
            return false;
        }
        free(config->word_list);
        config->word_list = changed->word_list;
        changed->word_list = NULL;
    }
    config->settings = changed->settings;
    config_free(changed);
    return true;
}

/* One that is no good must not cost the rest, and one may load only after another. */
static void apply_one_by_one(struct restoration *restoration) {
    for (size_t i = 0; i < restoration->count; i++) {
        if (apply(restoration, &restoration->waiting[i], 1)) {
            restoration->waiting[i] = restoration->waiting[--restoration->count];
            i = SIZE_MAX;
        }
    }
    for (size_t i = 0; i < restoration->count; i++)
        if (!apply(restoration, &restoration->waiting[i], 1))
            log_error("dropped an override that no longer loads: %s", restoration->problem);
}

static bool read_assignments(struct restoration *restoration, const json_t *list) {
    if (!json_is_array(list) || json_array_size(list) > OVERRIDES_MAX)
        return false;
    for (size_t *i = &restoration->count; *i < json_array_size(list); ++*i)
        if (!(restoration->waiting[*i] = json_string_value(json_array_get(list, *i))))
            return false;
    return true;
}

static bool restore(const struct state_dir *dir, struct restoration *restoration,
                    const json_t *list) {
    if (!restoration->world_text || !read_assignments(restoration, list)) {
        log_error("%s/" OVERRIDES_FILE ": %s", state_dir_path(dir),
                  restoration->world_text ? "is damaged; remove it" : "out of memory");
        return false;
    }
    const struct settings configured = restoration->config->settings;
    const struct settings *running = &restoration->config->settings;
    if (!apply(restoration, restoration->waiting, restoration->count))
        apply_one_by_one(restoration);
    size_t kept =
        settings_log_changes("overridden by nestctl set, until a reload", &configured, running, "");
    if (kept == json_array_size(list))
        return true;
    log_announce("kept %zu of %zu overrides; the rest no longer load, or are in the configuration",
                 kept, json_array_size(list));
    if (!settings_store_overrides(dir, &configured, running))
        log_warning("%s/" OVERRIDES_FILE ": cannot write it: %s", state_dir_path(dir),
                    strerror(errno));
    return true;
}

bool settings_restore_overrides(const struct state_dir *dir, struct config *config) {
    json_t *file;
    char problem[STORE_PROBLEM_SIZE];
    if (!state_dir_read_json(dir, OVERRIDES_FILE, OVERRIDES_VERSION, &file, problem)) {
        log_error("%s", problem);
        return false;
    }
    if (!file)
        return true;
    struct restoration restoration = {config, .world_text = config_world_text(config->world)};
    bool is_restored = restore(dir, &restoration, json_object_get(file, "settings"));
    free(restoration.world_text);
    json_decref(file);
    return is_restored;
}
