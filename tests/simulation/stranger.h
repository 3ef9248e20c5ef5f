/* One address that wants all the seats, logins, links and room names. Now and then it plays one
 * trick for a few seconds, and on every tick it is held to its share. */
#ifndef TESTS_SIMULATION_STRANGER_H
#define TESTS_SIMULATION_STRANGER_H

#include "tests/simulation/state.h"

/* Every configuration has these, so that the stranger soon meets them. */
#define STRANGER_SETTINGS "limits.connections_per_address = 4;\nlimits.logins_per_minute = 60;\n"
enum { STRANGER_SEATS_MAX = 4, STRANGER_LOGINS_PER_MINUTE = 60 };

struct stranger *stranger_create(struct simulation *simulation);
void stranger_begin(struct simulation *simulation, uint64_t until_ms);
void stranger_step(struct simulation *simulation);

#endif
