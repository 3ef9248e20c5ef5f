#include "tests/simulation/disk.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "server/store/sqlite/query.h"
#include "tests/simulation/checks/collection.h"
#include "tests/simulation/checks/ledger.h"
#include "tests/simulation/checks/mod_model.h"
#include "tests/simulation/shop.h"
#include "tests/support/test_server.h"

/* The backend's calls have no room for a context. */
static struct disk *the_disk;

static bool fails(enum total total) {
    snprintf(sqlite_of(the_disk->database)->problem, STORE_PROBLEM_SIZE, "a simulated fault");
    count(the_disk->simulation, total);
    return true;
}

static bool flakes(enum total total) {
    struct simulation *simulation = the_disk->simulation;
    return simulation->now_ms < the_disk->flaky_until_ms && one_in(&simulation->rng, 3) &&
           fails(total);
}

static bool is_full(void) {
    return the_disk->simulation->now_ms < the_disk->full_until_ms && fails(TOTAL_FAILED_COMMITS);
}

static void note_write(struct database *database, const struct store_job *job) {
    const struct profile_write *write = &job->write.change;
    REQUIRE(the_disk->simulation, job->status == STORE_OK,
            "the database refused write %" PRIu64 " of player %" PRIu64 ": %s", write->sequence,
            write->player, database->problem(database));
    if (the_disk->write_count == DISK_WRITES_MAX)
        abort();
    mod_model_store(the_disk->simulation, write); /* while its text is there */
    the_disk->writes[the_disk->write_count++] = *write;
}

static bool commit(struct database *database, struct store_job *first, uint32_t job_count) {
    struct simulation *simulation = the_disk->simulation;
    if (is_full() || flakes(TOTAL_FAILED_COMMITS))
        return false;
    REQUIRE(simulation, the_disk->real.commit(database, first, job_count),
            "a commit failed by itself: %s", database->problem(database));
    for (const struct store_job *job = first; job_count > 0; job = job->next, job_count--)
        if (job->kind == STORE_WRITE)
            note_write(database, job);
    return !flakes(TOTAL_LOST_ANSWERS);
}

static enum store_status use_save(struct database *database, const uint8_t id[SAVE_ID_BYTES],
                                  int64_t now_unix_ms) {
    if (is_full())
        return STORE_UNAVAILABLE;
    enum store_status status = the_disk->real.use_save(database, id, now_unix_ms);
    return status == STORE_OK && flakes(TOTAL_LOST_ANSWERS) ? STORE_UNAVAILABLE : status;
}

static enum store_status load(struct database *database, const struct credential *credential,
                              struct profile *profile) {
    return flakes(TOTAL_FAILED_READS) ? STORE_UNAVAILABLE
                                      : the_disk->real.load(database, credential, profile);
}

static bool read_grants(struct database *database, struct grant_query *query) {
    return !flakes(TOTAL_FAILED_READS) && the_disk->real.read_grants(database, query);
}

struct disk *disk_create(struct simulation *simulation) {
    struct disk *disk = the_disk = allocate(sizeof *disk);
    disk->simulation = simulation;
    disk->database = test_store_database(simulation->fixture->store);
    disk->real = *disk->database;
    disk->database->commit = commit;
    disk->database->use_save = use_save;
    disk->database->load = load;
    disk->database->read_grants = read_grants;
    return disk;
}

void disk_report(struct disk *disk) {
    for (uint32_t i = 0; i < disk->write_count; i++) {
        ledger_store(disk->simulation, &disk->writes[i]);
        collection_note_stored(disk->simulation, &disk->writes[i]);
        shop_note_stored(disk->simulation->shop, &disk->writes[i]);
    }
    disk->write_count = 0;
}

void disk_destroy(struct disk *disk) {
    free(disk);
    the_disk = NULL;
}
