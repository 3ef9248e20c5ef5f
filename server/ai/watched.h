/* The Watched sense: who is looking at a creature (B8, B9). */
#ifndef SERVER_AI_WATCHED_H
#define SERVER_AI_WATCHED_H

#include "server/game/room.h"

/* Writes the creature's board for each of its Watched senses. */
void watched_sense(const struct room *room, struct creature *creature);

/* The board of the sense with that prefix; a blank one if there is no such sense. */
const struct watch_board *watched_board(const struct room *room, const struct creature *creature,
                                        const char *prefix);

/* In seconds of room time. Until it is first watched these are minus infinity, and infinity. */
double watched_at_seconds(const struct room *room, const struct watch_board *board);
double unwatched_for_seconds(const struct room *room, const struct watch_board *board);

#endif
