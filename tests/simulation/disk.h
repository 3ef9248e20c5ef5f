/* Faults in the fixture's database, which is real SQLite. It outlives every server. */
#ifndef TESTS_SIMULATION_DISK_H
#define TESTS_SIMULATION_DISK_H

#include "server/store/database.h"
#include "tests/simulation/state.h"

enum { DISK_WRITES_MAX = 1024 };

struct disk {
    struct simulation *simulation;
    struct database *database;
    uint64_t stalled_until_ms; /* nothing is done or answered */
    uint64_t full_until_ms;    /* commits fail */
    uint64_t flaky_until_ms;   /* some calls fail, and some commits only seem to */
    struct database real;      /* the backend's own calls */
    uint32_t write_count;      /* committed since the last report */
    struct profile_write writes[DISK_WRITES_MAX];
};

/* There can be one at a time. */
struct disk *disk_create(struct simulation *simulation);
void disk_destroy(struct disk *disk);

/* Tells the ledger what has been committed since the last call. */
void disk_report(struct disk *disk);

#endif
