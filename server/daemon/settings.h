/* What the daemon makes of its settings, at a start and at a reload alike. */
#ifndef SERVER_DAEMON_SETTINGS_H
#define SERVER_DAEMON_SETTINGS_H

#include "server/game/settings.h"
#include "server/store/postgres/database.h"
#include "transport/address.h"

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

#endif
