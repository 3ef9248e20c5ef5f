/* Reading a tree's values and conditions off a creature. None of these changes anything. */
#ifndef SERVER_AI_TERM_H
#define SERVER_AI_TERM_H

#include "server/game/room.h"

double term_number(const struct room *room, const struct creature *creature,
                   const struct term *term);

/* A number read from the blackboard may be anything, so these two keep it within reason. */
double term_seconds(const struct room *room, const struct creature *creature,
                    const struct term *term);
double term_distance(const struct room *room, const struct creature *creature,
                     const struct term *term);

bool term_truth(const struct room *room, const struct creature *creature, const struct term *term);

/* NULL, or false, while there is none. Only the living count. */
const struct player *term_player(const struct room *room, const struct creature *creature,
                                 const struct term *term);
bool term_place(const struct room *room, const struct creature *creature, const struct term *term,
                struct vec2 *place);

/* An absent condition holds. */
bool condition_holds(const struct room *room, const struct creature *creature,
                     const struct call *call);

#endif
