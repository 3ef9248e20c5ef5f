/* What goes wrong, and when. Each run has its own rate for each fault and leaves some out, since
 * one that is always there can hide another. */
#ifndef TESTS_SIMULATION_FAULTS_H
#define TESTS_SIMULATION_FAULTS_H

#include "tests/simulation/state.h"

enum { FAULTS_MAX = 16 };

struct faults {
    uint32_t period_ms[FAULTS_MAX]; /* on average; 0 for never */
    uint64_t due_ms[FAULTS_MAX], next_due_ms;
    uint64_t chases, deliveries, eggs_kept; /* the totals, as of the last tick */
};

void faults_plan(struct simulation *simulation, struct faults *faults);

/* Once a tick, before the server's. */
void faults_inject(struct simulation *simulation, struct faults *faults);

/* Mends the links and the disk. */
void faults_end(struct simulation *simulation);

#endif
