/* What the linker puts between the server and a few functions that it calls. The checkers get to
 * see each room's commands, and the time that a mod takes comes from the seed. */
#ifndef TESTS_SIMULATION_PROBES_H
#define TESTS_SIMULATION_PROBES_H

#include "tests/simulation/state.h"

/* server_tick, with the probes on. */
void probes_tick(struct simulation *simulation);

#endif
