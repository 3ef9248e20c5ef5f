/* When a chase begins and when it ends (G3, G6). guardian.h does the running. */
#ifndef SERVER_GAME_CHASE_H
#define SERVER_GAME_CHASE_H

#include "server/game/room.h"

/* A player has just claimed `egg`. If it is a guardian's, that raises the alarm or starts a chase.
 */
void chase_hear_claim(struct room *room, struct player *thief, const struct egg *egg,
                      bool from_ground);

/* The wake delay is over: the guardian looks at what became of its egg. */
void chase_answer_alarm(struct room *room, struct guardian *guardian);

/* Ends this guardian's chase if the thief is safe or it has had enough. */
void chase_review(struct room *room, struct guardian *guardian);

/* Ends the chase of this player, if there is one. */
void chase_end(struct room *room, struct player *thief, enum chase_change ending);

/* Counts a drop of the thief's egg. False if it is one too many, and goes back to its nest (C9).
 * Outside its biome a guardian leaves its egg lying and walks home, so each drop there buys a new
 * head start. */
bool chase_allow_drop(struct room *room, const struct player *thief);

#endif
