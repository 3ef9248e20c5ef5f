/* The event loop: ticks the server on time, sleeps while it is idle, and stops it on a signal.
 * Under Agones it also stops once it has been drained. */
#ifndef SERVER_DAEMON_LOOP_H
#define SERVER_DAEMON_LOOP_H

#include "server/daemon/save_file.h"
#include "server/util/loop_status.h"

struct loop;
struct supervisor;

/* All borrowed. */
struct loop_options {
    struct server *server;
    const struct state_dir *state_dir;
    struct save_file *save_file;
    int socket;                 /* the server's, which is watched only during a sleep */
    struct loop_status *status; /* the loop keeps it up to date */
};

/* From here on SIGTERM and SIGINT are caught. NULL on failure. */
struct loop *loop_create(struct loop_options options);
void loop_destroy(struct loop *loop);

/* Tells systemd that we are ready at `address`, and returns once the server has stopped; false if
 * the loop itself failed. */
bool loop_run(struct loop *loop, const char *address);

/* For others' events, which must be freed before the loop is destroyed. */
struct event_base *loop_base(const struct loop *loop);

/* Activate it to end a sleep, as after giving the store a job, which only a tick moves along. */
struct event *loop_wake_event(const struct loop *loop);

struct supervisor *loop_supervisor(struct loop *loop);
bool loop_is_stopping(const struct loop *loop);

#endif
