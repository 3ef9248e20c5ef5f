/* What the rules call of each other, and what may be asked of a room from outside. */
#ifndef SERVER_GAME_RULES_H
#define SERVER_GAME_RULES_H

#include "server/game/room.h"

/* ---- A player's character: coming and going, walking, dying, and being knocked over (W5 to W9,
 * G8). */

static inline bool player_is_alive(const struct player *player) {
    return player->id != 0 && player->respawn_tick == 0;
}

/* The way that they went during this tick. */
static inline struct segment player_path(const struct player *player) {
    return (struct segment){player->step_from, player->body.position};
}

void player_join(struct room *room, uint32_t seat, struct player_stats stats,
                 struct penalty_timers penalties);
void player_leave(struct room *room, struct player *player);
void player_die(struct room *room, struct player *player, enum player_change how);
void players_respawn(struct room *room);

void player_steer(const struct room *room, struct player *player, const struct input *input);
void player_update_speed(struct player *player);
void players_move(struct room *room);

/* Why a living player can neither take, swing nor place; OUTCOME_DONE if they can. */
enum outcome player_hindrance(const struct room *room, const struct player *player);

/* A unit vector on the ground. */
struct vec2 player_look(const struct player *player);

/* Where they saw a body that is now at `now`, as far back as the cap on rewinding allows. */
struct vec2 player_saw(const struct room *room, const struct player *player,
                       const struct trail *trail, struct vec2 now);

void player_stun(const struct room *room, struct player *player, double seconds);

/* What happens on a catch (G7, G8), by a guardian or by a creature. */
void player_catch(struct room *room, struct player *thief, uint32_t catcher, struct vec2 from,
                  struct vec2 catcher_facing);

/* How a knocked player flies and tumbles. No rule depends on these; they are for drawing. */
double player_height(const struct room *room, const struct player *player);
bool player_is_spinning(const struct room *room, const struct player *player);

/* Attributes are worked out from the state, so the two cannot disagree. Whatever changes one calls
 * player_announce. */
int64_t player_attribute(const struct room *room, const struct player *player, enum attribute name);
void player_announce(struct room *room, const struct player *player, enum attribute name);

void player_answer(struct room *room, const struct player *player, uint32_t action,
                   enum outcome outcome);

/* ---- An egg in a player's hands, until it is delivered or lost (C5 to C9). */

void carry_begin(struct room *room, struct player *player, struct egg *egg);

/* The dropEgg action. */
enum outcome carry_drop(struct room *room, struct player *player);

/* The player loses their egg, if they have one. In the safe zone that is a delivery. Elsewhere it
 * falls if `may_fall` and the settings allow, and goes back to its nest if not. */
void carry_lose(struct room *room, struct player *player, bool may_fall);

/* The egg that they carry goes back to its nest, wherever they are. */
void carry_forfeit(struct room *room, struct player *player);

/* On a sampling tick, delivers every carrier who is in the safe zone. */
void carry_sample(struct room *room);

/* ---- TakeEgg: the hold, timed by the server, and the claim that ends it (C1 to C4). */

/* OUTCOME_HOLDING, with a second answer to come; or why not. */
enum outcome take_begin(struct room *room, struct player *player, const struct action *action);
enum outcome take_cancel(struct room *room, struct player *player);

/* Ends the holds that have failed or run their time. */
void takes_step(struct room *room);

/* A hold ends on a later tick than it began, however short it is set. */
uint32_t take_hold_ticks(const struct settings *settings);

/* ---- An egg's life: stocked, held, dropped, returned, delivered (N1, N4, N5, C10). Every change
 * of state goes through here. These look after the egg alone; carry.h looks after the hands that
 * held it. */

void eggs_open(struct room *room);

/* Re-rolls, restocks and returns whatever is due. */
void eggs_step(struct room *room);

/* Starts and ends special events. One that starts re-rolls the nests, so that it shows at once; one
 * that ends takes its own eggs out of them. */
void eggs_change_special_events(struct room *room, uint32_t special_events);

static inline bool egg_is_free(const struct egg *egg) {
    return egg->state == EGG_NEST || egg->state == EGG_DROPPED;
}

/* When the clock next has something to do with this egg, a reset aside. */
uint32_t egg_due_tick(const struct egg *egg);

/* NULL if the egg has been delivered or re-rolled, or never was. */
struct egg *egg_find(struct room *room, uint32_t id);

void egg_carry(struct room *room, struct egg *egg, uint32_t player);
void egg_haul(struct room *room, struct egg *egg, uint32_t guardian);

/* Lays it on the ground; or returns it, if no player could fetch it from there. */
void egg_drop(struct room *room, struct egg *egg, struct vec2 position);

void egg_return(struct room *room, struct egg *egg);
void egg_deliver(struct room *room, struct egg *egg);

/* How far above the ground a hauled egg is (G9). */
double egg_hauled_height(const struct room *room, const struct egg *egg);

/* ---- What a new egg turns out to be (N2, N3, N6). */

/* A pet's weight in a biome's pool while the given special events run; 0 if it is not in the pool.
 */
double roll_pool_weight(const struct world *world, const struct settings *settings,
                        uint32_t special_events, uint32_t biome, uint32_t pet);

/* Chooses the pet, the weight and the mark of an egg for its nest. The biome's own pool must not be
 * empty; should modifiers empty it, they are ignored. */
void roll_egg(struct room *room, struct egg *egg);

/* Whether the egg could still be rolled: the special events that gave it its pet and its mark run
 * yet.
 */
bool roll_is_current(const struct room *room, const struct egg *egg);

/* ---- A guardian's day: sleeping, running down a thief, tidying up eggs, going home (G2, G4, G5,
 * G7, G9, G10), and what bats and traps do to it (T2, T6). chase.h says when a chase begins and
 * ends.
 */

static inline const struct guardian_spec *guardian_spec(const struct room *room,
                                                        const struct guardian *guardian) {
    return &room->world->guardians[entity_index(guardian->id)];
}

void guardians_open(struct room *room);
void guardians_step(struct room *room);

void guardian_enter(struct guardian *guardian, enum guardian_state state);
void guardian_fetch(struct guardian *guardian, const struct egg *egg);

/* NULL if it has none over its head. */
struct egg *guardian_hauled_egg(struct room *room, const struct guardian *guardian);

bool guardian_is_enraged(const struct room *room, const struct guardian *guardian);

/* Bats and traps do nothing to a guardian that is asleep, stunned already, or enraged. */
bool guardian_can_be_stunned(const struct room *room, const struct guardian *guardian);
void guardian_stun(struct room *room, struct guardian *guardian, double seconds);

/* Outside its biome with no excuse. Always a fault, in the map or in the rules. */
bool guardian_is_out_of_bounds(const struct room *room, const struct guardian *guardian);

/* ---- When a chase begins and when it ends (G3, G6). guardian.h does the running. */

/* A player has just claimed `egg`. If it is a guardian's, that raises the alarm or starts a chase.
 */
void chase_hear_claim(struct room *room, struct player *thief, const struct egg *egg,
                      bool from_ground);

/* The wake delay is over: the guardian looks at what became of its egg. */
void chase_answer_alarm(struct room *room, struct guardian *guardian);

/* Ends this guardian's chase if the thief is safe or it has had enough. */
void chase_review(struct room *room, struct guardian *guardian);

/* Ends the chase of this player, if there is one. */
void chase_end(struct room *room, struct player *thief, enum chase_change ending);

/* Counts a drop of the thief's egg. False if it is one too many, and goes back to its nest (C9).
 * Outside its biome a guardian leaves its egg lying and walks home, so each drop there buys a new
 * head start. */
bool chase_allow_drop(struct room *room, const struct player *thief);

/* ---- The bat (T1 to T3). A swing strikes everything in its cone. */

/* OUTCOME_DONE if it hit something, OUTCOME_MISSED if not, or why there was no swing. */
enum outcome bat_swing(struct room *room, struct player *player);

/* ---- Traps (T4, T5). */

enum outcome trap_place(struct room *room, struct player *player);

void traps_expire(struct room *room);
void traps_remove_owned(struct room *room, uint32_t owner);

/* After a step: the first armed trap along it fires, and its victim is put back beside it. */
void traps_meet_player(struct room *room, struct player *player);
bool traps_meet_guardian(struct room *room, struct guardian *guardian, struct vec2 from);
bool traps_meet_creature(struct room *room, struct creature *creature, struct vec2 from);

/* ---- Creatures: waking and pausing, sensing, and carrying out what their brains intend (B5 to
 * B7). They keep to their biome, and never harm a player with empty hands. */

static inline const struct creature_spec *creature_spec(const struct room *room,
                                                        const struct creature *creature) {
    return &room->world->creatures[entity_index(creature->id)];
}

static inline const struct species *creature_species(const struct room *room,
                                                     const struct creature *creature) {
    return &room->world->species[creature_spec(room, creature)->species];
}

/* How near it must come to hit. As a guardian's pad is, it is added to the range of a bat. */
static inline double creature_reach_studs(const struct room *room,
                                          const struct creature *creature) {
    return creature_species(room, creature)->reach * creature_spec(room, creature)->scale;
}

void creatures_open(struct room *room);
void creatures_step(struct room *room);

/* What it can be seen to be doing. */
enum creature_activity creature_activity(const struct creature *creature);

/* The spot nearest to `point` on which it could stand. */
struct vec2 creature_nearest_ground(const struct room *room, const struct creature *creature,
                                    struct vec2 point);

/* Bats and traps do nothing to a creature that is hidden, or stunned already. */
bool creature_can_be_stunned(const struct room *room, const struct creature *creature);
void creature_stun(struct room *room, struct creature *creature, double seconds);

/* ---- Empty shells, which a creature can wear to go faster (B7). */

void chassis_open(struct room *room);

/* The nearest in its biome that nobody wears. NULL if there is none, or it wears one itself. */
const struct chassis *chassis_nearest_free(const struct room *room,
                                           const struct creature *creature);

/* Puts on the nearest free one, if that is within its reach. */
void chassis_possess(struct room *room, struct creature *creature);

/* What it wears, if anything, falls where it stands. */
void chassis_knock_off(struct room *room, struct creature *creature);

/* ---- A creature vanishes, and turns up a little way off (B7). */

void relocate_begin(struct room *room, struct creature *creature);

/* While it is hidden. With nowhere to go, it reappears where it was. */
void relocate_step(struct room *room, struct creature *creature);

/* ---- Runs a creature's behaviour tree (B1 to B4). Nodes only say what the creature means to do on
 * this tick, in its `intent`; creature.c carries that out. */

/* One visit of the root. A node that has finished starts afresh when it is next visited. */
enum node_status brain_think(struct room *room, struct creature *creature);

/* ---- Reading a tree's values and conditions off a creature. None of these changes anything. */

double term_number(const struct room *room, const struct creature *creature,
                   const struct term *term);

/* A number read from the blackboard may be anything, so these two keep it within reason. */
double term_seconds(const struct room *room, const struct creature *creature,
                    const struct term *term);
double term_distance(const struct room *room, const struct creature *creature,
                     const struct term *term);

bool term_truth(const struct room *room, const struct creature *creature, const struct term *term);

/* NULL, or false, while there is none. Only the living count. */
const struct player *term_player(const struct room *room, const struct creature *creature,
                                 const struct term *term);
bool term_place(const struct room *room, const struct creature *creature, const struct term *term,
                struct vec2 *place);

/* An absent condition holds. */
bool condition_holds(const struct room *room, const struct creature *creature,
                     const struct call *call);

/* ---- The Watched sense: who is looking at a creature (B8, B9). */

/* Writes the creature's board for each of its Watched senses. */
void watched_sense(const struct room *room, struct creature *creature);

/* The board of the sense with that prefix; a blank one if there is no such sense. */
const struct watch_board *watched_board(const struct room *room, const struct creature *creature,
                                        const char *prefix);

/* In seconds of room time. Until it is first watched these are minus infinity, and infinity. */
double watched_at_seconds(const struct room *room, const struct watch_board *board);
double unwatched_for_seconds(const struct room *room, const struct watch_board *board);

#endif
