/* Creatures for the scenario's little world. Adding one opens the room again, so add them before
 * any player joins. All are at scale 1, and whatever their species they
 *
 *     walk 0.25 studs a tick, run 1 and lunge 2     attack carriers within 18, from 3 away
 *     watch anybody within 6                        are looked at level with a player's eye
 *     give no warning
 *
 * so that tuning the built-in world changes no test. */
#ifndef TESTS_GAME_SUPPORT_HABITAT_H
#define TESTS_GAME_SUPPORT_HABITAT_H

#include "server/config/config.h"
#include "server/game/rules.h"
#include "tests/game/support/scenario.h"

/* In the meadow, out of range of its nests. The senses look once in THINK_TICKS. */
enum { DEN_X = 300, THINK_TICKS = 3 };

/* The built-in configuration with `additions`, in which ' stands for ". Lasts until the next. */
const struct config *load_with(const char *additions);

struct creature *add_builtin(const char *species_id, double x, double z);
struct creature *add_specimen(const char *fields, double x, double z); /* of one species a world */
void add_chassis(double x, double z);

/* A new scenario with one creature at (DEN_X, 0): built in, or with these species settings. */
struct creature *open_with_builtin(const char *species_id);
struct creature *open_with_species(const char *fields);

/* Advances to the next tick on which the senses look and the priorities are weighed. */
void advance_to_next_think(void);

/* Fails if the creature is not seen to do that within `ticks`. Returns how many it took. */
uint32_t advance_until_activity(const struct creature *creature, enum creature_activity activity,
                                uint32_t ticks);

/* These end with the player in place, and not yet sensed there. */
struct player *carrier_at(double x, double z);
struct player *bystander(void); /* 50 studs from the den, looking away: keeps a brain awake */

void place_creature(struct creature *creature, double x, double z);
double studs_from(const struct creature *creature, double x, double z);

/* How far it goes in the next tick. */
double next_stride(const struct creature *creature);

#define assert_activity(creature, activity) ck_assert_int_eq(creature_activity(creature), activity)

#endif
