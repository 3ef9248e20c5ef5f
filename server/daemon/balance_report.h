/* What `nestd --balance` prints: each biome's escape speed (G11), the least Speed with tools, and
 * its odds of each rarity. */
#ifndef SERVER_DAEMON_BALANCE_REPORT_H
#define SERVER_DAEMON_BALANCE_REPORT_H

#include "server/config/config.h"

/* Prints to stdout. False after saying on stderr that a biome cannot be won, or what failed. */
bool balance_report(const struct config *config, bool as_json);

#endif
