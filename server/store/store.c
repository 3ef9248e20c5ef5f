#include "server/store/store.h"

#include <assert.h>
#include <stdlib.h>

#include "server/store/worker.h"
#include "server/util/monotonic.h"
#include "server/util/thread.h"

struct store {
    /* The tick's. */
    struct job_queue submitted;
    uint32_t jobs_waiting;
    struct store_stats stats;
    bool has_thread, is_stalled;
    pthread_t thread;

    /* Where the two meet. The lock is never held across a call to the database. */
    pthread_mutex_t lock;
    pthread_cond_t has_news;
    struct {
        struct job_queue jobs, answers;
        struct store_stats stats;
        bool is_stopping;
    } shared;

    /* The thread's, if there is one. */
    struct worker worker;
};

/* ---- The thread */

static uint64_t clock_ms(void) {
    return monotonic_ns() / NS_PER_MS;
}

static void publish(struct store *store) {
    pthread_mutex_lock(&store->lock);
    job_queue_join(&store->shared.answers, &store->worker.answers);
    store->shared.stats = store->worker.stats;
    pthread_mutex_unlock(&store->lock);
}

/* False when it is time to stop. */
static bool wait_for_work(struct store *store, struct job_queue *jobs) {
    uint64_t due_ms = worker_due_ms(&store->worker);
    pthread_mutex_lock(&store->lock);
    while (!store->shared.is_stopping && !store->shared.jobs.first && clock_ms() < due_ms) {
        if (due_ms == WORKER_NEVER)
            pthread_cond_wait(&store->has_news, &store->lock);
        else
            thread_wait_until(&store->has_news, &store->lock, due_ms * NS_PER_MS);
    }
    bool goes_on = !store->shared.is_stopping;
    if (goes_on)
        job_queue_join(jobs, &store->shared.jobs);
    pthread_mutex_unlock(&store->lock);
    return goes_on;
}

static void *run(void *argument) {
    struct store *store = argument;
    struct job_queue jobs = {0};
    while (wait_for_work(store, &jobs)) {
        worker_accept(&store->worker, &jobs, clock_ms());
        publish(store);
        worker_commit(&store->worker, clock_ms());
        publish(store);
        worker_tidy(&store->worker, clock_ms());
    }
    return NULL;
}

/* ---- The tick's side */

struct store *store_create_inline(struct database *database) {
    struct store *store = calloc(1, sizeof *store);
    if (!store)
        return NULL;
    pthread_mutex_init(&store->lock, NULL);
    pthread_cond_init(&store->has_news, NULL);
    worker_init(&store->worker, database);
    store->stats = store->shared.stats = store->worker.stats;
    return store;
}

struct store *store_create(struct database *database) {
    struct store *store = store_create_inline(database);
    if (!store)
        return NULL;
    if (thread_start(&store->thread, "store", run, store) != 0) {
        store_destroy(store);
        return NULL;
    }
    store->has_thread = true;
    return store;
}

void store_stall(struct store *store, bool is_stalled) {
    assert(!store->has_thread);
    store->is_stalled = is_stalled;
}

void store_submit(struct store *store, struct store_job *job) {
    store->jobs_waiting++;
    job_queue_push(&store->submitted, job);
}

static void trade_with_thread(struct store *store, struct job_queue *answers) {
    bool has_news = store->submitted.first != NULL;
    pthread_mutex_lock(&store->lock);
    job_queue_join(&store->shared.jobs, &store->submitted);
    job_queue_join(answers, &store->shared.answers);
    store->stats = store->shared.stats;
    pthread_mutex_unlock(&store->lock);
    if (has_news)
        pthread_cond_signal(&store->has_news);
}

static void work_inline(struct store *store, struct job_queue *answers, uint64_t now_ms) {
    worker_accept(&store->worker, &store->submitted, now_ms);
    worker_commit(&store->worker, now_ms);
    worker_tidy(&store->worker, now_ms);
    job_queue_join(answers, &store->worker.answers);
    store->stats = store->worker.stats;
}

static void finish(struct store *store, struct store_job *job) {
    store->jobs_waiting--;
    job->done(job);
}

void store_poll(struct store *store, uint64_t now_ms) {
    struct job_queue answers = {0};
    if (store->has_thread)
        trade_with_thread(store, &answers);
    else if (!store->is_stalled)
        work_inline(store, &answers, now_ms);
    for (struct store_job *job; (job = job_queue_pop(&answers));)
        finish(store, job);
}

uint64_t store_server_id(const struct store *store) {
    return store->worker.database->server_id;
}

uint32_t store_slow_commit_ms(const struct store *store) {
    return store->stats.slow_commit_ms;
}

uint32_t store_jobs_waiting(const struct store *store) {
    return store->jobs_waiting;
}

void store_read_stats(const struct store *store, struct store_stats *stats) {
    *stats = store->stats;
    stats->jobs_waiting = store->jobs_waiting;
}

static void stop_thread(struct store *store) {
    pthread_mutex_lock(&store->lock);
    store->shared.is_stopping = true;
    pthread_mutex_unlock(&store->lock);
    pthread_cond_signal(&store->has_news);
    pthread_join(store->thread, NULL);
}

static void give_up(struct store *store, struct job_queue *jobs) {
    for (struct store_job *job; (job = job_queue_pop(jobs));) {
        job->status = STORE_UNAVAILABLE;
        finish(store, job);
    }
}

void store_destroy(struct store *store) {
    if (!store)
        return;
    if (store->has_thread)
        stop_thread(store);
    for (struct store_job *job; (job = job_queue_pop(&store->shared.answers));)
        finish(store, job);
    give_up(store, &store->worker.changes);
    give_up(store, &store->shared.jobs);
    give_up(store, &store->submitted);
    pthread_cond_destroy(&store->has_news);
    pthread_mutex_destroy(&store->lock);
    free(store);
}
