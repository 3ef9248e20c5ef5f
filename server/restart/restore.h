/* The new process's half of a restart: puts a validated save back into service. */
#ifndef SERVER_RESTART_RESTORE_H
#define SERVER_RESTART_RESTORE_H

#include "server/accounts/bans.h"
#include "server/match/lobby.h"
#include "server/restart/validate.h"

/* Frees the saved state. Out of memory it aborts, as the save is still on disk and going on
 * without it would lose its writes. */
void restore(struct saved_state *state, const struct context *context, struct accounts *accounts,
             const struct bans *bans, struct lobby *lobby);

#endif
