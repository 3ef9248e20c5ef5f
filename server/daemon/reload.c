#include "server/daemon/reload.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "server/config/value.h"
#include "server/daemon/revision.h"
#include "server/daemon/settings.h"
#include "server/mods/mods.h"
#include "server/util/log.h"
#include "server/util/supervisor.h"
#include "server/util/thread.h"

/* Less than nestctl and systemd wait, so that they hear why. */
enum { READ_TIMEOUT_SECONDS = 20 };

struct reloader {
    struct loop *loop;
    struct server *server;
    const struct state_dir *state_dir;
    struct live_config *config;
    struct config_source source;
    struct key_file *token_keys; /* may be NULL */
    char *world_text;            /* of the world that new rooms get */
    struct event *on_hangup, *on_done;
    struct revision_job *job; /* for the first in the queue */

    /* Once that one is in force. No setting changes meanwhile, so the task reads them in place. */
    struct {
        bool is_running;
        struct thread_task task;
        int error;
        bool reloads_keys;
        json_t *result;
    } storing;
};

/* ---- Reporting, to the log and to whoever asked */

static const char *caller_of(const struct config_change *change) {
    return change->request ? control_caller(change->request) : "SIGHUP";
}

static const char *verb_of(const struct config_change *change) {
    return change->is_reload ? "reload" : "set";
}

static void add_message(json_t *list, enum log_level level, const char *line) {
    log_at(level, "%s", line);
    json_array_append_new(list, json_string(line));
}

static json_t *list_messages(const struct config_messages *messages, enum log_level level) {
    json_t *list = json_array();
    for (uint32_t i = 0; i < messages->count; i++)
        add_message(list, level, messages->lines[i]);
    if (messages->left_out > 0) {
        char line[PHRASE_SIZE];
        (void)snprintf(line, sizeof line, "and %u more; nestd --check-config lists them all",
                       messages->left_out);
        add_message(list, level, line);
    }
    return list;
}

/* The revision is in force, in place of `before`. Returns the command's result. */
static json_t *report_changes(const struct config_change *change, const struct settings *before,
                              const struct revision *revision, bool is_new_world) {
    const struct settings *now = &revision->config->settings;
    json_t *warnings = list_messages(&revision->warnings, LOG_LEVEL_WARNING);
    char prefix[LOG_MESSAGE_MAX_BYTES];
    (void)snprintf(prefix, sizeof prefix, "%s for %s", verb_of(change), caller_of(change));
    size_t changed = settings_log_changes(prefix, before, now, "");
    size_t waiting = settings_log_changes(prefix, now, &revision->asked, " needs a restart");
    if (change->is_reload)
        log_announce("reloaded for %s: %zu changed, %zu waiting for a restart, %s",
                     caller_of(change), changed, waiting,
                     is_new_world ? "a new world for new rooms" : "the same world");

    json_t *mods = revision->mods ? json_array() : NULL;
    const struct mod_status *mod;
    for (uint32_t i = 0; (mod = mods_status(revision->mods, i)); i++)
        json_array_append_new(mods, json_string(mod->name));
    return json_pack("{s:o, s:o, s:b, s:o, s:o*}", "changed", settings_changes_to_json(before, now),
                     "needs_restart", settings_changes_to_json(now, &revision->asked),
                     "world_changed", is_new_world, "warnings", warnings, "mods_loaded", mods);
}

/* Takes over `result`. `error` is 0, or why the overrides could not be stored. */
static void report_stored(const struct config_change *change, json_t *result, int error) {
    if (error != 0) {
        char line[LOG_MESSAGE_MAX_BYTES];
        (void)snprintf(
            line, sizeof line,
            "the %s is in force, but a restart would undo it: cannot write " OVERRIDES_FILE
            " in the state directory: %s; put that right, and repeat the command",
            change->is_reload ? "reload" : "change", strerror(error));
        log_error("%s", line);
        if (change->request)
            control_refuse_as(change->request, REFUSAL_UNAVAILABLE, "%s", line);
    } else if (change->request) {
        control_answer(change->request, json_incref(result));
    }
    json_decref(result);
}

static void report_errors(const struct config_change *change,
                          const struct config_messages *errors) {
    /* A mistyped `set` is its caller's mistake, and no fault of the service. */
    enum log_level level = change->is_reload ? LOG_LEVEL_ERROR : LOG_LEVEL_INFO;
    json_t *problems = list_messages(errors, level);
    log_at(level, "%s for %s failed, and nothing was changed", verb_of(change), caller_of(change));

    json_t *reply = json_pack("{s:s+, s:o}", "error", verb_of(change),
                              " failed, and nothing was changed", "problems", problems);
    if (change->request)
        control_refuse_with(change->request, REFUSAL_INVALID, reply);
    else
        json_decref(reply);
}

/* Always false. */
__attribute__((format(printf, 2, 3))) static bool refuse(const struct config_change *change,
                                                         const char *format, ...) {
    char line[LOG_MESSAGE_MAX_BYTES];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    report_errors(change, &(struct config_messages){.lines = {line}, .count = 1});
    return false;
}

/* ---- The steps of a change, last first: read, apply, store the overrides */

static struct config_change *first_change(const struct reloader *reloader) {
    return STAILQ_FIRST(&reloader->config->changes);
}

/* Its caller has been answered. */
static void finish_first(struct reloader *reloader) {
    if (reloader->job) {
        event_del(reloader->on_done);
        revision_release(reloader->job);
        reloader->job = NULL;
    }
    struct config_change *change = first_change(reloader);
    STAILQ_REMOVE_HEAD(&reloader->config->changes, in_queue);
    if (change->is_reload)
        supervisor_report_reloaded(loop_supervisor(reloader->loop));
    free(change);
}

static void start_next(struct reloader *reloader);

static void store_overrides(void *context) {
    struct reloader *reloader = context;
    if (!settings_store_overrides(reloader->state_dir, &reloader->config->configured,
                                  server_settings(reloader->server)))
        reloader->storing.error = errno;

    /* They reload by themselves, but whoever has asked expects it to be done by the answer. */
    char problem[KEY_FILE_PROBLEM_SIZE];
    if (reloader->storing.reloads_keys && !key_file_reload(reloader->token_keys, problem))
        json_array_append_new(json_object_get(reloader->storing.result, "warnings"),
                              json_sprintf("%s; the last good keys stay in use", problem));
}

static void finish_storing(struct reloader *reloader) {
    event_del(reloader->on_done);
    if (reloader->storing.is_running)
        thread_task_join(&reloader->storing.task);
    reloader->storing.is_running = false;
    report_stored(first_change(reloader), reloader->storing.result, reloader->storing.error);
    finish_first(reloader);
}

static void on_stored(evutil_socket_t descriptor, short what, void *context) {
    (void)descriptor, (void)what;
    finish_storing(context);
    start_next(context);
}

/* Afterwards, so that a setting can still be changed on a full disk. */
static void start_storing(struct reloader *reloader) {
    reloader->storing.error = 0;
    reloader->storing.reloads_keys = reloader->token_keys && first_change(reloader)->is_reload;
    int error = thread_task_start(&reloader->storing.task, "overrides", store_overrides, reloader);
    reloader->storing.is_running = error == 0;
    if (error == 0)
        event_assign(reloader->on_done, loop_base(reloader->loop), reloader->storing.task.done_fd,
                     EV_READ, on_stored, reloader);
    else
        reloader->storing.error = error;
    if (error != 0 || event_add(reloader->on_done, NULL) != 0)
        finish_storing(reloader);
}

/* False after refusing the change. */
static bool apply(struct reloader *reloader, struct revision *revision) {
    const struct config_change *change = first_change(reloader);
    struct server *server = reloader->server;
    struct config *config = revision->config;
    char problem[STORE_PROBLEM_SIZE];
    if (change->is_reload && !settings_check_start(&revision->asked, problem))
        return refuse(change, "%s", problem);
    const char *biome = server_find_empty_pool(server, &config->settings);
    if (biome)
        return refuse(change,
                      "rarity_weights: would empty the pool of %s, where rooms are still open;"
                      " keep one of its rarities above 0",
                      biome);

    struct settings before = *server_settings(server);
    bool is_new_world = strcmp(revision->world_text, reloader->world_text) != 0;
    if (!server_reconfigure(server, &config->settings, is_new_world ? config->world : NULL,
                            revision->escapes))
        return refuse(change, "out of memory");
    if (is_new_world) {
        config->world = NULL;
        free(reloader->world_text);
        reloader->world_text = revision->world_text;
        revision->world_text = NULL;
    }
    if (revision->has_word_list) {
        server_replace_word_list(server, config->word_list);
        config->word_list = NULL;
    }
    settings_apply_log_level(server_settings(server));
    if (revision->has_mods)
        server_replace_mods(server, revision->mods);
    if (change->is_reload)
        reloader->config->configured = *server_settings(server);
    reloader->storing.result = report_changes(change, &before, revision, is_new_world);
    revision->mods = NULL;
    return true;
}

static void on_done(evutil_socket_t descriptor, short what, void *context) {
    (void)descriptor;
    struct reloader *reloader = context;
    struct revision *revision = what & EV_READ ? revision_result(reloader->job) : NULL;
    if (!revision)
        refuse(first_change(reloader),
               "the configuration was not read within %d s; check its file and its disk",
               READ_TIMEOUT_SECONDS);
    else if (!revision->config)
        report_errors(first_change(reloader), &revision->errors);
    if (revision && revision->config && apply(reloader, revision))
        start_storing(reloader);
    else
        finish_first(reloader);
    start_next(reloader);
}

static struct config_source source_of(const struct reloader *reloader,
                                      const struct config_change *change) {
    struct config_source source = reloader->source;
    if (!change->is_reload) {
        source = (struct config_source){.overrides = change->assignments,
                                        .world_text = reloader->world_text};
        while (change->assignments[source.override_count])
            source.override_count++;
    }
    source.running = server_settings(reloader->server);
    return source;
}

/* Returns why it could not, or NULL. */
static const char *start_first(struct reloader *reloader) {
    struct loop *loop = reloader->loop;
    if (loop_is_stopping(loop))
        return "nestd is stopping";
    if (first_change(reloader)->is_reload)
        supervisor_report_reloading(loop_supervisor(loop));

    struct config_source source = source_of(reloader, first_change(reloader));
    reloader->job = revision_start(&source);
    if (!reloader->job)
        return "cannot start a thread; raise the limits on processes, files and memory";
    event_assign(reloader->on_done, loop_base(loop), revision_done_fd(reloader->job), EV_READ,
                 on_done, reloader);
    if (event_add(reloader->on_done, &(struct timeval){.tv_sec = READ_TIMEOUT_SECONDS}) != 0)
        return "out of memory";
    return NULL;
}

static void start_next(struct reloader *reloader) {
    while (!reloader->job && first_change(reloader)) {
        const char *problem = start_first(reloader);
        if (problem) {
            refuse(first_change(reloader), "%s", problem);
            finish_first(reloader);
        }
    }
}

static void on_queued(evutil_socket_t descriptor, short what, void *context) {
    (void)descriptor, (void)what;
    start_next(context);
}

/* A signal whose reload has yet to begin stands for any more, so the queue stays short. */
static void on_hangup(evutil_socket_t number, short what, void *context) {
    (void)number, (void)what;
    struct reloader *reloader = context;
    const struct config_change *first = first_change(reloader);
    for (const struct config_change *change = first; change; change = STAILQ_NEXT(change, in_queue))
        if (change != first && !change->request)
            return;
    struct config_change reload = {.is_reload = true};
    if (!live_config_queue(reloader->config, reload))
        refuse(&reload, "out of memory");
    start_next(reloader);
}

struct reloader *reloader_create(struct loop *loop, struct server *server,
                                 const struct state_dir *state_dir, struct live_config *config,
                                 struct config_source source, struct key_file *token_keys) {
    struct reloader *reloader = malloc(sizeof *reloader);
    if (!reloader)
        return NULL;
    *reloader = (struct reloader){
        .loop = loop,
        .server = server,
        .state_dir = state_dir,
        .config = config,
        .source = source,
        .token_keys = token_keys,
        .world_text = config_world_text(server_world(server)),
        .on_hangup = evsignal_new(loop_base(loop), SIGHUP, on_hangup, reloader),
        .on_done = event_new(loop_base(loop), -1, 0, on_done, reloader),
    };
    STAILQ_INIT(&config->changes);
    config->on_queued = event_new(loop_base(loop), -1, 0, on_queued, reloader);
    if (reloader->world_text && reloader->on_hangup && reloader->on_done && config->on_queued &&
        event_add(reloader->on_hangup, NULL) == 0)
        return reloader;
    reloader_destroy(reloader);
    return NULL;
}

void reloader_destroy(struct reloader *reloader) {
    if (!reloader)
        return;
    if (reloader->storing.is_running)
        finish_storing(reloader);
    while (first_change(reloader)) {
        refuse(first_change(reloader), "nestd is stopping");
        finish_first(reloader);
    }
    if (reloader->on_hangup)
        event_free(reloader->on_hangup);
    if (reloader->on_done)
        event_free(reloader->on_done);
    if (reloader->config->on_queued)
        event_free(reloader->config->on_queued);
    free(reloader->world_text);
    free(reloader);
}
