/* The store's policy: what is read at once, what is committed together, and when a failed commit is
 * tried again. It blocks on the database, and knows nothing of threads or sleeping. */
#ifndef SERVER_STORE_WORKER_H
#define SERVER_STORE_WORKER_H

#include "server/store/database.h"
#include "server/store/job_queue.h"
#include "server/store/store.h"

#define WORKER_NEVER UINT64_MAX

struct worker {
    struct database *database;
    struct job_queue changes; /* waiting for a commit */
    struct job_queue answers; /* finished, for the caller to take */
    struct store_stats stats; /* all but jobs_waiting */
    bool has_read_failed;
    uint32_t group_limit;
    uint64_t commit_ms, tidy_ms;
    uint64_t retry_ms, retry_delay_ms;
};

void worker_init(struct worker *worker, struct database *database);

/* Empties `jobs`: answers those that only read, and queues the rest. */
void worker_accept(struct worker *worker, struct job_queue *jobs, uint64_t now_ms);

/* Each does nothing unless it is due. Take the answers between the two, as tidying can be slow. */
void worker_commit(struct worker *worker, uint64_t now_ms);
void worker_tidy(struct worker *worker, uint64_t now_ms);

/* When one of them next is, or WORKER_NEVER. */
uint64_t worker_due_ms(const struct worker *worker);

#endif
