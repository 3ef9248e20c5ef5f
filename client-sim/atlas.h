/* What bots work out from a map, once for the whole swarm. */
#ifndef CLIENT_SIM_ATLAS_H
#define CLIENT_SIM_ATLAS_H

#include "client-sim/bot.h"
#include "server/nav/steer.h"

struct chart {
    struct chart *next;
    uint64_t fingerprint;
    struct terrain terrain;
    struct ways ways;
};

/* It lasts as long as the atlas. NULL when out of memory. */
const struct chart *atlas_chart(struct bot_atlas *atlas, const struct nest_map *map);

#endif
