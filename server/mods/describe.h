/* What mods add, in the protocol's words. */
#ifndef SERVER_MODS_DESCRIBE_H
#define SERVER_MODS_DESCRIBE_H

#include "server/mods/mods.h"

/* For one player, who may be NULL. It lives in the arena. */
Nest__Mods *describe_mods(struct arena *arena, const struct mods *mods,
                          const struct mod_owner *player);

/* Adds them, and everybody's attributes. */
void describe_mods_in_welcome(struct arena *arena, const struct mod_room *room, uint32_t seat,
                              Nest__Welcome *welcome);

/* Adds those of a player's that have changed, or else all, to an Update that has room for them. */
void describe_new_attributes(struct arena *arena, const struct mod_room *room, uint32_t seat,
                             bool wants_all, Nest__Update *update);

#endif
