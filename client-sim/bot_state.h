/* What the parts of a bot share. */
#ifndef CLIENT_SIM_BOT_STATE_H
#define CLIENT_SIM_BOT_STATE_H

#include "client-sim/cheater.h"
#include "client-sim/legs.h"
#include "server/game/rng.h"

#define AT_THE_SPOT_STUDS 0.05

enum bot_phase { BOT_RESTING, BOT_APPROACHING, BOT_HOLDING, BOT_RUNNING_HOME, BOT_TRAINING };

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

/* What outlasts a heist, and a connection. */
struct career {
    uint32_t order;                                  /* until its result */
    char on_sale[sizeof((struct nest_item *)0)->id]; /* the item, if that order is a sale */
    uint32_t wait_ticks, leaderboard_ticks;

    bool was_outrun, has_just_trained;
    struct vec2 spot;       /* on the treadmill */
    uint32_t session_ticks; /* still to spend there */
};

/* The creature that a carrier has its eye on, as last seen. */
struct threat {
    uint32_t entity, tick;
    struct vec2 position, stride;
    uint32_t swing_sequence; /* when the bot will have reacted to its coming in reach; or 0 */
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
    struct threat threat;
    uint32_t bat_ready_sequence, trap_ready_sequence;
    struct career career;
    struct cheater cheater;
};

/* bot_choice.c: fills in a new heist. False if there is nothing for it just now. */
bool bot_choose(struct bot *bot);

/* bot_fight.c: uses bat and traps on the way home, and sets the look of `input` to aim. */
void bot_fight(struct bot *bot, struct nest_input *input);
bool bot_bat_is_ready(const struct bot *bot);
void bot_swing(struct bot *bot);

/* bot_creatures.c: the first is for a carrier, before its step; the second for empty hands. */
void bot_fend_off_creatures(struct bot *bot, struct nest_input *input);
void bot_watch_statues(const struct bot *bot, struct nest_input *input);

/* bot_progress.c: looks after the base, wherever the bot is. Call it on every tick of play. */
void bot_manage(struct bot *bot);
void bot_notice_progress(struct bot *bot, const struct nest_event *event);

/* Between heists: plans a session on the treadmill, if one is due. Then train until that is false.
 */
bool bot_choose_training(struct bot *bot);
bool bot_train(struct bot *bot, struct nest_input *input);

#endif
