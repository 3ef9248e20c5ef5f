/* What a client needs beyond their poses to predict whatever is after its player. */
#ifndef SERVER_REPLICATE_PURSUERS_H
#define SERVER_REPLICATE_PURSUERS_H

#include "proto/snapshot.h"
#include "server/game/room.h"

/* Adds a Pursuer for each, as far as they fit. */
void pursuers_write(const struct room *room, const struct player *player,
                    struct snapshot_writer *writer);

#endif
