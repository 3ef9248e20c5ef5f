/* Takes the server's recordings in memory. Each must replay to the same hashes, with no mod. */
#ifndef TESTS_SIMULATION_CHECKS_RECORDINGS_H
#define TESTS_SIMULATION_CHECKS_RECORDINGS_H

#include "server/record/sink.h"
#include "tests/simulation/state.h"

/* For the caller to free, after the server. */
struct record_sink *recordings_create(struct simulation *simulation);

#endif
