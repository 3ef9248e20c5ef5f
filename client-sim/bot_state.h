/* What the parts of a bot share. */
#ifndef CLIENT_SIM_BOT_STATE_H
#define CLIENT_SIM_BOT_STATE_H

#include "client-sim/bot.h"
#include "proto/terms.h"
#include "server/game/rng.h"
#include "server/nav/steer.h"

#define AT_THE_SPOT_STUDS 0.05

enum bot_phase { BOT_RESTING, BOT_APPROACHING, BOT_HOLDING, BOT_RUNNING_HOME, BOT_TRAINING };

struct map_nav {
    struct map_nav *next;
    uint64_t fingerprint;
    struct terrain terrain;
    struct ways ways;
};

/* Starts as all zeros. */
struct steering {
    struct route route;
    struct vec2 goal;
    struct vec2 expected; /* where the last step should have ended */
};

/* The bot and what it can see, on this tick. */
struct surroundings {
    const struct map_nav *map_nav;
    struct vec2 position;
    double stride; /* studs in a tick at full throttle */
    const struct nest_trap *traps;
    uint32_t trap_count;
    double trap_radius;
    struct vec2 danger;
    double danger_clearance; /* how far to keep from it; 0: there is none */
    struct vec2 sidestep;    /* unless zero, the way to go at once, if there is room */
};

/* Starts as all zeros. */
struct cheater {
    struct trick_record records[TRICK_COUNT];
    uint32_t holds, hurried_ticks; /* the second is since the last hold */

    /* What follows is of one link. */
    struct cheater_link {
        uint32_t actions[TRICK_COUNT]; /* each trick's newest, until its verdict */
        uint32_t hold, hold_tick;      /* the newest TakeEgg that was meant, and when it began */
        uint32_t far_egg, far_sequence, next_swing_tick, stun_end_tick;
        uint32_t gap_ticks, owed_inputs; /* the first counts down to the next gap */
        double lost_studs; /* that it has fallen behind its top speed, and so may make up */
        uint32_t next_flood_tick, flood_lines_heard;
        bool is_flooding; /* until the verdict */
        bool has_taken_again;
        struct nest_self before; /* on the last tick */
    } link;
};

/* One attempt on one egg. */
struct heist {
    uint32_t nest;
    bool is_big, is_from_ground;
    struct vec2 stand, home; /* where to take it from, and where to take it to */

    uint32_t action;       /* the TakeEgg, until its last result */
    uint32_t run_sequence; /* the input with which the hold ends */
    uint32_t drop_ticks;   /* if not 0, it drops the egg after running this long */

    bool bat_comes_first;
    uint32_t stuns_dealt; /* hits, and traps laid */
};

/* What outlasts a heist, and a connection. */
struct progression {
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

enum { GLIMPSES_KEPT = 32 };

/* The last frames, each cut down to the target that was nearest to being in the bat's reach. */
struct human {
    uint32_t frame;
    double error_ticks; /* in the timing of the next swing */
    struct glimpse {
        uint32_t entity; /* 0: there was none */
        struct vec2 offset;
        double reach_studs;
    } glimpses[GLIMPSES_KEPT];
};

struct backoff {
    uint32_t due_tick;
    uint32_t refusals; /* in a row, each of which doubles the wait */
};

struct mod_play {
    struct rng rng;
    uint32_t tick; /* stands still while there is nothing to play, so that nothing is saved up */
    struct backoff shopping;
    struct backoff *tried; /* that of the tool whose answer is due, or NULL */
    /* While it only carries, and while it is chased: a tool may be of use in just one of those. */
    struct backoff tools[MOD_TOOLS_MAX][2];
};

struct bot {
    struct nav_cache *nav_cache;
    struct nest_client *client;
    struct bot_options options;
    struct rng rng, chat_rng;

    /* As of this tick. */
    const struct nest_rules *rules;
    const struct nest_map *map;
    const struct nest_player *player;
    struct nest_self self;
    struct surroundings surroundings;

    enum bot_phase phase;
    uint32_t rest_ticks;
    struct heist heist;
    struct steering steering;
    struct threat threat;
    uint32_t bat_ready_sequence, trap_ready_sequence;
    struct progression progression;
    struct cheater cheater;
    struct human human;
    struct mod_play mod_play;
};

/* It lasts as long as the cache. NULL when out of memory. */
const struct map_nav *nav_cache_find(struct nav_cache *nav_cache, const struct nest_map *map);

/* ---- bot_actions.c */

/* Sets the movement of `input`. False if there is no way there. */
bool steering_step(struct steering *steering, const struct surroundings *surroundings,
                   struct vec2 goal, struct nest_input *input);

/* Uses bat and traps on the way home, and sets the look of `input` to aim. */
void bot_fight(struct bot *bot, struct nest_input *input);
bool bot_is_bat_ready(const struct bot *bot);
void bot_swing(struct bot *bot);

/* The first is for a carrier, before its step; the second for empty hands. */
void bot_fend_off_creatures(struct bot *bot, struct nest_input *input);
void bot_watch_statues(const struct bot *bot, struct nest_input *input);

/* ---- bot_chat.c */

/* Call it on every tick of play. */
void bot_chat(struct bot *bot);

/* ---- bot_mods.c */

/* Call it on every tick of play. */
void bot_play_mods(struct bot *bot, bool can_act, uint64_t now_ms);
void bot_handle_mod_event(struct bot *bot, const struct nest_event *event);

/* ---- bot_progress.c */

/* Looks after the base, wherever the bot is. Call it on every tick of play. */
void bot_manage(struct bot *bot);
void bot_handle_progress_event(struct bot *bot, const struct nest_event *event);

/* Between heists: plans a session on the treadmill, if one is due. Then train until false. */
bool bot_choose_training(struct bot *bot);
bool bot_train(struct bot *bot, struct nest_input *input);

/* ---- human.c */

static inline bool bot_is_human(const struct bot *bot) {
    return bot->options.kind == BOT_REACTING || bot->options.kind == BOT_ANTICIPATING;
}

/* Draws this tick's frame. */
void human_look(struct bot *bot, uint64_t now_ms);

/* As a hold begins: how long after its end they start to run. */
uint32_t human_start_ticks(struct bot *bot);

/* In place of bot_fight and bot_fend_off_creatures. */
void human_fight(struct bot *bot, struct nest_input *input);

/* ---- cheater.c */

/* How many inputs to make on this tick; what to do before each; and events, after the
 * looter has seen them. */
uint32_t cheater_pace(struct bot *bot);
void cheater_try_tricks(struct bot *bot);
void cheater_handle_event(struct bot *bot, const struct nest_event *event);

#endif
