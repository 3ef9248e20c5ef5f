/* What the parts of a bot share. */
#ifndef CLIENT_SIM_BOT_STATE_H
#define CLIENT_SIM_BOT_STATE_H

#include "client-sim/legs.h"
#include "server/game/rng.h"

enum bot_phase { BOT_RESTING, BOT_APPROACHING, BOT_HOLDING, BOT_RUNNING_HOME };

/* One attempt on one egg. */
struct heist {
    uint32_t nest;
    bool is_big, is_from_ground;
    struct vec2 stand, home; /* where to take it from, and where to take it to */

    uint32_t action;        /* the TakeEgg, until its last result */
    uint32_t run_sequence;  /* the input with which the hold ends */
    uint32_t blunder_ticks; /* if not 0, it drops the egg after running this long */

    bool bat_comes_first;
    uint32_t stuns_dealt; /* hits, and traps laid */
};

struct bot {
    struct bot_atlas *atlas;
    struct nest_client *client;
    struct bot_options options;
    struct rng rng;

    /* As of this tick. */
    const struct nest_rules *rules;
    const struct nest_map *map;
    const struct nest_player *player;
    struct nest_self self;
    struct footing footing;

    enum bot_phase phase;
    uint32_t rest_ticks;
    struct heist heist;
    struct legs legs;
    uint32_t bat_ready_sequence, trap_ready_sequence;
};

/* bot_choice.c: fills in a new heist. False if there is nothing for it just now. */
bool bot_choose(struct bot *bot);

/* bot_fight.c: uses bat and traps on the way home, and sets the look of `input` to aim. */
void bot_fight(struct bot *bot, struct nest_input *input);

#endif
