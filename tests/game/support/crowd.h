/* A seeded script for every seat of a room: players who mostly steal eggs and fight their way home,
 * and now and then do anything at all. It draws one number to a statement, because compilers differ
 * on the order in which they evaluate arguments. */
#ifndef TESTS_GAME_SUPPORT_CROWD_H
#define TESTS_GAME_SUPPORT_CROWD_H

#include "server/game/room.h"

/* Starts as all zeros but for the generator. */
struct crowd {
    struct rng rng;
    bool
        uses_new_actions; /* those after ACTION_RESET; without them, a new tool changes no script */
    bool has_mods;        /* which have effects of any kind, on anything, with any numbers */
    struct errand {
        uint32_t nest, replan_tick;
        struct vec2 waypoint;
    } errands[ROOM_SIZE_MAX];

    size_t command_count;
    struct command commands[COMMANDS_MAX];
};

/* Fills in the commands for the room's next step. */
void crowd_decide(struct crowd *crowd, const struct room *room);

/* How often the things happened that make a script worth playing. */
struct event_counters {
    uint32_t takes, drops, hauls, deliveries, chases, catches, bat_hits, trap_triggers;
    uint32_t creature_catches, shell_changes, special_event_changes;
};

void counters_add(struct event_counters *counters, const struct game_events *events);
bool counters_have_everything(const struct event_counters *counters);

#endif
