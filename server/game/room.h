/* A room of the game, as a pure function: room_step takes commands and gives events. It reads no
 * clock, touches no socket or file and allocates nothing. Time is the tick count, and chance is the
 * room's own generator, so the same seed and commands give the same room. */
#ifndef SERVER_GAME_ROOM_H
#define SERVER_GAME_ROOM_H

#include <stddef.h>

#include "server/game/rng.h"
#include "server/game/settings.h"
#include "server/game/state.h"

/* ---- Commands: everything that reaches a room from outside */

enum { ACTIONS_PER_TICK_MAX = 4, EFFECTS_PER_TICK_MAX = 256 };

/* For each seat: a leave, a join, its trust or new stats, a kill, a wait, and two inputs with their
 * actions. For the room: its special events, every sense, and what mods do. */
enum { SEAT_COMMANDS_MAX = 5 + 2 * (1 + ACTIONS_PER_TICK_MAX) };
enum { ROOM_COMMANDS_MAX = 1 + SPECIES_MAX * WATCHES_MAX + EFFECTS_PER_TICK_MAX };
enum { COMMANDS_MAX = ROOM_SIZE_MAX * SEAT_COMMANDS_MAX + ROOM_COMMANDS_MAX };

struct action {
    uint32_t id;
    enum action_kind kind;
    union {
        uint32_t egg;
        uint32_t tool; /* of a mod, which the room knows only by this number */
    };
};

/* What a mod does to a player, a guardian or a creature. The room ignores one that it cannot do,
 * and holds each number to its range. */
enum effect_kind { EFFECT_STUN, EFFECT_THROW, EFFECT_SPEED, EFFECT_LOSE_SIGHT };

enum { EFFECT_MAX_SECONDS = 3600, EFFECT_THROW_MAX_STUDS = 100 };
enum { SPEED_MIN_THOUSANDTHS = 100, SPEED_USUAL_THOUSANDTHS = 1000, SPEED_MAX_THOUSANDTHS = 5000 };

struct effect {
    enum effect_kind kind;
    uint32_t entity;
    uint32_t ticks; /* a guardian that loses sight for 0 never looks again */

    /* A body has one speed-up and one slow-down, which multiply. A new one replaces its like, and
     * the usual speed ends both. */
    uint32_t speed_thousandths;
    int32_t throw_x, throw_z; /* the whole way, on the movement grid */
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

    /* The player falls a tick behind. One who is behind and has no wait first stands through all
     * the ticks that they owe. */
    COMMAND_WAIT,
    COMMAND_LATE_INPUT, /* plays the oldest of those ticks, with the actions that follow it */

    COMMAND_TRUST, /* after a join: they are no room-hopper, so no egg is reserved from them */

    COMMAND_EFFECT, /* has no seat. It follows the joins and leaves, wherever it is */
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
        struct effect effect;
        uint32_t special_events; /* all that now run */
        struct {
            uint32_t species, watch;
            struct watched_options options;
        } sense;
    };
};

/* ---- Events: what happened during one step, in order */

/* Well above what the largest room can do in a tick, with every egg, trap and player involved. */
enum { EVENTS_MAX = 8192 };

enum event_kind {
    EVENT_PLAYER,
    EVENT_ATTRIBUTE,
    EVENT_RESULT,
    EVENT_EGG,
    EVENT_NEXT_RESET,
    EVENT_CHASE,
    EVENT_CATCH,
    EVENT_SWING,
    EVENT_HIT,
    EVENT_TRAP,
    EVENT_ENRAGED,
    EVENT_CHASSIS,
    EVENT_SPECIAL_EVENT,
    EVENT_MOD_TOOL, /* a player who is free to act would use one. It is for a mod to answer */
    EVENT_EFFECT, /* one that took hold, with its numbers in range. Only a recording tells of it */
};

struct game_event {
    enum event_kind kind;

    /* The player it is about. For an egg, whoever holds it or just did, which may be a guardian or
     * nobody. For EVENT_ENRAGED, the guardian; for EVENT_CHASSIS, the creature; for EVENT_EFFECT,
     * any body. */
    uint32_t subject;

    /* The guardian of a chase or a catch, the target of a hit, the victim of a trap. */
    uint32_t other;

    union {
        struct {
            enum player_change change;
            struct penalty_timers penalties; /* PLAYER_LEFT */
        } player;
        struct {
            enum attribute name;
            int64_t value;
        } attribute;
        struct {
            uint32_t action;
            enum outcome outcome;
        } result;
        struct {
            enum egg_change change;
            struct egg now;
        } egg;
        uint32_t next_reset_tick;
        enum chase_change chase;
        struct vec2 swing_direction;
        struct {
            enum trap_change change;
            struct trap now;
        } trap;
        struct {
            uint32_t index;
            struct chassis now;
        } chassis;
        struct {
            uint32_t index;
            bool is_running;
        } special_event;
        struct {
            uint32_t action, number;
        } tool;
        struct effect effect;
    };
};

struct game_events {
    uint32_t count;
    struct game_event list[EVENTS_MAX];
};

/* ---- The room */

enum { TRAPS_MAX = ROOM_SIZE_MAX * TRAPS_PER_PLAYER_MAX };

struct room {
    /* Borrowed, and never changed by the room. */
    const struct world *world;
    const struct settings *settings;
    struct game_events *events; /* set only during a step */
    struct player *late_player; /* set only during a tick of theirs; `tick` is then that one */

    uint32_t tick; /* of the step in progress, or the last one */
    struct rng rng;
    uint32_t seat_count;
    uint32_t last_egg_id, last_trap_id;
    uint32_t reset_tick;
    uint32_t eggs_due_tick; /* no egg's timer ends before this */
    uint32_t dropped_count, trap_count;
    uint32_t special_events; /* those that are running */
    uint32_t creature_count, awake_count, chassis_count;

    struct player players[ROOM_SIZE_MAX];
    struct guardian guardians[GUARDIANS_MAX];
    struct egg eggs[NESTS_MAX];
    struct trap traps[TRAPS_MAX]; /* oldest first */

    struct watched_options watches[SPECIES_MAX][WATCHES_MAX];
    struct chassis chassis[CHASSIS_MAX];
    uint16_t awake[CREATURES_MAX]; /* the creatures whose brains run */

    /* Where each paused creature is; an awake one is infinitely far off. Apart from the creatures,
     * so that looking for one to wake touches next to no memory. */
    struct vec2 resting[CREATURES_MAX];
    struct creature creatures[CREATURES_MAX];
};

/* A room at tick 0 with every nest stocked but the spare ones. `room` must be all zeros. */
void room_open(struct room *room, const struct world *world, const struct settings *settings,
               uint64_t seed);

/* Advances one tick, and replaces the contents of `events`. At most COMMANDS_MAX commands. */
void room_step(struct room *room, const struct command *commands, size_t command_count,
               struct game_events *events);

#endif
