/* Everything that leaves a room: what happened during one step, in order. */
#ifndef SERVER_GAME_EVENT_H
#define SERVER_GAME_EVENT_H

#include "server/game/command.h"
#include "server/game/state.h"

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
};

struct game_event {
    enum event_kind kind;

    /* The player it is about. For an egg, whoever holds it or just did, which may be a guardian or
     * nobody. For EVENT_ENRAGED, the guardian; for EVENT_CHASSIS, the creature. */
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
    };
};

struct game_events {
    uint32_t count;
    struct game_event list[EVENTS_MAX];
};

#endif
