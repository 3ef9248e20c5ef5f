#include "server/record/archive.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "server/record/directory.h"
#include "server/util/log.h"
#include "server/util/monotonic.h"
#include "server/util/thread.h"

enum { BYTES_PER_MEGABYTE = 1000000 };

/* Every room meets the same failure again and again, so it is logged only this often. */
enum { WARNING_PERIOD_SECONDS = 60 };

/* Once woken, the thread waits for more blocks, since waking costs as much as writing. */
enum { BATCH_MS = 200 };

struct job {
    STAILQ_ENTRY(job) in_queue;
    struct file *file;
    uint8_t *bytes; /* NULL to close the file */
    size_t size;
};

STAILQ_HEAD(jobs, job);

struct file {
    struct job closing;          /* ready made, so that a close cannot fail */
    bool was_queued, is_refused; /* the caller's */
    bool has_failed;             /* on the disk; the thread sets it, under the lock */
    struct record_file stored;
};

struct archive {
    struct record_sink sink;
    char *base_directory;
    pthread_t thread;
    struct record_directory directory; /* the thread's */

    pthread_mutex_t lock; /* for the rest; never held over a call to the disk */
    pthread_cond_t changed;
    struct jobs queue;
    bool is_stopping;
    struct archive_stats stats;
    uint64_t next_warning_ns;
};

/* Under the lock. */
static void log_failure(struct archive *archive, const struct file *file, const char *why) {
    if (monotonic_ns() < archive->next_warning_ns)
        return;
    archive->next_warning_ns = monotonic_ns() + WARNING_PERIOD_SECONDS * NS_PER_SECOND;
    log_warning("%s/%s: cannot record: %s; play goes on, and recording will be tried again",
                file->stored.directory, file->stored.name, why);
}

static void free_file(struct file *file) {
    free(file->stored.directory);
    free(file);
}

static void do_job(struct archive *archive, struct job *job) {
    struct file *file = job->file;
    if (!job->bytes) {
        free_file(file);
        return;
    }
    uint64_t size_before = file->stored.size;
    const char *problem =
        file->has_failed
            ? NULL
            : record_directory_append(&archive->directory, &file->stored, job->bytes, job->size);

    pthread_mutex_lock(&archive->lock);
    archive->stats.queued_bytes -= sizeof *job + job->size;
    archive->stats.written_bytes += file->stored.size - size_before;
    archive->stats.files_removed = archive->directory.files_removed;
    if (problem) {
        file->has_failed = true;
        archive->stats.cut_by_failed_write++;
        log_failure(archive, file, problem);
    }
    pthread_mutex_unlock(&archive->lock);
    free(job);
}

/* Leaves `jobs` empty only when it is time to stop. */
static void wait_for_jobs(struct archive *archive, struct jobs *jobs) {
    pthread_mutex_lock(&archive->lock);
    while (STAILQ_EMPTY(&archive->queue) && !archive->is_stopping)
        pthread_cond_wait(&archive->changed, &archive->lock);
    uint64_t deadline_ns = monotonic_ns() + BATCH_MS * NS_PER_MS;
    while (!archive->is_stopping &&
           thread_wait_until(&archive->changed, &archive->lock, deadline_ns))
        continue;
    STAILQ_INIT(jobs);
    STAILQ_CONCAT(jobs, &archive->queue);
    pthread_mutex_unlock(&archive->lock);
}

static void *run_writer(void *argument) {
    struct archive *archive = argument;
    for (;;) {
        struct jobs jobs;
        wait_for_jobs(archive, &jobs);
        if (STAILQ_EMPTY(&jobs))
            return NULL;
        for (struct job *job = STAILQ_FIRST(&jobs), *next; job; job = next) {
            next = STAILQ_NEXT(job, in_queue);
            do_job(archive, job);
        }
    }
}

/* Under the lock. */
static void enqueue(struct archive *archive, struct job *job) {
    if (STAILQ_EMPTY(&archive->queue))
        pthread_cond_signal(&archive->changed);
    STAILQ_INSERT_TAIL(&archive->queue, job, in_queue);
}

static void *open_file(struct record_sink *sink, const char *name,
                       const struct settings *settings) {
    struct archive *archive = (struct archive *)sink;
    const char *directory = settings->record.directory;
    bool is_absolute = directory[0] == '/';
    struct file *file = calloc(1, sizeof *file);
    if (!file ||
        asprintf(&file->stored.directory, "%s%s%s", is_absolute ? "" : archive->base_directory,
                 is_absolute ? "" : "/", directory) < 0) {
        free(file);
        return NULL;
    }
    (void)snprintf(file->stored.name, sizeof file->stored.name, "%s", name);
    file->stored.total_max_bytes =
        (uint64_t)(settings->record.total_megabytes * BYTES_PER_MEGABYTE);
    file->stored.keep_free_bytes =
        (uint64_t)(settings->record.keep_free_megabytes * BYTES_PER_MEGABYTE);
    file->closing.file = file;
    return file;
}

static bool append_to_file(struct record_sink *sink, void *handle, const uint8_t *bytes,
                           size_t size) {
    struct archive *archive = (struct archive *)sink;
    struct file *file = handle;
    size_t cost = sizeof(struct job) + size;
    struct job *job = malloc(cost);
    if (job)
        *job = (struct job){.file = file, .bytes = memcpy(job + 1, bytes, size), .size = size};

    pthread_mutex_lock(&archive->lock);
    bool is_taken = !file->is_refused && !file->has_failed;
    if (is_taken && (!job || archive->stats.queued_bytes + cost > ARCHIVE_QUEUE_BYTES)) {
        is_taken = false;
        file->is_refused = true;
        archive->stats.cut_by_slow_disk++;
        log_failure(archive, file, job ? "the disk is not keeping up" : "out of memory");
    }
    if (is_taken) {
        archive->stats.queued_bytes += cost;
        file->was_queued = true;
        enqueue(archive, job);
    }
    pthread_mutex_unlock(&archive->lock);
    if (!is_taken)
        free(job);
    return is_taken;
}

static void close_file(struct record_sink *sink, void *handle) {
    struct archive *archive = (struct archive *)sink;
    struct file *file = handle;
    /* Or else they would pile up without limit behind a disk that is stuck. */
    if (!file->was_queued) {
        free_file(file);
        return;
    }
    pthread_mutex_lock(&archive->lock);
    enqueue(archive, &file->closing);
    pthread_mutex_unlock(&archive->lock);
}

struct archive *archive_create(const char *base_directory) {
    struct archive *archive = malloc(sizeof *archive);
    if (!archive)
        return NULL;
    *archive = (struct archive){
        .sink = {open_file, append_to_file, close_file},
        .base_directory = strdup(base_directory),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    STAILQ_INIT(&archive->queue);
    if (archive->base_directory &&
        thread_start(&archive->thread, "archive", run_writer, archive) == 0)
        return archive;
    free(archive->base_directory);
    free(archive);
    return NULL;
}

void archive_destroy(struct archive *archive) {
    if (!archive)
        return;
    pthread_mutex_lock(&archive->lock);
    archive->is_stopping = true;
    pthread_cond_signal(&archive->changed);
    pthread_mutex_unlock(&archive->lock);

    /* A stuck thread is left to die with the process, and keeps what it uses. */
    if (!thread_join_until(archive->thread, monotonic_ns() + NS_PER_SECOND)) {
        log_warning("gave up waiting for the disk; the last recordings are cut off");
        return;
    }
    free(archive->base_directory);
    free(archive);
}

struct record_sink *archive_sink(struct archive *archive) {
    return &archive->sink;
}

struct archive_stats archive_read_stats(struct archive *archive) {
    pthread_mutex_lock(&archive->lock);
    struct archive_stats stats = archive->stats;
    pthread_mutex_unlock(&archive->lock);
    return stats;
}
