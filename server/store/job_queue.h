/* Jobs in a line, linked through themselves. All zeros is empty. */
#ifndef SERVER_STORE_JOB_QUEUE_H
#define SERVER_STORE_JOB_QUEUE_H

#include <stddef.h>

#include "server/store/job.h"

struct job_queue {
    struct store_job *first, *last;
};

/* Moves all of `from` to the back of `queue`. */
static inline void job_queue_join(struct job_queue *queue, struct job_queue *from) {
    if (!from->first)
        return;
    *(queue->first ? &queue->last->next : &queue->first) = from->first;
    queue->last = from->last;
    *from = (struct job_queue){0};
}

static inline void job_queue_push(struct job_queue *queue, struct store_job *job) {
    job->next = NULL;
    job_queue_join(queue, &(struct job_queue){job, job});
}

/* NULL if there is none. */
static inline struct store_job *job_queue_pop(struct job_queue *queue) {
    struct store_job *job = queue->first;
    if (job)
        queue->first = job->next;
    return job;
}

#endif
