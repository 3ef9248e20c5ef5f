/* A little world for tests to play in. There is one scenario at a time; open_room starts
 * it afresh. Settings may be changed at any point, and every tick is audited.
 *
 *     x:  -50 ... 0 | 0 ........ meadow ........ 400 | 400 ........ desert ........ 1000
 *         safe zone |  big nest 200, warden at 220   |   big nest 700, sphinx at 720
 *
 * Players and the warden walk one stud a tick. The big nests and both homes are at z = 0. */
#ifndef TESTS_GAME_SUPPORT_SCENARIO_H
#define TESTS_GAME_SUPPORT_SCENARIO_H

#include "server/game/rules.h"
#include "tests/proto/property.h"

enum { SECOND = 30 };

/* At (100, 50), (150, -50), (200, 0), (600, 50) and (700, 0). */
enum { SMALL_NEST, OTHER_NEST, BIG_NEST, DESERT_NEST, DESERT_BIG_NEST, NEST_COUNT };

/* The least step past a limit. */
#define HAIR (1.0 / GRID_PER_STUD)

extern struct settings settings;
extern struct world *world;
extern struct room room;
extern struct guardian *const warden; /* has a pad of 2, so it catches within 8 */
extern struct egg *const small_egg, *const big_egg;

void open_room(void);

/* Opens the room again, with the world and the settings as they now are. */
void reopen_room(uint64_t seed);

void add_wall(double min_x, double min_z, double max_x, double max_z);
void add_hazard(double min_x, double min_z, double max_x, double max_z);

/* ---- These take no time */

/* Queues a command for the next tick. */
void order(const struct player *player, struct command command);
void order_action(const struct player *player, enum action_kind kind, uint32_t egg);

void place(struct player *player, double x, double z);
void place_guardian(struct guardian *guardian, double x, double z);

/* Puts the warden there with a speed of 0. */
void pin_warden(double x, double z);

/* Each lasts until the next. Walking (0, 0) is standing still. */
void walk(const struct player *player, int16_t x, int16_t z);
void look(const struct player *player, int16_t x, int16_t z);
void tilt(const struct player *player, int16_t y);     /* the upward part of the look */
void view(const struct player *player, uint32_t tick); /* the tick that they claim to see */

/* ---- These take one tick */

struct player *join_at(double x, double z);
struct player *rejoin(struct penalty_timers penalties);
struct penalty_timers leave(struct player *player);
void set_speed(struct player *player, double studs_s);
enum outcome act(struct player *player, enum action_kind kind);
enum outcome begin_take(struct player *player, const struct egg *egg);

/* ---- These take as long as they need */

void advance(uint32_t ticks);
void advance_to(uint32_t tick);

/* Fails if the guardian is not in that state within two minutes. */
void advance_until(const struct guardian *guardian, enum guardian_state state);

/* Ends on the tick of the claim. */
void take(struct player *player, const struct egg *egg);

/* A new player, who stands where the egg lay and has just claimed it. */
struct player *thief_of(const struct egg *egg);

/* A thief at the big nest, on the tick when the warden wakes and takes its first step. */
struct player *chased_thief(void);

/* Someone takes the egg, drops it there, and stays. Returns them. */
struct player *drop_at(const struct egg *egg, double x, double z);

/* ---- What the room has said */

enum outcome last_answer(const struct player *player);
int64_t announced(const struct player *player, enum attribute name);
uint32_t times_heard(enum event_kind kind);

/* Fails if there has been none. */
const struct game_event *last_heard(enum event_kind kind);

#define assert_at(point, want_x, want_z)                                                           \
    ck_assert_msg(vec2_within(point, (struct vec2){want_x, want_z}, 0.02),                         \
                  #point " is (%g, %g), not (%g, %g)", (point).x, (point).z, (double)(want_x),     \
                  (double)(want_z))

#endif
