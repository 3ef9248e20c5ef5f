/* Where a player's delivered eggs go (C8). It lives outside the room, and only in memory. */
#ifndef SERVER_GAME_BASE_H
#define SERVER_GAME_BASE_H

#include "server/config/settings.h"
#include "server/game/state.h"

struct item {
    uint32_t pet, weight_grams;
    bool is_growing; /* in a slot rather than in the inventory */
};

/* Starts as all zeros. */
struct base {
    struct item *items;
    uint32_t inventory_count, growing_count;
};

bool base_has_room(const struct base *base, const struct settings *settings);
void base_receive(struct base *base, const struct settings *settings, const struct egg *egg);
void base_clear(struct base *base);

#endif
