#include "server/daemon/reload.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "server/config/revision.h"
#include "server/control/command_list.h"
#include "server/daemon/overrides.h"
#include "server/daemon/reload_report.h"
#include "server/util/log.h"
#include "server/util/supervisor.h"
#include "server/util/thread_task.h"

/* Less than nestctl and systemd wait, so that they hear why. */
enum { PATIENCE_SECONDS = 20 };

struct change {
    STAILQ_ENTRY(change) in_queue;
    struct reload_caller caller;
    size_t assignment_count;
    char *assignments[COMMAND_ARGUMENTS_MAX];
};

struct reloader {
    struct daemon *daemon;
    const struct options *options;
    char *world_text; /* of the world that new rooms get */
    struct event *on_hangup, *on_done;
    STAILQ_HEAD(, change) queue;
    struct revision_job *job; /* for the first in the queue */

    /* Once that one is in force. No setting changes meanwhile, so the task reads them in place. */
    struct {
        bool is_running;
        struct thread_task task;
        int error;
        json_t *result;
    } storing;
};

static void free_change(struct change *change) {
    for (size_t i = 0; i < change->assignment_count; i++)
        free(change->assignments[i]);
    free(change);
}

static const struct reload_caller *first_caller(const struct reloader *reloader) {
    return &STAILQ_FIRST(&reloader->queue)->caller;
}

/* Its caller has been answered. */
static void finish_first(struct reloader *reloader) {
    if (reloader->job) {
        event_del(reloader->on_done);
        revision_release(reloader->job);
        reloader->job = NULL;
    }
    struct change *change = STAILQ_FIRST(&reloader->queue);
    STAILQ_REMOVE_HEAD(&reloader->queue, in_queue);
    if (change->caller.is_reload)
        supervisor_report_reloaded(loop_supervisor(reloader->daemon->loop));
    free_change(change);
}

static void start_next(struct reloader *reloader);

static void store_overrides(void *context) {
    struct reloader *reloader = context;
    const struct daemon *daemon = reloader->daemon;
    if (!overrides_store(daemon->state_dir, &daemon->configured, server_settings(daemon->server)))
        reloader->storing.error = errno;
}

static void finish_storing(struct reloader *reloader) {
    event_del(reloader->on_done);
    if (reloader->storing.is_running)
        thread_task_join(&reloader->storing.task);
    reloader->storing.is_running = false;
    reload_report_stored(first_caller(reloader), reloader->storing.result, reloader->storing.error);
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
    int error = thread_task_start(&reloader->storing.task, "overrides", store_overrides, reloader);
    reloader->storing.is_running = error == 0;
    if (error == 0)
        event_assign(reloader->on_done, loop_base(reloader->daemon->loop),
                     reloader->storing.task.done_fd, EV_READ, on_stored, reloader);
    else
        reloader->storing.error = error;
    if (error != 0 || event_add(reloader->on_done, NULL) != 0)
        finish_storing(reloader);
}

/* False after refusing the order. */
static bool apply(struct reloader *reloader, struct revision *revision) {
    const struct reload_caller *caller = first_caller(reloader);
    struct server *server = reloader->daemon->server;
    struct config *config = revision->config;
    char problem[STORE_PROBLEM_SIZE];
    if (caller->is_reload && !daemon_check_settings(&revision->asked, problem)) {
        reload_refuse(caller, "%s", problem);
        return false;
    }
    const char *barren = server_find_empty_pool(server, &config->settings);
    if (barren) {
        reload_refuse(caller,
                      "rarity_weights: would empty the pool of %s, where rooms are still open;"
                      " keep one of its rarities above 0",
                      barren);
        return false;
    }

    struct settings before = *server_settings(server);
    bool is_new_world = strcmp(revision->world_text, reloader->world_text) != 0;
    if (!server_reconfigure(server, &config->settings, is_new_world ? config->world : NULL,
                            revision->escapes)) {
        reload_refuse(caller, "out of memory");
        return false;
    }
    if (is_new_world) {
        config->world = NULL;
        free(reloader->world_text);
        reloader->world_text = revision->world_text;
        revision->world_text = NULL;
    }
    daemon_set_log_level(server_settings(server));
    if (caller->is_reload)
        reloader->daemon->configured = *server_settings(server);
    reloader->storing.result = reload_log_changes(caller, &before, revision, is_new_world);
    return true;
}

static void on_done(evutil_socket_t descriptor, short what, void *context) {
    (void)descriptor;
    struct reloader *reloader = context;
    struct revision *revision = what & EV_READ ? revision_result(reloader->job) : NULL;
    if (!revision)
        reload_refuse(first_caller(reloader),
                      "the configuration was not read within %d s; check its file and its disk",
                      PATIENCE_SECONDS);
    else if (!revision->config)
        reload_report_errors(first_caller(reloader), &revision->errors);
    if (revision && revision->config && apply(reloader, revision))
        start_storing(reloader);
    else
        finish_first(reloader);
    start_next(reloader);
}

static struct config_source source_of(const struct reloader *reloader,
                                      const struct change *change) {
    struct config_source source = {
        .overrides = (const char *const *)change->assignments,
        .override_count = change->assignment_count,
        .world_text = reloader->world_text,
    };
    if (change->caller.is_reload)
        source = options_config_source(reloader->options);
    source.running = server_settings(reloader->daemon->server);
    return source;
}

/* Returns why it could not, or NULL. */
static const char *start_first(struct reloader *reloader) {
    struct loop *loop = reloader->daemon->loop;
    if (loop_is_stopping(loop))
        return "nestd is stopping";
    if (first_caller(reloader)->is_reload)
        supervisor_report_reloading(loop_supervisor(loop));

    struct config_source source = source_of(reloader, STAILQ_FIRST(&reloader->queue));
    reloader->job = revision_start(&source);
    if (!reloader->job)
        return "cannot start a thread; raise the limits on processes, files and memory";
    event_assign(reloader->on_done, loop_base(loop), revision_done_fd(reloader->job), EV_READ,
                 on_done, reloader);
    if (event_add(reloader->on_done, &(struct timeval){.tv_sec = PATIENCE_SECONDS}) != 0)
        return "out of memory";
    return NULL;
}

static void start_next(struct reloader *reloader) {
    while (!reloader->job && !STAILQ_EMPTY(&reloader->queue)) {
        const char *problem = start_first(reloader);
        if (problem) {
            reload_refuse(first_caller(reloader), "%s", problem);
            finish_first(reloader);
        }
    }
}

static void enqueue(struct reloader *reloader, struct reload_caller caller,
                    const char *const *assignments) {
    struct change *change = calloc(1, sizeof *change);
    if (!change) {
        reload_refuse(&caller, "out of memory");
        return;
    }
    change->caller = caller;
    for (; *assignments; assignments++) {
        char *copy = strdup(*assignments);
        if (!copy) {
            reload_refuse(&caller, "out of memory");
            free_change(change);
            return;
        }
        change->assignments[change->assignment_count++] = copy;
    }
    STAILQ_INSERT_TAIL(&reloader->queue, change, in_queue);
    start_next(reloader);
}

void reloader_reload(struct reloader *reloader, struct control_request *request) {
    enqueue(reloader, (struct reload_caller){request, .is_reload = true},
            (const char *const[]){NULL});
}

void reloader_set(struct reloader *reloader, struct control_request *request,
                  const char *const *assignments) {
    enqueue(reloader, (struct reload_caller){request, .is_reload = false}, assignments);
}

/* A signal whose reload has yet to begin stands for any more, so the queue stays short. */
static void on_hangup(evutil_socket_t number, short what, void *context) {
    (void)number, (void)what;
    struct reloader *reloader = context;
    const struct change *first = STAILQ_FIRST(&reloader->queue);
    for (const struct change *change = first; change; change = STAILQ_NEXT(change, in_queue))
        if (change != first && !change->caller.request)
            return;
    reloader_reload(reloader, NULL);
}

struct reloader *reloader_create(struct daemon *daemon, const struct options *options) {
    struct reloader *reloader = malloc(sizeof *reloader);
    if (!reloader)
        return NULL;
    struct event_base *base = loop_base(daemon->loop);
    *reloader = (struct reloader){
        .daemon = daemon,
        .options = options,
        .world_text = config_world_text(server_world(daemon->server)),
        .on_hangup = evsignal_new(base, SIGHUP, on_hangup, reloader),
        .on_done = event_new(base, -1, 0, on_done, reloader),
    };
    STAILQ_INIT(&reloader->queue);
    if (reloader->world_text && reloader->on_hangup && reloader->on_done &&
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
    while (!STAILQ_EMPTY(&reloader->queue)) {
        reload_refuse(first_caller(reloader), "nestd is stopping");
        finish_first(reloader);
    }
    if (reloader->on_hangup)
        event_free(reloader->on_hangup);
    if (reloader->on_done)
        event_free(reloader->on_done);
    free(reloader->world_text);
    free(reloader);
}
