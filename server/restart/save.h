/* The old process's half of a restart: packs its rooms, and the writes that are not yet durable.
 * The new one checks what was packed (validate.h), and restores it (restore.h). */
#ifndef SERVER_RESTART_SAVE_H
#define SERVER_RESTART_SAVE_H

#include "server/match/lobby.h"

/* Once every connection is closed. Returns the save, for the caller to free. NULL if there is
 * nothing to save, or no memory to do it with. */
uint8_t *save_pack(const struct context *context, struct connections *connections,
                   struct accounts *accounts, struct lobby *lobby, size_t *size);

#endif
