#include "server/store/worker.h"

#include "server/util/log.h"
#include "server/util/monotonic.h"

/* A limit, so that reads get a turn while a backlog is worked off. While failures last it shrinks,
 * as a slow database may never finish a large group in the time that it is allowed. */
enum { GROUP_JOBS_MAX = 1024, GROUP_JOBS_MIN = 16 };
enum { RETRY_FIRST_MS = 20, TIDY_AGAIN_MS = 1000 };

static uint64_t earlier(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

/* On failure the old count stands until the next commit. */
static void count_eggs(struct worker *worker) {
    int64_t delivered;
    if (worker->database->count_eggs(worker->database, &delivered))
        worker->stats.eggs_delivered = delivered;
}

void worker_init(struct worker *worker, struct database *database) {
    *worker = (struct worker){
        .database = database,
        .group_limit = GROUP_JOBS_MAX,
        .commit_ms = WORKER_NEVER,
    };
    count_eggs(worker);
}

static void answer(struct worker *worker, struct store_job *job, enum store_status status) {
    job->status = status;
    job_queue_push(&worker->answers, job);
}

static void queue_change(struct worker *worker, struct store_job *job) {
    bool can_wait = job->kind == STORE_WRITE && job->write.can_wait;
    worker->commit_ms = earlier(worker->commit_ms, job->queued_ms + (can_wait ? STORE_LAZY_MS : 0));
    job_queue_push(&worker->changes, job);
}

/* ---- Reading */

/* Any login can cause a read, so of a run of failures only the first is logged. */
static void answer_read(struct worker *worker, struct store_job *job, enum store_status status) {
    if (status == STORE_UNAVAILABLE && !worker->has_read_failed)
        log_warning("store: cannot read: %s", worker->database->problem(worker->database));
    worker->has_read_failed = status == STORE_UNAVAILABLE;
    answer(worker, job, status);
}

static void answer_login(struct worker *worker, struct store_job *job, enum store_status status,
                         const struct profile *profile) {
    if (status == STORE_OK)
        job->login.profile = *profile;
    answer_read(worker, job, status);
}

static bool has_change_waiting(const struct worker *worker, uint64_t player) {
    for (const struct store_job *job = worker->changes.first; job; job = job->next)
        if ((job->kind == STORE_WRITE && job->write.change.player == player) ||
            (job->kind == STORE_DELETE && job->deletion.player == player))
            return true;
    return false;
}

static void accept_login(struct worker *worker, struct store_job *job) {
    struct database *database = worker->database;
    struct profile profile = {0};
    enum store_status status = database->load(database, &job->login.credential, &profile);
    bool needs_commit = status == STORE_OK ? has_change_waiting(worker, profile.id)
                                           : status == STORE_NOT_FOUND && job->login.may_create;
    if (needs_commit) {
        profile_clear(&profile);
        queue_change(worker, job);
    } else {
        answer_login(worker, job, status, &profile);
    }
}

/* Heartbeats never stop, so only the first failure is logged. */
static void accept_heartbeat(struct worker *worker, struct store_job *job) {
    struct database *database = worker->database;
    bool is_heard = database->heartbeat(database, job->heartbeat);
    if (!is_heard && !worker->stats.is_cut_off)
        log_error("store: cannot renew this server's lease: %s; play goes on",
                  database->problem(database));
    else if (is_heard && worker->stats.is_cut_off)
        log_warning("store: the lease is renewed again");
    worker->stats.is_cut_off = !is_heard;
    if (is_heard)
        count_eggs(worker);
    enum store_status failure = job->heartbeat->has_gone_back ? STORE_REJECTED : STORE_UNAVAILABLE;
    answer(worker, job, is_heard ? STORE_OK : failure);
}

static enum store_status status_of(bool has_worked) {
    return has_worked ? STORE_OK : STORE_UNAVAILABLE;
}

void worker_accept(struct worker *worker, struct job_queue *jobs, uint64_t now_ms) {
    struct database *database = worker->database;
    for (struct store_job *job; (job = job_queue_pop(jobs));) {
        job->queued_ms = now_ms;
        job->status = STORE_UNAVAILABLE;
        switch (job->kind) {
        case STORE_LOGIN:
            if (database->server_id != 0)
                queue_change(worker, job);
            else
                accept_login(worker, job);
            break;
        case STORE_HEARTBEAT:
            accept_heartbeat(worker, job);
            break;
        case STORE_REJOIN:
            answer_read(worker, job, status_of(database->rejoin(database, job->rejoin)));
            break;
        case STORE_PLACE_ROOM:
            answer_read(worker, job, database->place_room(database, job));
            break;
        case STORE_LIST_SERVERS:
            answer_read(worker, job,
                        status_of(database->list_servers(database, job->servers.list,
                                                         &job->servers.count)));
            break;
        case STORE_LOAD_BANS:
            answer_read(worker, job, status_of(database->load_bans(database, job->bans)));
            break;
        case STORE_LEADERS:
            answer_read(worker, job,
                        database->leaders(database, job->leaders.list, &job->leaders.count));
            break;
        case STORE_FIND:
            answer_read(worker, job, database->find(database, job->find));
            break;
        case STORE_WRITE:
        case STORE_DELETE:
        case STORE_BAN:
        case STORE_UNBAN:
        case STORE_CLEAR_BANS:
        case STORE_REPLACE_CREDENTIAL:
        case STORE_RELEASE:
            queue_change(worker, job);
            break;
        }
    }
}

/* ---- Committing. Until a change is answered, its status is that of its last try. */

/* How many changes were committed: none if it failed. */
static uint32_t commit_group(struct worker *worker) {
    uint32_t count = 0;
    for (const struct store_job *job = worker->changes.first; job && count < worker->group_limit;
         job = job->next)
        count++;
    return worker->database->commit(worker->database, worker->changes.first, count) ? count : 0;
}

/* Logins are read and answered last, so that none shows a write that is not yet answered. Releases
 * keep their places among them, or a login could seem to have a lease that has been given up. */
static void answer_group(struct worker *worker, uint32_t count) {
    struct job_queue last = {0};
    while (count-- > 0) {
        struct store_job *job = job_queue_pop(&worker->changes);
        bool is_to_load = job->kind == STORE_LOGIN && job->status == STORE_OK;
        job_queue_push(is_to_load || job->kind == STORE_RELEASE ? &last : &worker->answers, job);
    }
    for (struct store_job *job; (job = job_queue_pop(&last));) {
        if (job->kind == STORE_RELEASE) {
            job_queue_push(&worker->answers, job);
            continue;
        }
        struct profile profile = {0};
        enum store_status status =
            worker->database->load(worker->database, &job->login.credential, &profile);
        answer_login(worker, job, status, &profile);
    }
}

/* A quick commit says little, as it may not have had to wait for the disk. */
static void note_commit_time(struct store_stats *stats, uint64_t time_ns) {
    uint32_t time_ms = (uint32_t)(time_ns / NS_PER_MS);
    uint32_t faded_ms = stats->slow_commit_ms / 16 * 15;
    stats->slow_commit_ms = time_ms > faded_ms ? time_ms : faded_ms;
    time_histogram_add(&stats->commit_times, time_ns);
}

static void note_success(struct worker *worker) {
    if (worker->stats.is_failing)
        log_warning("store: saving works again");
    worker->stats.is_failing = false;
    worker->stats.commits++;
    worker->group_limit = (uint32_t)earlier(2 * (uint64_t)worker->group_limit, GROUP_JOBS_MAX);
    count_eggs(worker);
}

static void note_failure(struct worker *worker, uint64_t now_ms) {
    if (!worker->stats.is_failing) {
        log_error("store: cannot save: %s; play goes on, and saves wait and are tried again",
                  worker->database->problem(worker->database));
        worker->retry_delay_ms = RETRY_FIRST_MS;
    }
    worker->stats.is_failing = true;
    worker->stats.failed_commits++;
    if (worker->group_limit > GROUP_JOBS_MIN)
        worker->group_limit /= 2;
    worker->retry_ms = now_ms + worker->retry_delay_ms;
    worker->retry_delay_ms = earlier(2 * worker->retry_delay_ms, STORE_RETRY_MAX_MS);
}

/* Works out when what is left is due. Somebody is waiting for anything but a write or a release,
 * and would rather hear no than nothing. */
static void requeue_changes(struct worker *worker, uint64_t now_ms) {
    struct job_queue left = {0};
    job_queue_join(&left, &worker->changes);
    worker->commit_ms = WORKER_NEVER;
    for (struct store_job *job; (job = job_queue_pop(&left));) {
        if (worker->stats.is_failing && job->kind != STORE_WRITE && job->kind != STORE_RELEASE &&
            now_ms - job->queued_ms >= STORE_PATIENCE_MS)
            answer(worker, job, STORE_UNAVAILABLE);
        else
            queue_change(worker, job);
    }
}

static void refuse_stale_logins(struct worker *worker, uint64_t now_ms) {
    struct job_queue left = {0};
    job_queue_join(&left, &worker->changes);
    for (struct store_job *job; (job = job_queue_pop(&left));) {
        if (job->kind == STORE_LOGIN && job->login.stale_ms != 0 && now_ms >= job->login.stale_ms)
            answer(worker, job, STORE_UNAVAILABLE);
        else
            job_queue_push(&worker->changes, job);
    }
}

static uint64_t commit_due_ms(const struct worker *worker) {
    return worker->commit_ms > worker->retry_ms ? worker->commit_ms : worker->retry_ms;
}

void worker_commit(struct worker *worker, uint64_t now_ms) {
    if (now_ms < commit_due_ms(worker))
        return;
    refuse_stale_logins(worker, now_ms);
    if (!worker->changes.first) {
        worker->commit_ms = WORKER_NEVER;
        return;
    }
    uint64_t start_ns = monotonic_ns();
    uint32_t count = commit_group(worker);
    if (count > 0) {
        note_commit_time(&worker->stats, monotonic_ns() - start_ns);
        note_success(worker);
        answer_group(worker, count);
    } else {
        note_failure(worker, now_ms);
    }
    requeue_changes(worker, now_ms);
    worker->tidy_ms = earlier(worker->tidy_ms, now_ms);
}

void worker_tidy(struct worker *worker, uint64_t now_ms) {
    if (now_ms >= worker->tidy_ms)
        worker->tidy_ms =
            worker->database->tidy(worker->database) ? WORKER_NEVER : now_ms + TIDY_AGAIN_MS;
}

uint64_t worker_due_ms(const struct worker *worker) {
    return earlier(commit_due_ms(worker), worker->tidy_ms);
}
