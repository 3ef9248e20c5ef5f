/* A room of the game, as a pure function: room_step takes commands and gives events. It reads no
 * clock, touches no socket or file and allocates nothing. Time is the tick count, and chance is the
 * room's own generator. */
#ifndef SERVER_GAME_ROOM_H
#define SERVER_GAME_ROOM_H

#include <stddef.h>

#include "server/game/event.h"
#include "server/game/rng.h"
#include "server/game/settings.h"
#include "server/game/world.h"

enum { TRAPS_MAX = ROOM_SIZE_MAX * TRAPS_PER_PLAYER_MAX };

struct room {
    /* Borrowed, and never changed by the room. */
    const struct world *world;
    const struct settings *settings;
    struct game_events *events; /* set only during a step */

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

/* A room at tick 0 with every nest stocked. `room` must be all zeros. */
void room_open(struct room *room, const struct world *world, const struct settings *settings,
               uint64_t seed);

/* Advances one tick, and replaces the contents of `events`. At most COMMANDS_MAX commands. */
void room_step(struct room *room, const struct command *commands, size_t command_count,
               struct game_events *events);

/* ---- For the rules themselves */

/* Outside a step there is nobody to tell, and the event is dropped. */
void room_emit(struct room *room, struct game_event event);

/* The tick that lies `seconds` ahead, rounded up. */
static inline uint32_t room_after(const struct room *room, double seconds) {
    return room->tick + settings_ticks(room->settings, seconds);
}

/* NULL if that player has gone, or the id is not a player's. */
static inline struct player *room_player(struct room *room, uint32_t id) {
    if (entity_kind(id) != ENTITY_PLAYER || room->players[entity_index(id)].id != id)
        return NULL;
    return &room->players[entity_index(id)];
}

/* Throws a body `studs` away from `source`, or along `fallback` if it is right on top of it. */
void room_throw(const struct room *room, struct body *body, struct vec2 source,
                struct vec2 fallback, double studs);

/* Whether an arm, a claw or a bat at `from` gets to `to`: near enough, and no wall between. */
static inline bool room_reaches(const struct room *room, struct vec2 from, struct vec2 to,
                                double reach) {
    return vec2_within(from, to, reach) && !box_set_blocks(&room->world->terrain.walls, from, to);
}

/* Whether two things that moved through this tick together came within reach at any moment (W7). */
bool room_paths_meet(const struct room *room, struct segment a, struct segment b, double reach);

/* Keeps `route` leading to something that moves, inside `area` (G5): straight there while the line
 * is clear, and otherwise by a way that is refreshed every so often. */
void room_head_for(const struct room *room, struct route *route, uint32_t *repath_tick,
                   struct box area, struct segment trip);

/* A spot on the grid in any direction from `centre`, at a distance within `ring`. */
struct vec2 room_spot_around(struct room *room, struct vec2 centre, struct span ring);

#endif
