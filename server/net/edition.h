/* A world as the server plays it. A reload that changes the world makes a new edition for new
 * rooms, and the old one lasts until the last room on it has closed. */
#ifndef SERVER_NET_EDITION_H
#define SERVER_NET_EDITION_H

#include "server/game/balance.h"
#include "server/net/director.h"

struct edition {
    struct edition *older;
    const struct world *world;
    struct world *owned;       /* the same, unless it is borrowed */
    struct settings *settings; /* NULL, unless it was restored with others than the server's */
    uint32_t room_count;
    struct escape escapes[BIOMES_MAX];
    struct director director;
};

/* It takes over the operator's orders for the events that `older` has too. NULL when out of memory.
 */
struct edition *edition_create(const struct world *world, struct edition *older);

/* Follows the clock in every edition, and frees the older ones that no room is on. */
void editions_step(struct edition *newest, int64_t now_unix_ms);

void editions_destroy(struct edition *newest);

#endif
