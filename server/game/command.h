/* Everything that reaches a room from outside. The same seed and commands give the same room. */
#ifndef SERVER_GAME_COMMAND_H
#define SERVER_GAME_COMMAND_H

#include "proto/body.h"
#include "proto/terms.h"
#include "server/game/species.h"

enum { ACTIONS_PER_TICK_MAX = 4 };

/* For each seat: a leave, a join, a standing, a kill, an input, and its actions. For the room:
 * its special events, and every sense. */
enum { COMMANDS_MAX = ROOM_SIZE_MAX * (5 + ACTIONS_PER_TICK_MAX) + 1 + SPECIES_MAX * WATCHES_MAX };

/* What a room needs to know of a player's profile. */
struct player_stats {
    double walk_speed_studs_s;
    enum outcome pickup_refusal; /* OUTCOME_DONE while there is somewhere to put an egg */
};

/* What a player still had to sit out when they left, and must when they come back (W9). */
struct penalty_timers {
    uint32_t stun_ticks, knock_ticks, respawn_ticks;
};

struct action {
    uint32_t id;
    enum action_kind kind;
    uint32_t egg;
};

enum command_kind {
    COMMAND_JOIN,
    COMMAND_LEAVE,
    COMMAND_STATS,
    COMMAND_KILL,
    COMMAND_INPUT, /* a player with none this tick stands still; of several, the last counts */
    COMMAND_ACTION,
    COMMAND_SPECIAL_EVENTS, /* these two are for the whole room, and have no seat */
    COMMAND_SENSE,
};

/* A join for a taken seat, or anything else for an empty one, is ignored. */
struct command {
    enum command_kind kind;
    uint32_t seat;
    union {
        struct {
            struct player_stats stats;
            struct penalty_timers penalties;
        } join;
        struct player_stats stats;
        struct input input;
        struct action action;
        uint32_t special_events; /* all that now run */
        struct {
            uint32_t species, watch;
            struct watched_options options;
        } sense;
    };
};

#endif
