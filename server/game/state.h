/* What is in a room, as plain data. Times are ticks of the room; a field named `..._until` holds
 * the first tick at which the thing no longer applies. A new field also goes in pack.c and
 * validate.c. */
#ifndef SERVER_GAME_STATE_H
#define SERVER_GAME_STATE_H

#include "server/game/world.h"

/* The tools: the enum value, the action that uses it, its group in struct settings, which has a
 * `cooldown`, and its two functions in tools.c. The first gives the tool's own reason to refuse, or
 * OUTCOME_DONE; the second has the effect. Saves depend on the order, so add a tool at the end. */
#define TOOLS(X)                                                                                   \
    X(TOOL_BAT, ACTION_BAT, bat, bat_refusal, bat_swing)                                           \
    X(TOOL_TRAP, ACTION_TRAP, trap, trap_refusal, trap_place)

#define TOOL_ENUMERATOR(tool, action, group, refusal, use) tool,
enum tool { TOOLS(TOOL_ENUMERATOR) TOOL_COUNT };

enum { TRAIL_TICKS = 32 };

/* Where a body has lately been, so that a swing or a look is judged by what its player saw. */
struct trail {
    uint32_t newest_tick;
    struct {
        int32_t x, z;
    } points[TRAIL_TICKS];
};

/* What mods have done to a body's speed (M3). A change that was never made is all zeros. */
struct speed_changes {
    struct speed_change {
        uint32_t thousandths, until;
    } up, down;
};

/* A nest has at most one live egg, so eggs are kept by nest. */
struct egg {
    uint32_t id; /* counts up within the room */
    uint32_t nest;
    enum egg_state state;
    uint32_t pet, weight_grams;
    uint32_t mark;          /* counted from 1; 0 for none */
    uint32_t reserved_tick; /* rare: it is for those who had joined by then; 0 for anybody */
    uint32_t holder;        /* carried or hauled */
    struct vec2 position;   /* in the nest or dropped */
    uint32_t away_until;    /* out of the nest: when it goes back, wherever it is */
    uint32_t dropped_until; /* dropped: when it goes back */
    uint32_t paused_ticks;  /* hauled: what was left of that wait */
    uint32_t restock_tick;  /* gone: when the nest refills; 0 for the next reset */
};

/* What a room needs to know of a player's profile. */
struct player_stats {
    double walk_speed_studs_s;
    enum outcome pickup_refusal; /* OUTCOME_DONE while there is somewhere to put an egg */
};

/* What was left of these timers when a player left. They go on when the player comes back (W9). */
struct penalty_timers {
    uint32_t stun_ticks, knock_ticks, respawn_ticks;
};

/* A TakeEgg in progress. */
struct hold {
    bool active;
    uint32_t action, egg, nest;
    uint32_t done_tick;
};

struct player {
    uint32_t id;         /* 0: the seat is empty */
    uint32_t generation; /* how many have left this seat */
    struct player_stats stats;

    struct body body;
    struct speed_changes speed_changes; /* only those that are in body.speed_studs_s */

    struct vec2 step_from; /* where this tick's step began */
    struct vec2 sensed_at; /* where the creatures' senses last found them */
    struct vec2 facing;    /* the way they last walked; any length but 0 */
    struct input input;
    uint32_t ticks_behind; /* the ticks that they, and their pursuers, have yet to play (L1) */
    uint32_t most_behind;  /* in a theft that they then gave up: their next hold is that longer */

    uint32_t joined_tick;  /* 0 if they count as having always been here (N8) */
    uint32_t respawn_tick; /* 0: alive */
    uint32_t knocked_at;   /* 0: never */

    struct hold hold;
    bool carrying;
    uint32_t carried_nest;
    double carry_penalty; /* the share of speed lost */
    uint32_t chased_by;

    uint32_t pickup_ready_tick, tool_ready_tick[TOOL_COUNT];
    uint32_t trap_proof_until;
    uint32_t catch_proof_until; /* against creatures */
    struct trail trail;         /* kept only while bats hit players */
};

struct guardian {
    uint32_t id;
    enum guardian_state state;
    struct body body;
    struct speed_changes speed_changes;
    struct vec2 facing;
    struct route route;
    uint32_t repath_tick;

    /* Its egg has been taken, or it has lost sight of the thief, and it is about to look. */
    struct {
        uint32_t thief; /* 0: no alarm */
        uint32_t egg, tick;
    } alarm;

    uint32_t thief, chase_began_tick; /* chasing */
    uint32_t target_nest;             /* fetching or hauling: whose egg */
    uint32_t ticks_behind;            /* within a step: what its thief left it to make up (L3) */
    uint32_t stuns_taken;
    uint32_t drops_outside; /* of its egg, outside its biome, since the egg left the nest */
    bool may_be_outside;    /* a chase took it out of its biome, and it is not back yet */
    bool is_stun_uncounted; /* its latest stun was a mod's */
    struct trail trail;
};

/* What a creature's brain wants of it on this tick. */
struct intent {
    enum creature_activity activity;
    struct vec2 goal; /* to go to, or to face */
    uint32_t victim;  /* to attack, if it can */
};

/* What one Watched sense has written (B9). */
struct watch_board {
    uint32_t watched_tick; /* 0: never */
    uint32_t count;
    uint8_t seats[ROOM_SIZE_MAX]; /* of the observers, nearest first */
};

struct creature {
    uint32_t id;
    bool is_awake, is_possessing;
    struct body body;
    struct speed_changes speed_changes;
    struct vec2 facing;
    struct intent intent;
    uint32_t lunge_ticks, lunge_victim;
    uint32_t attacked_tick, attack_ready_tick;
    uint32_t hidden_until; /* 0: in sight */
    struct vec2 wander_goal;
    uint32_t repath_tick;

    /* The blackboard. */
    uint32_t level, target;
    double nearest_player_studs;
    double variables[VARIABLES_MAX];
    struct watch_board boards[WATCHES_MAX];

    struct route route;
    struct brain brain;
    struct trail trail;
};

/* An empty shell, which a creature can wear to go faster (B7). */
struct chassis {
    struct vec2 position; /* while nobody wears it */
    uint32_t wearer;
};

struct trap {
    uint32_t id, owner;
    struct vec2 position;
    uint32_t armed_tick, set_until;
    uint32_t late_ticks; /* how far behind its owner was: it arms that much later for others */
};

#endif
