/* Creatures: waking and pausing, sensing, and carrying out what their brains intend (B5 to B7).
 * They keep to their biome, and never harm a player with empty hands. */
#ifndef SERVER_GAME_CREATURE_H
#define SERVER_GAME_CREATURE_H

#include "server/game/room.h"

static inline const struct creature_spec *creature_spec(const struct room *room,
                                                        const struct creature *creature) {
    return &room->world->creatures[entity_index(creature->id)];
}

static inline const struct species *creature_species(const struct room *room,
                                                     const struct creature *creature) {
    return &room->world->species[creature_spec(room, creature)->species];
}

/* How near it must come to hit. As a guardian's pad is, it is added to the range of a bat. */
static inline double creature_reach_studs(const struct room *room,
                                          const struct creature *creature) {
    return creature_species(room, creature)->reach * creature_spec(room, creature)->scale;
}

void creatures_open(struct room *room);
void creatures_step(struct room *room);

/* What it can be seen to be doing. */
enum creature_activity creature_activity(const struct creature *creature);

/* The spot nearest to `point` on which it could stand. */
struct vec2 creature_nearest_ground(const struct room *room, const struct creature *creature,
                                    struct vec2 point);

/* Bats and traps do nothing to a creature that is hidden, or stunned already. */
bool creature_can_be_stunned(const struct room *room, const struct creature *creature);
void creature_stun(struct room *room, struct creature *creature, double seconds);

#endif
