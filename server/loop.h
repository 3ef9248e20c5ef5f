/* The event loop: ticks the server on time, rests while it is idle, and stops it on a signal. */
#ifndef SERVER_LOOP_H
#define SERVER_LOOP_H

#include "server/net/server.h"

struct loop;

/* Borrows the server. `descriptor` is its socket, which is watched only during a rest. From here on
 * SIGTERM and SIGINT are caught. NULL on failure. */
struct loop *loop_create(struct server *server, int descriptor, const struct settings *settings);
void loop_destroy(struct loop *loop);

/* Returns once the server has stopped; false if the loop itself failed. */
bool loop_run(struct loop *loop);

uint64_t loop_ticks_skipped(const struct loop *loop);

#endif
