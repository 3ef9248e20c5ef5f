/* A guardian's day: sleeping, running down a thief, tidying up eggs, going home (G2, G4, G5, G7,
 * G9, G10), and what bats and traps do to it (T2, T6). chase.h says when a chase begins and ends.
 */
#ifndef SERVER_GAME_GUARDIAN_H
#define SERVER_GAME_GUARDIAN_H

#include "server/game/room.h"

static inline const struct guardian_spec *guardian_spec(const struct room *room,
                                                        const struct guardian *guardian) {
    return &room->world->guardians[entity_index(guardian->id)];
}

void guardians_open(struct room *room);
void guardians_step(struct room *room);

void guardian_enter(struct guardian *guardian, enum guardian_state state);
void guardian_fetch(struct guardian *guardian, const struct egg *egg);

/* NULL if it has none over its head. */
struct egg *guardian_hauled_egg(struct room *room, const struct guardian *guardian);

bool guardian_is_enraged(const struct room *room, const struct guardian *guardian);

/* Bats and traps do nothing to a guardian that is asleep, stunned already, or enraged. */
bool guardian_can_be_stunned(const struct room *room, const struct guardian *guardian);
void guardian_stun(struct room *room, struct guardian *guardian, double seconds);

/* Outside its biome with no excuse. Always a fault, in the map or in the rules. */
bool guardian_is_out_of_bounds(const struct room *room, const struct guardian *guardian);

#endif
