/* One thief alone in the built-in world, without its creatures, after one biome's big egg. */
#ifndef TESTS_GAME_SUPPORT_RAID_H
#define TESTS_GAME_SUPPORT_RAID_H

#include "server/config/config.h"
#include "server/game/room.h"
#include "server/nav/steer.h"
#include "tests/support/test.h"

enum { BUILT_IN_BIOMES = 10 };

/* Plain data: a copy carries on from the same moment. */
struct raid {
    uint32_t biome; /* counted from 0 */
    struct vec2 home;
    struct route route;
    struct room room;
};

/* Settings may be changed before a raid begins. */
extern struct config *built_in;

/* Call first. */
void load_built_in(void);

/* The berth that thieves give obstacles from now on. At first it is the least that they can hold.
 */
void keep_from_walls(double studs);

/* The thief stands at the edge of reach on the home side, with empty hands. */
void raid_begin(struct raid *raid, uint32_t biome, int64_t speed);

/* These take no time. The first is for the edge of reach again, wherever the egg lies. */
void raid_stand_by_egg(struct raid *raid);
void raid_stand_at(struct raid *raid, struct vec2 spot);

struct player *raid_thief(struct raid *raid);
struct guardian *raid_guardian(struct raid *raid);
struct egg *raid_egg(struct raid *raid);

/* ---- These take one tick */

void raid_wait(struct raid *raid);
void raid_run(struct raid *raid);
void raid_veer(struct raid *raid, double radians); /* runs that far off the shortest way */
void raid_act_running(struct raid *raid, enum action_kind kind);

/* ---- These take as long as they need */

/* Stands through all of the hold but its last tick. */
void raid_hold(struct raid *raid);

/* Stands through the hold, and sets off in its last tick. False if the egg was not to be had. */
bool raid_take(struct raid *raid);

/* Runs for as long as it has the egg. True if that ends in a delivery. */
bool raid_run_home(struct raid *raid);

#endif
