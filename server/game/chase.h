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

#endif
