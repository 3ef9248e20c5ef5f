/* A scripted thief, alone in a room, who plays through room_step as a client does. */
#ifndef SERVER_GAME_THIEF_H
#define SERVER_GAME_THIEF_H

#include "server/game/room.h"
#include "server/nav/steer.h"

/* Each includes the ones before it. */
enum tool_plan {
    PLAN_NO_TOOLS,
    PLAN_BAT,
    PLAN_TRAPS,
    PLAN_AMBUSH, /* a first theft, given up at once, leaves a trap in the guardian's way */
    PLAN_COUNT,
};

struct technique {
    double studs_from_egg;   /* towards home */
    double reaction_seconds; /* from the pickup to the first step */
    double pace;             /* the share of its walk speed that takes it home */
    enum tool_plan tools;
};

/* Where to take one nest's egg from, and the way home. Searching costs more than running. */
struct getaway {
    uint32_t nest;
    struct vec2 stand, home;
    struct route route;
};

struct thief {
    struct ways ways;
    struct game_events events;
    struct room room; /* the thief has seat 0 */
};

/* With a room that is still to be opened. NULL when out of memory. */
struct thief *thief_create(const struct world *world);
void thief_destroy(struct thief *thief);

struct getaway thief_find_getaway(const struct thief *thief, uint32_t nest, double studs_from_egg);

/* One tick. */
void thief_command(struct thief *thief, struct command command);

/* False if something stopped it on the way. */
bool thief_walk(struct thief *thief, struct vec2 goal);

/* Walks to the nest, waits until the egg is there and its guardian asleep, takes it and runs. True
 * if it was delivered with no catch. */
bool thief_steal(struct thief *thief, const struct getaway *getaway, struct technique technique);

/* The input with which a player whose full step is `stride` takes this one. */
struct input thief_input_for(struct vec2 step, double stride);

#endif
