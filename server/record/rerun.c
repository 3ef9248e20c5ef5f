#include "server/record/rerun.h"

#include <stdlib.h>
#include <string.h>

#include "server/config/config.h"
#include "server/config/table.h"
#include "server/game/pack.h"
#include "server/record/tick_code.h"

struct rerun {
    struct config *config;
    struct tick_code code;
    struct room room;
    struct command commands[COMMANDS_MAX];
    struct game_events events;
};

static void keep_first_error(void *context, enum config_severity severity, const char *message) {
    char *problem = context;
    if (severity == CONFIG_ERROR && problem[0] == '\0')
        (void)snprintf(problem, RERUN_PROBLEM_SIZE, "its rules do not load: %s", message);
}

static struct config *load_rules(struct scan rules, char problem[RERUN_PROBLEM_SIZE]) {
    char *text = strndup((const char *)rules.next, scan_left(&rules));
    struct config_source source = {.path = "rules", .text = text};
    struct config *config = text ? config_load(&source, keep_first_error, problem) : NULL;
    free(text);
    return config;
}

struct rerun *rerun_create(struct scan keyframe, char problem[RERUN_PROBLEM_SIZE]) {
    uint32_t layout = scan_u32(&keyframe, UINT32_MAX);
    struct scan rules = scan_blob(&keyframe);
    struct scan state = scan_blob(&keyframe);
    if (keyframe.has_failed) {
        (void)snprintf(problem, RERUN_PROBLEM_SIZE, "its keyframe makes no sense");
        return NULL;
    }

    problem[0] = '\0';
    struct rerun *rerun = calloc(1, sizeof *rerun);
    struct config *config = rerun ? load_rules(rules, problem) : NULL;
    if (config && room_unpack(&rerun->room, config->world, &config->settings,
                              (struct packed_room){layout, state.next, scan_left(&state)})) {
        rerun->config = config;
        return rerun;
    }
    if (problem[0] == '\0')
        (void)snprintf(problem, RERUN_PROBLEM_SIZE, "%s",
                       config ? "its keyframe is not a room of its rules" : "out of memory");
    config_free(config);
    free(rerun);
    return NULL;
}

void rerun_destroy(struct rerun *rerun) {
    if (rerun)
        config_free(rerun->config);
    free(rerun);
}

bool rerun_change_setting(struct rerun *rerun, struct scan fields) {
    char name[PHRASE_SIZE];
    char value[VALUE_TEXT_SIZE];
    char problem[PHRASE_SIZE];
    scan_text(&fields, name, sizeof name);
    scan_text(&fields, value, sizeof value);
    const struct setting *setting = fields.has_failed ? NULL : setting_find(name);
    return setting && setting->change == RELOADS &&
           setting_parse(setting, value, &rerun->config->settings, problem);
}

bool rerun_step(struct rerun *rerun, struct scan fields) {
    size_t count = tick_decode(&rerun->code, &rerun->room, &fields, rerun->commands);
    if (fields.has_failed)
        return false;
    room_step(&rerun->room, rerun->commands, count, &rerun->events);
    return true;
}

uint64_t rerun_hash(struct rerun *rerun) {
    return room_hash(&rerun->room);
}
