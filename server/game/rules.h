/* What the rules call of each other, and what may be asked of a room from outside. Each file calls
 * only what is declared before its part here, and room.c calls them all. Codes such as G7 are in
 * docs/rules.md. */
#ifndef SERVER_GAME_RULES_H
#define SERVER_GAME_RULES_H

#include "proto/pursuit.h"
#include "server/game/room.h"

/* ---- entity.c: what players, guardians and creatures have in common */

static inline bool player_is_alive(const struct player *player) {
    return player->id != 0 && player->respawn_tick == 0;
}

/* Their path during this tick. */
static inline struct segment player_path(const struct player *player) {
    return (struct segment){player->step_from, player->body.position};
}

static inline const struct guardian_spec *guardian_spec(const struct room *room,
                                                        const struct guardian *guardian) {
    return &room->world->guardians[entity_index(guardian->id)];
}

static inline const struct creature_spec *creature_spec(const struct room *room,
                                                        const struct creature *creature) {
    return &room->world->creatures[entity_index(creature->id)];
}

static inline const struct species *creature_species(const struct room *room,
                                                     const struct creature *creature) {
    return &room->world->species[creature_spec(room, creature)->species];
}

/* How near it must come to hit. Like a guardian's pad, it is added to the bat's range. */
static inline double creature_reach_studs(const struct room *room,
                                          const struct creature *creature) {
    return creature_species(room, creature)->reach * creature_spec(room, creature)->scale;
}

static inline struct box creature_floor(const struct room *room, const struct creature *creature) {
    return world_biome_floor(room->world, creature_spec(room, creature)->biome);
}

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

/* The newest tick that they have played, between steps. */
static inline uint32_t player_tick(const struct room *room, const struct player *player) {
    return room->tick - player->ticks_behind;
}

/* Whether this part of the step is theirs: the main part, unless they are behind. */
static inline bool player_has_turn(const struct room *room, const struct player *player) {
    return room->late_player ? player == room->late_player : player->ticks_behind == 0;
}

/* The same for whatever is after the player with this id, which may be nobody's. */
static inline bool pursuer_has_turn(struct room *room, uint32_t quarry) {
    const struct player *player = room_player(room, quarry);
    return player ? player_has_turn(room, player) : !room->late_player;
}

/* room_after, by the clock of whatever is after that player. */
uint32_t pursuer_after(struct room *room, uint32_t quarry, double seconds);

static inline uint32_t guardian_quarry(const struct guardian *guardian) {
    return guardian->thief != 0 ? guardian->thief : guardian->alarm.thief;
}

static inline uint32_t creature_quarry(const struct creature *creature) {
    return creature->lunge_ticks > 0 ? creature->lunge_victim : creature->intent.victim;
}

/* Its speed on that tick, as a share of the usual. On tick 0 every change counts. */
static inline uint32_t speed_thousandths(const struct speed_changes *changes, uint32_t tick) {
    uint32_t up = tick < changes->up.until ? changes->up.thousandths : SPEED_USUAL_THOUSANDTHS;
    return tick < changes->down.until ? up * changes->down.thousandths / SPEED_USUAL_THOUSANDTHS
                                      : up;
}

static inline double speed_factor(const struct speed_changes *changes, uint32_t tick) {
    return (double)speed_thousandths(changes, tick) / SPEED_USUAL_THOUSANDTHS;
}

/* The first tick after `tick` on which a change no longer applies; 0 if there is none. */
static inline uint32_t speed_next_end(const struct speed_changes *changes, uint32_t tick) {
    uint32_t up = changes->up.until, down = changes->down.until;
    if (down <= tick)
        return up > tick ? up : 0;
    return up > tick && up < down ? up : down;
}

uint32_t throw_ticks(const struct settings *settings);

/* Throws a body `studs` away from `source`, or along `fallback` if it is right on top of it. */
void room_throw(const struct room *room, struct body *body, struct vec2 source,
                struct vec2 fallback, double studs);

static inline bool room_reaches(const struct room *room, struct vec2 from, struct vec2 to,
                                double reach) {
    return terrain_reaches(&room->world->terrain, from, to, reach);
}

/* route_head_for, as guardians and creatures do it. */
void room_head_for(const struct room *room, struct route *route, uint32_t *repath_tick,
                   struct box area, struct segment trip);

/* A spot on the grid in any direction from `centre`, at a distance within `ring`. */
struct vec2 room_spot_around(struct room *room, struct vec2 centre, struct span ring);

/* The spot nearest to `point` on which it could stand. */
struct vec2 creature_nearest_ground(const struct room *room, const struct creature *creature,
                                    struct vec2 point);

/* On ticks that are left out, the body is taken to have stayed where it last was. */
void trail_record(struct trail *trail, uint32_t tick, struct vec2 position);

/* Where it was after `tick`, which is less than TRAIL_TICKS ago. It is at `now` now. */
struct vec2 trail_at(const struct trail *trail, uint32_t tick, struct vec2 now);

void player_stun(const struct room *room, struct player *player, double seconds);

/* Bats and traps do nothing to a guardian that is asleep, stunned already, or enraged. */
bool guardian_can_be_stunned(const struct room *room, const struct guardian *guardian);
void guardian_stun(struct room *room, struct guardian *guardian, double seconds);
bool guardian_is_enraged(const struct room *room, const struct guardian *guardian);

/* Bats and traps do nothing to a creature that is hidden, or stunned already. */
bool creature_can_be_stunned(const struct room *room, const struct creature *creature);
void creature_stun(struct room *room, struct creature *creature, double seconds);
void creature_interrupt(struct creature *creature);
void chassis_set_worn(struct room *room, uint32_t index, struct creature *creature, bool is_worn);

/* ---- player.c (W5 to W9, G8) */

void player_join(struct room *room, uint32_t seat, struct player_stats stats,
                 struct penalty_timers penalties);
void players_respawn(struct room *room);

/* The player must have lost their egg first, with carry_lose. */
void player_leave(struct room *room, struct player *player);
void player_die(struct room *room, struct player *player, enum player_change how);

void player_steer(const struct room *room, struct player *player, const struct input *input);

/* The most that the configuration allows, and that mods can make of it. */
#define WALK_MAX_STUDS_S 1000.0

/* With those of their speed changes that last into that tick. */
double player_speed_at(const struct player *player, uint32_t tick);
void player_update_speed(struct player *player);

/* After their step, so that the body always has the speed of its next one. */
void player_end_speed_changes(const struct room *room, struct player *player);

/* After a step: true if it crossed a hazard, and the body is then put back inside that. */
bool player_stop_in_hazard(const struct room *room, struct player *player);

/* Why a living player can neither take, swing nor place; OUTCOME_DONE if they can. */
enum outcome player_hindrance(const struct room *room, const struct player *player);

/* A unit vector on the ground. */
struct vec2 player_look(const struct player *player);

/* Where they saw a body that is now at `now`, as far back as the cap on rewinding allows. */
struct vec2 player_saw(const struct room *room, const struct player *player,
                       const struct trail *trail, struct vec2 now);

void player_knock_over(struct room *room, struct player *player, struct vec2 source,
                       struct vec2 source_facing);

/* How a knocked player flies and tumbles. No rule depends on these; they are for drawing. */
double player_height(const struct room *room, const struct player *player);
bool player_is_spinning(const struct room *room, const struct player *player);

/* Attributes are worked out from the state, so the two cannot disagree. Whatever changes one calls
 * player_announce. */
int64_t player_attribute(const struct room *room, const struct player *player, enum attribute name);
void player_announce(struct room *room, const struct player *player, enum attribute name);

void player_answer(struct room *room, const struct player *player, uint32_t action,
                   enum outcome outcome);

/* ---- egg.c (N1 to N8, C10). These change the egg alone; heist.c looks after its carrier. */

/* A pet's weight in a biome's pool while the given special events run; 0 if it is not in it. */
double roll_pool_weight(const struct world *world, const struct settings *settings,
                        uint32_t special_events, uint32_t biome, uint32_t pet);

/* Chooses the pet, the weight and the mark of an egg for its nest. The biome's own pool must not be
 * empty; should modifiers empty it, they are ignored. */
void roll_egg(struct room *room, struct egg *egg);

void eggs_open(struct room *room);

/* Re-rolls every nest whose egg is not out, spare nests aside. */
void eggs_reset(struct room *room);

/* Fills as many spare nests as the crowd needs. */
void eggs_feed_crowd(struct room *room);

/* Starts and ends special events. One that starts re-rolls the nests, so that it shows at once; one
 * that ends takes its own eggs out of them. */
void eggs_change_special_events(struct room *room, uint32_t special_events);

static inline bool egg_is_free(const struct egg *egg) {
    return egg->state == EGG_NEST || egg->state == EGG_DROPPED;
}

/* For others than this player. */
static inline bool egg_is_reserved(const struct room *room, const struct egg *egg,
                                   const struct player *player) {
    return room->settings->eggs.reserve_rare && egg->reserved_tick != 0 &&
           player->joined_tick > egg->reserved_tick;
}

/* When the clock next has something to do with this egg, a reset aside. */
uint32_t egg_due_tick(const struct egg *egg);
void egg_note_due(struct room *room, const struct egg *egg);

/* NULL if the egg has been delivered or re-rolled, or never was. */
struct egg *egg_find(struct room *room, uint32_t id);

void egg_stock(struct room *room, uint32_t nest);
void egg_carry(struct room *room, struct egg *egg, uint32_t player);
void egg_haul(struct room *room, struct egg *egg, uint32_t guardian);
void egg_return(struct room *room, struct egg *egg);
void egg_deliver(struct room *room, struct egg *egg);

/* Lays it on the ground; or returns it, if no player could fetch it from there. */
void egg_drop(struct room *room, struct egg *egg, struct vec2 position);

/* ---- heist.c: the take, the chase, and the delivery or the catch */

/* OUTCOME_HOLDING, with a second answer to come; or why not. */
enum outcome take_begin(struct room *room, struct player *player, const struct action *action);
enum outcome take_cancel(struct room *room, struct player *player);

/* Ends the holds that have failed or run their time. */
void takes_step(struct room *room);

/* A hold ends on a later tick than it began, however short it is set. */
uint32_t take_hold_ticks(const struct settings *settings);

/* The player loses their egg, if they have one. In the safe zone that is a delivery. Elsewhere it
 * falls if `may_fall` and the settings allow, and goes back to its nest if not. */
void carry_lose(struct room *room, struct player *player, bool may_fall);

/* On a sampling tick, delivers every carrier who is in the safe zone. */
void deliveries_step(struct room *room);

/* What happens on a catch (G7, G8), by a guardian or by a creature. */
void player_catch(struct room *room, struct player *thief, uint32_t catcher, struct vec2 from,
                  struct vec2 catcher_facing);

void chase_begin(struct room *room, struct guardian *guardian, struct player *thief);

/* Ends the chase of this player, if there is one. */
void chase_end(struct room *room, struct player *thief, enum chase_change ending);

static inline void guardian_enter(struct guardian *guardian, enum guardian_state state) {
    guardian->state = state;
    route_forget(&guardian->route);
}

/* NULL if it has none over its head. */
static inline struct egg *guardian_hauled_egg(struct room *room, const struct guardian *guardian) {
    struct egg *egg = &room->eggs[guardian->target_nest];
    return egg->state == EGG_HAULED && egg->holder == guardian->id ? egg : NULL;
}

/* ---- tools.c (T1 to T6) */

/* For a living player. OUTCOME_UNKNOWN_ACTION if no tool goes with the action. */
enum outcome tool_use(struct room *room, struct player *player, enum action_kind action);

void traps_expire(struct room *room);

/* Leaves the owner with only their newest `keep`. */
void traps_remove_owned(struct room *room, uint32_t owner, uint32_t keep);

/* After a step: the first armed trap along it fires, and its victim is put back beside it. */
void traps_meet_player(struct room *room, struct player *player);
bool traps_meet_guardian(struct room *room, struct guardian *guardian, struct vec2 from);
bool traps_meet_creature(struct room *room, struct creature *creature, struct vec2 from);

/* ---- effect.c (M1 to M5) */

/* Once the step's waits are known, and before anybody has played. */
void effect_apply(struct room *room, struct effect effect);

/* ---- guardian.c */

void guardians_open(struct room *room);
void guardians_step(struct room *room);
void guardian_step(struct room *room, struct guardian *guardian);

/* Outside its biome with no excuse. Always a fault, in the map or in the rules. */
bool guardian_is_out_of_bounds(const struct room *room, const struct guardian *guardian);

/* ---- brain.c (B1 to B4, B8, B9) */

/* One visit of the root. A node that has finished starts afresh when it is next visited. */
enum node_status brain_think(struct room *room, struct creature *creature);

/* The value of an argument in a creature's tree, as it is now. */
double term_number(const struct room *room, const struct creature *creature,
                   const struct term *term);
double term_distance(const struct room *room, const struct creature *creature,
                     const struct term *term);
bool term_truth(const struct room *room, const struct creature *creature, const struct term *term);

/* NULL, or false, while there is none. Only the living count. */
const struct player *term_player(const struct room *room, const struct creature *creature,
                                 const struct term *term);
bool term_place(const struct room *room, const struct creature *creature, const struct term *term,
                struct vec2 *place);

/* Writes the creature's board for each of its Watched senses. */
void watched_sense(const struct room *room, struct creature *creature);

/* The board of the sense with that prefix; a blank one if there is no such sense. */
const struct watch_board *watched_board(const struct room *room, const struct creature *creature,
                                        const char *prefix);

/* In seconds of room time. Until it is first watched these are minus infinity, and infinity. */
double watched_at_seconds(const struct room *room, const struct watch_board *board);
double unwatched_for_seconds(const struct room *room, const struct watch_board *board);

/* ---- creature.c */

void creatures_open(struct room *room);
void creatures_step(struct room *room);

/* Whether one that is not after this carrier yet could be by the time that they next sense. */
bool creatures_may_notice(const struct room *room, const struct player *player);

struct vec2 creature_lunge_step(const struct room *room, const struct creature *creature);

/* What it can be seen to be doing. */
enum creature_activity creature_activity(const struct creature *creature);

#endif
