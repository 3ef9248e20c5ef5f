/* Runs many seeds, each in a process of its own, so that an assertion, a sanitizer's finding or a
 * hang is pinned on its seed as a violation is. */
#ifndef TESTS_SIMULATION_SOAK_H
#define TESTS_SIMULATION_SOAK_H

#include <stdio.h>

#include "tests/simulation/simulation.h"

enum { SOAK_JOBS_MAX = 256 };

struct soak_options {
    struct simulation_options first; /* each seed after it is one more */
    uint64_t seed_count;
    uint32_t jobs;
    bool keeps_going;    /* after a seed has failed */
    const char *program; /* to name in the command that repeats a failure */
    FILE *report;
};

/* False if a seed fails, or if a total stays at 0. */
bool soak_run(const struct soak_options *options);

#endif
