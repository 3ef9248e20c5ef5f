/* Where a body has lately been, so that a swing or a look can be judged by what its player saw. */
#ifndef SERVER_GAME_STATE_H
#define SERVER_GAME_STATE_H

#include "proto/geometry.h"
#include "server/game/command.h"
#include "server/nav/nav.h"

enum { TRAIL_TICKS = 32 };

/* Starts as all zeros. */
struct trail {
    uint32_t newest_tick;
    struct {
        int32_t x, z;
    } points[TRAIL_TICKS];
};

/* On ticks that are left out, the body is taken to have stayed where it last was. */
void trail_record(struct trail *trail, uint32_t tick, struct vec2 position);

/* Where it was after `tick`, which is less than TRAIL_TICKS ago. It is at `now` now. */
struct vec2 trail_at(const struct trail *trail, uint32_t tick, struct vec2 now);

/* ---- What is in a room, as plain data. Times are ticks of the room; a field named `..._until`
 * holds the first tick at which the thing no longer applies. A new field also goes in room_visit,
 * and in room_find_fault. */

/* A nest has at most one live egg, so eggs are kept by nest. */
struct egg {
    uint32_t id; /* counts up within the room */
    uint32_t nest;
    enum egg_state state;
    uint32_t pet, weight_grams;
    uint32_t mark;          /* counted from 1; 0 for none */
    uint32_t holder;        /* carried or hauled */
    struct vec2 position;   /* in the nest or dropped */
    uint32_t away_until;    /* out of the nest: when it goes back, wherever it is */
    uint32_t dropped_until; /* dropped: when it goes back */
    uint32_t paused_ticks;  /* hauled: what was left of that wait */
    uint32_t restock_tick;  /* gone: when the nest refills; 0 for the next reset */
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
    struct vec2 step_from; /* where this tick's step began */
    struct vec2 sensed_at; /* where the creatures' senses last found them */
    struct vec2 facing;    /* the way they last walked; any length but 0 */
    struct input input;

    uint32_t respawn_tick; /* 0: alive */
    uint32_t knocked_at;   /* 0: never */

    struct hold hold;
    bool carrying;
    uint32_t carried_nest;
    double carry_penalty; /* the share of speed lost */
    uint32_t chased_by;

    uint32_t pickup_ready_tick, bat_ready_tick, trap_ready_tick;
    uint32_t trap_proof_until;
    uint32_t catch_proof_until; /* against creatures */
    struct trail trail;         /* kept only while bats hit players */
};

struct guardian {
    uint32_t id;
    enum guardian_state state;
    struct body body;
    struct vec2 facing;
    struct route route;
    uint32_t repath_tick;

    /* Its egg has been taken, and it is about to look by whom. */
    struct {
        uint32_t thief; /* 0: no alarm */
        uint32_t egg, tick;
    } alarm;

    uint32_t thief, chase_began_tick; /* chasing */
    uint32_t errand_nest;             /* fetching or hauling: whose egg */
    uint32_t stuns_taken;
    uint32_t drops_outside; /* of its egg, outside its biome, since the egg left the nest */
    bool may_be_outside;    /* a chase took it out of its biome, and it is not back yet */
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
    struct vec2 facing;
    struct intent intent;
    uint32_t lunge_ticks, lunge_victim;
    uint32_t attacked_tick, attack_ready_tick;
    uint32_t hidden_until; /* 0: in sight */
    struct vec2 stroll_goal;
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

struct chassis {
    struct vec2 position; /* while nobody wears it */
    uint32_t wearer;
};

struct trap {
    uint32_t id, owner;
    struct vec2 position;
    uint32_t armed_tick, set_until;
};

#endif
