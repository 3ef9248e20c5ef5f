/* What the daemon makes of its settings, at a start and at a reload alike. That includes the
 * overrides: what `nestctl set` has changed since the configuration was last read, which is kept in
 * the state directory so that a restart does not undo it. */
#ifndef SERVER_DAEMON_SETTINGS_H
#define SERVER_DAEMON_SETTINGS_H

#include "server/config/config.h"
#include "server/store/postgres/database.h"
#include "server/store/sqlite/state_dir.h"
#include "transport/address.h"

#define OVERRIDES_FILE "nestd.overrides"

/* What a start needs of them, beyond that they load. */
bool settings_check_start(const struct settings *settings, char problem[STORE_PROBLEM_SIZE]);

/* Where a fleet sends this server's players. False if nowhere, or Agones is to say so later. */
bool settings_public_address(const struct settings *settings, struct address listening,
                             struct address *address);

struct postgres_options settings_postgres(const struct settings *settings);

void settings_apply_log_level(const struct settings *settings);

/* Logs "PREFIX: KEY: FROM -> TO" and `suffix` for each that differs, and returns how many do. */
size_t settings_log_changes(const char *prefix, const struct settings *from,
                            const struct settings *to, const char *suffix);

/* Durable when it returns. False with errno set. */
bool settings_store_overrides(const struct state_dir *dir, const struct settings *configured,
                              const struct settings *running);

/* Puts the stored overrides into `config` and logs them. It forgets any that no longer loads, or
 * that changes nothing. False, after logging why, if the daemon must not start. */
bool settings_restore_overrides(const struct state_dir *dir, struct config *config);

#endif
