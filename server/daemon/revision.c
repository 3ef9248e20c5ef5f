#include "server/daemon/revision.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "server/config/table.h"
#include "server/mods/mods.h"
#include "server/util/thread.h"

struct revision_job {
    atomic_int holders;
    int done_fd;
    struct revision result;

    struct config_source source; /* points to the copies below */
    struct settings running;
    char *path, *world_text;
    char *overrides[];
};

static void clear_messages(struct config_messages *messages) {
    for (uint32_t i = 0; i < messages->count; i++)
        free(messages->lines[i]);
    *messages = (struct config_messages){0};
}

static void keep_message(void *context, enum config_severity severity, const char *message) {
    struct revision *revision = context;
    struct config_messages *messages =
        severity == CONFIG_ERROR ? &revision->errors : &revision->warnings;
    char *line = messages->count < CONFIG_MESSAGES_MAX ? strdup(message) : NULL;
    if (line)
        messages->lines[messages->count++] = line;
    else
        messages->left_out++;
}

static bool needs_restart(const struct settings *asked, const struct settings *running) {
    for (const struct setting *it = setting_table; it < setting_table + setting_count; it++)
        if (it->change == NEEDS_RESTART && setting_differs(it, asked, running))
            return true;
    return false;
}

/* A file must be good as it is written, for the next start, and as it will run until then. */
static void load(struct revision *revision, const struct config_source *source) {
    struct config_source as_written = *source;
    if (!source->world_text)
        as_written.running = NULL;
    revision->config = config_load(&as_written, keep_message, revision);
    if (!revision->config)
        return;
    revision->asked = revision->config->settings;
    if (!needs_restart(&revision->asked, source->running))
        return;

    config_free(revision->config);
    clear_messages(&revision->warnings);
    revision->config = config_load(source, keep_message, revision);
    if (!revision->config)
        keep_message(revision, CONFIG_ERROR,
                     "the file is valid only with settings that need a restart; restart nestd");
}

/* A `set` of anything else must work whatever has become of these. */
static void read_files(struct revision *revision, const struct config_source *source) {
    const struct settings *asked = &revision->config->settings, *running = source->running;
    bool is_reload = !source->world_text;
    revision->has_word_list =
        is_reload || strcmp(asked->chat.word_list, running->chat.word_list) != 0;
    revision->has_mods = is_reload || strcmp(asked->mods.directory, running->mods.directory) != 0;
    if ((!revision->has_word_list ||
         config_read_word_list(revision->config, keep_message, revision)) &&
        (!revision->has_mods ||
         mods_load(asked->mods.directory, &revision->mods, keep_message, revision)))
        return;
    config_free(revision->config);
    revision->config = NULL;
}

static void measure(struct revision *revision) {
    const struct config *config = revision->config;
    revision->world_text = config_world_text(config->world);
    if (revision->world_text &&
        balance_find_escapes(config->world, &config->settings, revision->escapes))
        return;
    keep_message(revision, CONFIG_ERROR, "out of memory");
    config_free(revision->config);
    revision->config = NULL;
}

static void *work(void *context) {
    struct revision_job *job = context;
    load(&job->result, &job->source);
    if (job->result.config)
        read_files(&job->result, &job->source);
    if (job->result.config)
        measure(&job->result);

    /* An atomic write, which revision_result pairs with, publishes the result. */
    atomic_fetch_add(&job->holders, 0);
    eventfd_write(job->done_fd, 1);
    revision_release(job);
    return NULL;
}

static bool copy_text(const char *text, char **copy) {
    *copy = text ? strdup(text) : NULL;
    return !text || *copy;
}

static bool copy_source(struct revision_job *job, const struct config_source *source) {
    bool is_whole =
        copy_text(source->path, &job->path) && copy_text(source->world_text, &job->world_text);
    for (size_t i = 0; i < source->override_count && is_whole; i++)
        is_whole = copy_text(source->overrides[i], &job->overrides[i]);
    job->running = *source->running;
    job->source = (struct config_source){
        .path = job->path,
        .overrides = (const char *const *)job->overrides,
        .override_count = source->override_count,
        .running = &job->running,
        .world_text = job->world_text,
    };
    return is_whole;
}

/* Not a thread_task: a file may never answer, so nobody may wait for this thread. */
static bool start_thread(struct revision_job *job) {
    pthread_t thread;
    job->holders++;
    if (thread_start(&thread, "reload", work, job) != 0) {
        job->holders--;
        return false;
    }
    pthread_detach(thread);
    return true;
}

struct revision_job *revision_start(const struct config_source *source) {
    struct revision_job *job = calloc(1, sizeof *job + source->override_count * sizeof(char *));
    if (!job)
        return NULL;
    job->holders = 1;
    job->done_fd = eventfd(0, EFD_CLOEXEC);
    if (copy_source(job, source) && job->done_fd >= 0 && start_thread(job))
        return job;
    revision_release(job);
    return NULL;
}

int revision_done_fd(const struct revision_job *job) {
    return job->done_fd;
}

struct revision *revision_result(struct revision_job *job) {
    (void)atomic_load(&job->holders);
    return &job->result;
}

void revision_release(struct revision_job *job) {
    if (--job->holders > 0)
        return;
    if (job->done_fd >= 0)
        close(job->done_fd);
    config_free(job->result.config);
    mods_destroy(job->result.mods);
    free(job->result.world_text);
    clear_messages(&job->result.errors);
    clear_messages(&job->result.warnings);
    for (size_t i = 0; i < job->source.override_count; i++)
        free(job->overrides[i]);
    free(job->path);
    free(job->world_text);
    free(job);
}
