/* What `nestctl set` has changed since the configuration was last read. It is kept in the state
 * directory, so that a restart does not undo it. */
#ifndef SERVER_DAEMON_OVERRIDES_H
#define SERVER_DAEMON_OVERRIDES_H

#include "server/config/config.h"
#include "server/store/sqlite/state_dir.h"

#define OVERRIDES_FILE "nestd.overrides"

/* Durable when it returns. False with errno set. */
bool overrides_store(const struct state_dir *dir, const struct settings *configured,
                     const struct settings *running);

/* Puts the stored overrides into `config` and logs them. It forgets any that no longer loads, or
 * that changes nothing. False, after logging why, if the daemon must not start. */
bool overrides_restore(const struct state_dir *dir, struct config *config);

#endif
