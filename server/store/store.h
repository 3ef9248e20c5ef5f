/* The store as the tick sees it: hand over jobs, and later take the answers. No call here waits for
 * a disk or a database; a thread of the store's own does that, and groups writes into commits.
 *
 * Writes and deletions are done, and answered, in the order given. Other jobs may overtake them,
 * and see only what is committed. Answers come in the order that the work was done. */
#ifndef SERVER_STORE_STORE_H
#define SERVER_STORE_STORE_H

#include "server/store/job.h"

struct store;

struct store_stats {
    uint32_t jobs_waiting; /* submitted and not yet answered */
    bool is_failing;       /* the last commit failed, and will be tried again */
    uint64_t commits, failed_commits;
    int64_t eggs_delivered; /* of all time, as committed; deleting a player takes none away */
};

void store_submit(struct store *store, struct store_job *job);

/* Starts on what has been submitted, and calls `done` for each job that is finished. Once a tick.
 */
void store_poll(struct store *store, uint64_t now_ms);

/* Cheap enough to call for every player on every tick. */
uint32_t store_jobs_waiting(const struct store *store);

void store_read_stats(const struct store *store, struct store_stats *stats);

/* Any job still waiting is answered STORE_UNAVAILABLE, a write too. Destroy the store before
 * whatever its jobs' `done` functions use. */
void store_destroy(struct store *store);

#endif
