/* Changes the configuration of the running daemon, on SIGHUP or at an operator's word. Orders are
 * taken one at a time. Each is prepared off the tick's thread, and then applied between two ticks,
 * all or nothing. It is answered once a restart would no longer undo it. */
#ifndef SERVER_DAEMON_RELOAD_H
#define SERVER_DAEMON_RELOAD_H

#include "server/daemon/daemon.h"

/* Catches SIGHUP from here on. The daemon's server and loop must exist. NULL when out of memory. */
struct reloader *reloader_create(struct daemon *daemon, const struct options *options);

/* Refuses the orders that still wait. */
void reloader_destroy(struct reloader *reloader);

/* Reads the file again, with the command line's overrides. `request` is NULL for a signal. */
void reloader_reload(struct reloader *reloader, struct control_request *request);

/* Changes the settings in force. Each assignment is KEY=VALUE, and they end in NULL. */
void reloader_set(struct reloader *reloader, struct control_request *request,
                  const char *const *assignments);

#endif
