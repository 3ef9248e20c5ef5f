/* Short animations that events set off: swings, and bursts for hits, catches and deliveries. */
#ifndef CLIENT_PLAY_EFFECTS_H
#define CLIENT_PLAY_EFFECTS_H

#include "client/nestclient.h"

enum { EFFECTS_MAX = 64 };

struct game;

struct effect {
    uint32_t entity; /* that it follows; 0: none */
    bool is_swing;
    uint32_t colour;
    double radians, began_seconds;
};

struct effects {
    struct effect ring[EFFECTS_MAX];
    uint32_t next;
    double own_swing_seconds;
};

void effects_hear(struct game *game, const struct nest_event *event);

/* Your own swing is shown at once, not a round trip later. */
void effects_own_swing(struct game *game);

bool effects_is_swinging(const struct game *game, uint32_t entity);
void effects_draw(const struct game *game);

#endif
