/* TakeEgg: the hold, timed by the server, and the claim that ends it (C1 to C4). */
#ifndef SERVER_GAME_TAKE_H
#define SERVER_GAME_TAKE_H

#include "server/game/room.h"

/* OUTCOME_HOLDING, with a second answer to come; or why not. */
enum outcome take_begin(struct room *room, struct player *player, const struct action *action);
enum outcome take_cancel(struct room *room, struct player *player);

/* Ends the holds that have failed or run their time. */
void takes_step(struct room *room);

/* A hold ends on a later tick than it began, however short it is set. */
uint32_t take_hold_ticks(const struct settings *settings);

#endif
