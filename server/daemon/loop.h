/* The event loop: ticks the server on time, rests while it is idle, and stops it on a signal.
 * Under Agones it also stops once it has been drained. */
#ifndef SERVER_DAEMON_LOOP_H
#define SERVER_DAEMON_LOOP_H

#include "server/core/server.h"
#include "server/util/histogram.h"

struct event_base;
struct handover;
struct loop;
struct supervisor;

/* Borrows all that it is given. `descriptor` is the server's socket, which is watched only during a
 * rest. From here on SIGTERM and SIGINT are caught. NULL on failure. */
struct loop *loop_create(struct server *server, const struct store *store, int descriptor,
                         struct handover *handover);
void loop_destroy(struct loop *loop);

/* Tells systemd that we are ready at `address`, and returns once the server has stopped; false if
 * the loop itself failed. */
bool loop_run(struct loop *loop, const char *address);

/* For others' events, which must be freed before the loop is destroyed. */
struct event_base *loop_base(const struct loop *loop);

/* Ends a rest. Call it after giving the store a job, which only a tick moves along. */
void loop_wake(struct loop *loop);

struct supervisor *loop_supervisor(struct loop *loop);

uint64_t loop_ticks_skipped(const struct loop *loop);

/* The CPU time of the last second's mean tick, as a share of the time that a tick has. */
double loop_load(const struct loop *loop);

/* How long each tick has taken, with their count and total. */
const struct time_histogram *loop_tick_times(const struct loop *loop);

bool loop_is_stopping(const struct loop *loop);

/* Under Agones, after SIGTERM: it is draining, and will stop whatever an operator says. */
bool loop_is_evicted(const struct loop *loop);

#endif
