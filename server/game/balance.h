/* How fast a thief must be in each biome (G11), found by playing the real rules. */
#ifndef SERVER_GAME_BALANCE_H
#define SERVER_GAME_BALANCE_H

#include "server/game/room.h"

struct escape {
    bool is_winnable; /* at or below the cap on walk speed; if not, the rest is 0 */
    int64_t speed;    /* the least Speed that delivers the big egg */
    double walk_speed_studs_s;
};

/* Fills in one for each biome. False when out of memory. */
bool balance_find_escapes(const struct world *world, const struct settings *settings,
                          struct escape escapes[BIOMES_MAX]);

/* The input with which a player whose full step is `stride` takes this one. */
struct input balance_input_for(struct vec2 step, double stride);

#endif
