/* nestd --move-to-postgres: makes the move, and tells the operator how it went. */
#ifndef SERVER_DAEMON_MOVE_REPORT_H
#define SERVER_DAEMON_MOVE_REPORT_H

#include <stdbool.h>

#include "server/game/settings.h"

/* False after saying on stderr what is wrong. */
bool move_and_report(const char *state_path, const struct settings *settings);

#endif
