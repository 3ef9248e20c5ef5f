/* Traps (T4, T5). */
#ifndef SERVER_GAME_TRAP_H
#define SERVER_GAME_TRAP_H

#include "server/game/room.h"

enum outcome trap_place(struct room *room, struct player *player);

void traps_expire(struct room *room);
void traps_remove_owned(struct room *room, uint32_t owner);

/* After a step: the first armed trap along it fires, and its victim is put back beside it. */
void traps_meet_player(struct room *room, struct player *player);
bool traps_meet_guardian(struct room *room, struct guardian *guardian, struct vec2 from);
bool traps_meet_creature(struct room *room, struct creature *creature, struct vec2 from);

#endif
