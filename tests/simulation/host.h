/* The machine that the server runs on. It does what the daemon does around the server, and keeps
 * the save from one process to the next. */
#ifndef TESTS_SIMULATION_HOST_H
#define TESTS_SIMULATION_HOST_H

#include "tests/simulation/random_config.h"

/* The server starts on the first step. */
struct host *host_create(struct simulation *simulation, struct config_spec spec);
void host_destroy(struct host *host);

/* True if the server took a tick. */
bool host_step(struct host *host);

uint32_t host_tick_rate(const struct host *host);

/* It is up, and neither frozen nor stopping. */
bool host_is_serving(const struct host *host);

/* These do nothing at a moment when they could not happen. */
void host_reload(struct host *host, bool has_new_world);
void host_restart(struct host *host);
void host_crash(struct host *host);
void host_freeze(struct host *host, uint64_t until_ms);

/* For good, and with no save. Keep stepping until simulation->server is NULL. */
void host_shut_down(struct host *host);

#endif
