/* An egg's life: stocked, held, dropped, returned, delivered (N1, N4, N5, C10). Every change of
 * state goes through here. These look after the egg alone; carry.h looks after the hands that held
 * it. */
#ifndef SERVER_GAME_EGG_H
#define SERVER_GAME_EGG_H

#include "server/game/room.h"

void eggs_open(struct room *room);

/* Re-rolls, restocks and returns whatever is due. */
void eggs_step(struct room *room);

/* Starts and ends occasions. One that starts re-rolls the nests, so that it shows at once; one that
 * ends takes its own eggs out of them. */
void eggs_change_occasions(struct room *room, uint32_t occasions);

static inline bool egg_is_free(const struct egg *egg) {
    return egg->state == EGG_NEST || egg->state == EGG_DROPPED;
}

/* When the clock next has something to do with this egg, a reset aside. */
uint32_t egg_due_tick(const struct egg *egg);

/* NULL if the egg has been delivered or re-rolled, or never was. */
struct egg *egg_find(struct room *room, uint32_t id);

void egg_carry(struct room *room, struct egg *egg, uint32_t player);
void egg_haul(struct room *room, struct egg *egg, uint32_t guardian);

/* Lays it on the ground; or returns it, if no player could fetch it from there. */
void egg_drop(struct room *room, struct egg *egg, struct vec2 position);

void egg_return(struct room *room, struct egg *egg);
void egg_deliver(struct room *room, struct egg *egg);

/* How far above the ground a hauled egg is (G9). */
double egg_hauled_height(const struct room *room, const struct egg *egg);

#endif
