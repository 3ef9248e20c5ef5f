#include "client-sim/checker.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/param.h>

#include "client/map_terrain.h"
#include "proto/prefetch.h"
#include "proto/snapshot.h"
#include "proto/terms.h"

/* Whoever leaves is kept to the end of the update, by when their seat may have been filled. */
enum { CHECKED_PLAYERS_MAX = 2 * ROOM_SIZE_MAX };
enum { EGG_IDS_REMEMBERED = 512, CHECKED_ATTRIBUTES = NEST_SAE_KNOCKED_UNTIL + 1 };

struct sighting {
    uint32_t tick; /* 0: not seen yet */
    struct nest_point position;
    double walk_speed;  /* above 0 if it is known to be doing no more than walk */
    double ticks_ahead; /* of where its top speed would have taken it, as when it catches up */
    bool hidden, misplaced;
};

struct checked_player {
    uint32_t entity;
    bool has_left;
    uint32_t eggs, chasers;
    int64_t attributes[CHECKED_ATTRIBUTES];
    uint32_t egg_lost_tick, caught_tick, respawned_tick;
    /* When they were seen further off than they could have gone. Snapshots can overtake events, so
     * this waits to be explained by a respawn or a catch. */
    uint32_t teleport_tick;
    struct sighting seen;
};

struct checked_guardian {
    uint32_t thief;
    uint32_t last_thief, chase_ended_tick;
    struct sighting seen;
};

struct checker {
    struct checker_options given;
    uint32_t tick; /* of the newest update */
    bool unsettled;
    uint32_t result_id, result_tick;

    /* The loosest of the rules so far, as a throw outlasts those that it began under. */
    double max_push_speed;
    uint32_t max_wait_ticks;
    bool may_throw_anybody;
    /* A guardian or creature that went too fast. It waits, as new rules may be on their way. */
    struct {
        uint32_t entity, tick;
    } speeding;

    struct nest_egg *eggs;              /* one for each of the map's nests */
    struct checked_guardian *guardians; /* and for each of its guardians */
    struct sighting *creatures;         /* and creatures */
    uint32_t player_count, egg_id_count;
    uint32_t entities[CHECKED_PLAYERS_MAX]; /* those of `players`, side by side for searching */
    struct checked_player players[CHECKED_PLAYERS_MAX];
    uint32_t egg_ids[EGG_IDS_REMEMBERED];
};

#define REPORT(checker, kind, ...) report(checker, kind, (checker)->tick, __VA_ARGS__)

/* The most that a mod can do: a throw of 100 studs along both axes, and five times the speed. */
#define MOD_THROW_STUDS (100 * M_SQRT2)
#define MOD_SPEED_MUL 5.0

/* Snapshots can overtake new rules, so whatever still waits to be explained is forgiven. */
static void on_rules(struct checker *checker) {
    const struct nest_rules *rules = checker->given.rules;
    checker->max_push_speed = fmax(checker->max_push_speed, rules->max_push_speed);
    if (checker->given.has_mods)
        checker->max_push_speed = fmax(checker->max_push_speed, MOD_THROW_STUDS * rules->tick_rate /
                                                                    MAX(rules->knockback_ticks, 1));
    checker->max_wait_ticks = MAX(checker->max_wait_ticks, rules->max_wait_ticks);
    checker->may_throw_anybody |= rules->bat_hits_players || checker->given.has_mods;
    checker->speeding.tick = 0;
    for (uint32_t i = 0; i < checker->player_count; i++)
        checker->players[i].teleport_tick = 0;
}

struct checker *checker_create(const struct checker_options *options) {
    struct checker *checker = calloc(1, sizeof *checker);
    if (!checker)
        return NULL;
    checker->given = *options;
    on_rules(checker);
    /* One spare, as calloc may answer a count of 0 with NULL. */
    checker->eggs = calloc(options->map->nest_count + 1, sizeof *checker->eggs);
    checker->guardians = calloc(options->map->guardian_count + 1, sizeof *checker->guardians);
    checker->creatures = calloc(options->map->creature_count + 1, sizeof *checker->creatures);
    if (checker->eggs && checker->guardians && checker->creatures)
        return checker;
    checker_destroy(checker);
    return NULL;
}

void checker_destroy(struct checker *checker) {
    if (!checker)
        return;
    free(checker->eggs);
    free(checker->guardians);
    free(checker->creatures);
    free(checker);
}

void checker_prefetch(const struct checker *checker) {
    enum { USUAL_PLAYERS = 16 }; /* to read the true count would be to wait for it */
    prefetch(checker, offsetof(struct checker, entities[USUAL_PLAYERS]));
    prefetch(checker->players, USUAL_PLAYERS * sizeof *checker->players);
}

__attribute__((format(printf, 4, 5))) static void
report(struct checker *checker, enum violation kind, uint32_t tick, const char *format, ...) {
    char text[VIOLATION_TEXT_SIZE];
    int used = snprintf(text, sizeof text, "room %.80s, tick %u: ", checker->given.room, tick);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + used, sizeof text - (size_t)used, format, arguments);
    va_end(arguments);
    violations_add(checker->given.violations, kind, text);
}

static struct checked_player *find_player(struct checker *checker, uint32_t entity) {
    for (uint32_t i = 0; i < checker->player_count; i++)
        if (checker->entities[i] == entity)
            return &checker->players[i];
    return NULL;
}

static struct checked_guardian *find_guardian(struct checker *checker, uint32_t entity) {
    const struct nest_guardian *guardian = nest_map_find_guardian(checker->given.map, entity);
    return guardian ? &checker->guardians[guardian - checker->given.map->guardians] : NULL;
}

/* ---- Movement */

/* Other bodies are rounded on the wire, at both ends of a move and on both axes. Ours is exact. */
#define ROUNDING_STUDS (3.0 / POSE_PER_STUD)
#define EXACT_STUDS (3.0 / GRID_PER_STUD)

/* A throw can outlast the flop, and a client is not told by how much. */
enum { THROW_MAX_SECONDS = 10 };

static double studs_in(const struct checker *checker, uint32_t ticks, double speed) {
    return speed * ticks / checker->given.rules->tick_rate;
}

/* The furthest that a body with this top speed can go, whether it walks or is thrown. */
static double reach_studs(const struct checker *checker, uint32_t ticks, double speed) {
    speed *= checker->given.has_mods ? MOD_SPEED_MUL : 1;
    return studs_in(checker, ticks, fmax(speed, checker->max_push_speed)) + ROUNDING_STUDS;
}

/* How far the player can be, at the newest update, from where they were last seen. */
static double uncertainty_studs(const struct checker *checker,
                                const struct checked_player *player) {
    uint32_t tick = player->seen.tick;
    if (tick == 0 || tick > checker->tick || tick < player->respawned_tick)
        return INFINITY;
    return reach_studs(checker, checker->tick - tick + checker->max_wait_ticks,
                       checker->given.rules->max_walk_speed);
}

/* False if where the player was last seen rules out their now being on that side of the line. */
static bool may_be_safe(const struct checker *checker, const struct checked_player *player) {
    return player->seen.position.x - uncertainty_studs(checker, player) <=
           checker->given.map->safe_x;
}

static bool may_be_outside(const struct checker *checker, const struct checked_player *player) {
    return player->seen.position.x + uncertainty_studs(checker, player) >
           checker->given.map->safe_x;
}

static bool is_in_wall(const struct nest_map *map, struct vec2 position) {
    double margin = BODY_RADIUS_STUDS - ROUNDING_STUDS;
    for (uint32_t i = 0; i < map->obstacle_count; i++)
        if (box_encloses(box_grow(box_from_public(map->obstacles[i].box), margin), position))
            return true;
    return !box_contains(box_grow(box_from_public(map->bounds), -margin), position);
}

static double moved_studs(const struct sighting *before, const struct sighting *now) {
    return before->tick
               ? vec2_distance(vec2_from_point(before->position), vec2_from_point(now->position))
               : 0;
}

/* Nothing gets ahead by more than it can have fallen behind (L2). `limit` is for the ticks between
 * the sightings. */
static bool is_too_fast(const struct checker *checker, const struct sighting *before,
                        struct sighting *now, double limit) {
    double gained_ticks = (moved_studs(before, now) / limit - 1) * (now->tick - before->tick);
    double ticks = fmax(0, before->ticks_ahead + gained_ticks);
    now->ticks_ahead = ticks <= checker->max_wait_ticks ? ticks : 0;
    return ticks > checker->max_wait_ticks;
}

/* Takes in the new sighting. A body that stays where it may not be is reported as it gets there. */
static void check_place(struct checker *checker, uint32_t entity, struct sighting *seen,
                        struct sighting now) {
    const struct nest_map *map = checker->given.map;
    now.misplaced = seen->misplaced;
    if (seen->tick == 0 || moved_studs(seen, &now) > 0) {
        bool in_wall = is_in_wall(map, vec2_from_point(now.position));
        bool trespasses =
            now.position.x < map->safe_x - ROUNDING_STUDS && nest_map_find_guardian(map, entity);
        if (in_wall && !seen->misplaced)
            report(checker, VIOLATION_IN_WALL, now.tick, "entity %u is inside a wall at %.0f, %.0f",
                   entity, now.position.x, now.position.z);
        if (trespasses && !seen->misplaced)
            report(checker, VIOLATION_GUARDIAN_IN_SAFE_ZONE, now.tick,
                   "guardian %u is in the safe zone", entity);
        now.misplaced = in_wall || trespasses;
    }
    *seen = now;
}

static void see_player(struct checker *checker, uint32_t entity, struct sighting now) {
    struct checked_player *player = find_player(checker, entity);
    if (!player || now.tick <= player->seen.tick)
        return;
    const struct sighting *before = &player->seen;
    uint32_t ticks = now.tick - before->tick;
    double limit =
        ticks == 1 && before->walk_speed > 0 && now.walk_speed > 0
            ? studs_in(checker, 1, fmax(before->walk_speed, now.walk_speed)) + EXACT_STUDS
            : reach_studs(checker, ticks, checker->given.rules->max_walk_speed);
    if (player->respawned_tick <= before->tick && is_too_fast(checker, before, &now, limit) &&
        player->teleport_tick == 0) {
        player->teleport_tick = now.tick;
        checker->unsettled = true;
    }
    check_place(checker, entity, &player->seen, now);
}

void checker_see_self(struct checker *checker, const struct nest_self *self) {
    const struct checked_player *player = find_player(checker, self->entity);
    const struct nest_rules *rules = checker->given.rules;
    uint32_t tick = self->server_tick;
    bool just_caught = player && player->caught_tick &&
                       tick <= player->caught_tick + THROW_MAX_SECONDS * rules->tick_rate;
    bool may_be_thrown = just_caught || self->knocked_until > tick || checker->may_throw_anybody;
    see_player(checker, self->entity,
               (struct sighting){.tick = tick,
                                 .position = self->server_position,
                                 .walk_speed = may_be_thrown ? 0 : self->speed});
}

static void note_speeding(struct checker *checker, uint32_t entity, uint32_t tick) {
    if (checker->speeding.tick != 0)
        return;
    checker->speeding.entity = entity;
    checker->speeding.tick = tick;
    checker->unsettled = true;
}

static void see_guardian(struct checker *checker, const struct nest_guardian *guardian,
                         struct sighting now) {
    struct sighting *seen = &find_guardian(checker, guardian->entity)->seen;
    if (now.tick <= seen->tick)
        return;
    if (is_too_fast(checker, seen, &now,
                    reach_studs(checker, now.tick - seen->tick, guardian->speed)))
        note_speeding(checker, guardian->entity, now.tick);
    check_place(checker, guardian->entity, seen, now);
}

static bool is_in_biome(const struct nest_biome *biome, struct nest_point position) {
    return position.x >= biome->min_x - ROUNDING_STUDS &&
           position.x <= biome->max_x + ROUNDING_STUDS;
}

/* In any tick that we missed it may have hidden, to reappear anywhere in its biome (B7). So only
 * two sightings in a row say how fast it goes. */
static void see_creature(struct checker *checker, const struct nest_creature *creature,
                         struct sighting now) {
    const struct nest_map *map = checker->given.map;
    struct sighting *seen = &checker->creatures[creature - map->creatures];
    if (now.tick <= seen->tick)
        return;
    if (now.tick == seen->tick + 1 && !seen->hidden &&
        is_too_fast(checker, seen, &now, reach_studs(checker, 1, creature->top_speed)))
        note_speeding(checker, creature->entity, now.tick);

    const struct nest_biome *biome = &map->biomes[creature->biome];
    if (!is_in_biome(biome, now.position) &&
        (seen->tick == 0 || is_in_biome(biome, seen->position)))
        report(checker, VIOLATION_CREATURE_STRAYED, now.tick, "creature %u has left its biome",
               creature->entity);
    check_place(checker, creature->entity, seen, now);
}

void checker_see_body(struct checker *checker, const struct nest_body *body) {
    const struct nest_guardian *guardian = nest_map_find_guardian(checker->given.map, body->entity);
    const struct nest_creature *creature = nest_map_find_creature(checker->given.map, body->entity);
    struct sighting now = {.tick = body->tick,
                           .position = body->position,
                           .hidden = creature && body->activity == NEST_CREATURE_HIDDEN};
    if (guardian)
        see_guardian(checker, guardian, now);
    else if (creature)
        see_creature(checker, creature, now);
    else
        see_player(checker, body->entity, now);
}

/* ---- Events */

static struct checked_player *expect_player(struct checker *checker, uint32_t entity) {
    struct checked_player *player = find_player(checker, entity);
    if (!player)
        REPORT(checker, VIOLATION_ROSTER, "entity %u acts as a player, but has not joined", entity);
    return player;
}

static void explain_teleport(struct checked_player *player, uint32_t tick) {
    if (tick <= player->teleport_tick)
        player->teleport_tick = 0;
}

static void on_joined(struct checker *checker, uint32_t entity) {
    if (find_player(checker, entity)) {
        REPORT(checker, VIOLATION_ROSTER, "player %u joined twice", entity);
    } else if (checker->player_count == CHECKED_PLAYERS_MAX) {
        REPORT(checker, VIOLATION_ROSTER, "more players joined than any room holds");
    } else {
        checker->entities[checker->player_count] = entity;
        checker->players[checker->player_count++] = (struct checked_player){.entity = entity};
    }
}

static void on_player(struct checker *checker, const struct nest_event *event) {
    if (event->change == NEST_PLAYER_JOINED) {
        on_joined(checker, event->entity);
        return;
    }
    struct checked_player *player = expect_player(checker, event->entity);
    if (player && event->change == NEST_PLAYER_LEFT)
        player->has_left = true;
    if (player && event->change == NEST_PLAYER_RESPAWNED) {
        player->respawned_tick = event->tick;
        explain_teleport(player, event->tick);
    }
}

static void on_attribute(struct checker *checker, const struct nest_event *event) {
    if (event->change >= CHECKED_ATTRIBUTES)
        return;
    struct checked_player *player = expect_player(checker, event->entity);
    if (!player)
        return;
    if (!event->initial && player->attributes[event->change] == event->number)
        REPORT(checker, VIOLATION_ATTRIBUTE_REPEATED, "%s of player %u changed to what it was",
               event->text, event->entity);
    player->attributes[event->change] = event->number;
}

#define FROM(state) (1U << NEST_EGG_##state)

/* N1: the ways that an egg can go. */
static const struct transition {
    const char *verb;
    uint32_t from, to;
} transitions[] = {
    [NEST_EGG_UNCHANGED] = {"restated", 0, NEST_EGG_GONE},
    [NEST_EGG_STOCKED] = {"stocked", FROM(GONE) | FROM(IN_NEST), NEST_EGG_IN_NEST},
    [NEST_EGG_TAKEN] = {"taken", FROM(IN_NEST) | FROM(DROPPED), NEST_EGG_CARRIED},
    [NEST_EGG_FELL] = {"dropped", FROM(CARRIED) | FROM(HAULED), NEST_EGG_DROPPED},
    [NEST_EGG_GRABBED] = {"grabbed", FROM(DROPPED), NEST_EGG_HAULED},
    [NEST_EGG_RETURNED] = {"returned", FROM(CARRIED) | FROM(DROPPED) | FROM(HAULED),
                           NEST_EGG_IN_NEST},
    [NEST_EGG_DELIVERED] = {"delivered", FROM(CARRIED), NEST_EGG_GONE},
};

static const char *const egg_state_names[] = {"gone", "in its nest", "carried", "on the ground",
                                              "hauled"};

static void check_transition(struct checker *checker, const struct nest_egg *was,
                             const struct nest_event *event) {
    if (event->change >= sizeof transitions / sizeof *transitions)
        return;
    const struct transition *way = &transitions[event->change];
    const struct nest_egg *egg = &event->egg;
    bool same = egg->id == was->id && egg->pet == was->pet &&
                egg->weight_grams == was->weight_grams && egg->mark == was->mark;

    if (was->state == NEST_EGG_CARRIED && egg->state == NEST_EGG_CARRIED)
        REPORT(checker, VIOLATION_TWO_CARRIERS, "player %u took egg %u while player %u carried it",
               egg->holder, egg->id, was->holder);
    else if (!(way->from & 1U << was->state) || egg->state != way->to)
        REPORT(checker, VIOLATION_EGG_TRANSITION, "egg %u was %s, was %s, and is now %s", egg->id,
               egg_state_names[was->state], way->verb, egg_state_names[egg->state]);
    else if (event->change != NEST_EGG_STOCKED && !same)
        REPORT(checker, VIOLATION_EGG_TRANSITION, "egg %u turned into another as it was %s",
               was->id, way->verb);
    else if (egg->state == NEST_EGG_HAULED && !find_guardian(checker, egg->holder))
        REPORT(checker, VIOLATION_EGG_TRANSITION, "egg %u is hauled by %u, which is no guardian",
               egg->id, egg->holder);
}

static void remember_egg_id(struct checker *checker, uint32_t id) {
    for (uint32_t i = 0; i < checker->egg_id_count && i < EGG_IDS_REMEMBERED; i++)
        if (checker->egg_ids[i] == id) {
            REPORT(checker, VIOLATION_EGG_ID_REUSED, "egg id %u was used before", id);
            return;
        }
    checker->egg_ids[checker->egg_id_count++ % EGG_IDS_REMEMBERED] = id;
}

static void release_egg(struct checker *checker, const struct nest_egg *was,
                        const struct nest_event *event) {
    struct checked_player *carrier = find_player(checker, was->holder);
    if (!carrier)
        return;
    carrier->eggs--;
    carrier->egg_lost_tick = checker->tick;
    if (event->change != NEST_EGG_DELIVERED)
        return;
    if (event->egg.holder != was->holder)
        REPORT(checker, VIOLATION_DELIVERY, "player %u delivered egg %u, which player %u carried",
               event->egg.holder, was->id, was->holder);
    else if (!may_be_safe(checker, carrier))
        REPORT(checker, VIOLATION_DELIVERY, "player %u delivered egg %u outside the safe zone",
               was->holder, was->id);
}

static void on_egg(struct checker *checker, const struct nest_event *event) {
    const struct nest_egg *egg = &event->egg;
    struct nest_egg *was = &checker->eggs[egg->nest];
    if (!event->initial)
        check_transition(checker, was, event);
    if (event->initial ? egg->state != NEST_EGG_GONE : event->change == NEST_EGG_STOCKED)
        remember_egg_id(checker, egg->id);
    if (was->state == NEST_EGG_CARRIED)
        release_egg(checker, was, event);
    *was = *egg;

    if (egg->state != NEST_EGG_CARRIED)
        return;
    struct checked_player *carrier = expect_player(checker, egg->holder);
    if (carrier && ++carrier->eggs > 1)
        REPORT(checker, VIOLATION_TWO_EGGS, "player %u took egg %u with their hands full",
               egg->holder, egg->id);
}

static void end_chase(struct checker *checker, struct checked_guardian *guardian) {
    struct checked_player *thief = find_player(checker, guardian->thief);
    if (thief)
        thief->chasers--;
    guardian->last_thief = guardian->thief;
    guardian->chase_ended_tick = checker->tick;
    guardian->thief = 0;
}

/* G3: a guardian chases only the carrier of its own egg. */
static bool carries_egg_of(const struct checker *checker, uint32_t thief, uint32_t guardian) {
    uint32_t nest = nest_map_find_guardian(checker->given.map, guardian)->nest;
    return checker->eggs[nest].state == NEST_EGG_CARRIED && checker->eggs[nest].holder == thief;
}

static void on_chase(struct checker *checker, const struct nest_event *event) {
    struct checked_guardian *guardian = find_guardian(checker, event->other);
    struct checked_player *thief = expect_player(checker, event->entity);
    if (!guardian)
        REPORT(checker, VIOLATION_CHASE, "entity %u gives chase, but is no guardian", event->other);
    if (!guardian || !thief)
        return;

    bool begins = event->change == NEST_CHASE_BEGAN;
    if (begins && guardian->thief)
        REPORT(checker, VIOLATION_CHASE, "guardian %u began a chase during another", event->other);
    else if (begins && !event->initial && !carries_egg_of(checker, event->entity, event->other))
        REPORT(checker, VIOLATION_CHASE, "guardian %u chases player %u, who does not have its egg",
               event->other, event->entity);
    else if (!begins && guardian->thief != event->entity)
        REPORT(checker, VIOLATION_CHASE, "guardian %u ended a chase of player %u that never began",
               event->other, event->entity);

    if (guardian->thief)
        end_chase(checker, guardian);
    if (begins) {
        guardian->thief = event->entity;
        thief->chasers++;
    }
}

/* A creature needs no chase: any carrier will do. */
static bool was_hunted(struct checker *checker, const struct checked_player *player,
                       uint32_t catcher) {
    const struct checked_guardian *guardian = find_guardian(checker, catcher);
    if (!guardian)
        return nest_map_find_creature(checker->given.map, catcher) != NULL;
    return guardian->thief == player->entity ||
           (guardian->last_thief == player->entity && guardian->chase_ended_tick == checker->tick);
}

/* The loss of the egg and the end of the chase may be told before the catch, or after it. */
static void on_catch(struct checker *checker, const struct nest_event *event) {
    struct checked_player *player = expect_player(checker, event->entity);
    if (!player)
        return;
    player->caught_tick = event->tick;
    explain_teleport(player, event->tick);

    const char *fault = NULL;
    if (player->eggs == 0 && player->egg_lost_tick != checker->tick)
        fault = "with empty hands";
    else if (!was_hunted(checker, player, event->other))
        fault = "without a chase";
    else if (!may_be_outside(checker, player))
        fault = "in the safe zone";
    if (fault)
        REPORT(checker, VIOLATION_CATCH, "entity %u caught player %u %s", event->other,
               event->entity, fault);
}

static void on_result(struct checker *checker, const struct nest_event *event) {
    const struct nest_result *result = &event->result;
    bool is_new = result->id > checker->result_id;
    if (is_new != result->first || event->tick < checker->result_tick)
        report(checker, VIOLATION_ORDER, event->tick,
               "the result of action %u came after that of action %u at tick %u", result->id,
               checker->result_id, checker->result_tick);
    if (is_new)
        checker->result_id = result->id;
    checker->result_tick = event->tick;
}

static void settle_flag(struct checker *checker, struct checked_player *player,
                        enum nest_attribute attribute, bool truth) {
    if ((player->attributes[attribute] != 0) == truth)
        return;
    REPORT(checker, VIOLATION_ATTRIBUTE_WRONG, "%s of player %u should be %s",
           attribute_name((enum attribute)attribute), player->entity, truth ? "true" : "false");
    /* Or it would be reported again after every update. */
    player->attributes[attribute] = truth;
}

static void settle_player(struct checker *checker, struct checked_player *player) {
    if (player->teleport_tick && player->teleport_tick <= checker->tick) {
        report(checker, VIOLATION_TOO_FAST, player->teleport_tick,
               "player %u moved faster than they can", player->entity);
        player->teleport_tick = 0;
    }
    if (!player->has_left) {
        settle_flag(checker, player, NEST_SAE_CARRYING, player->eggs > 0);
        settle_flag(checker, player, NEST_SAE_CHASED, player->chasers > 0);
    } else if (player->eggs > 0 || player->chasers > 0) {
        REPORT(checker, VIOLATION_ROSTER, "player %u left, but still carries an egg or is chased",
               player->entity);
    }
}

static void settle_speeding(struct checker *checker) {
    uint32_t entity = checker->speeding.entity;
    if (checker->speeding.tick == 0 || checker->speeding.tick > checker->tick)
        return;
    report(checker, VIOLATION_TOO_FAST, checker->speeding.tick, "%s %u moved faster than it can",
           nest_map_find_guardian(checker->given.map, entity) ? "guardian" : "creature", entity);
    checker->speeding.tick = 0;
}

void checker_end_update(struct checker *checker) {
    if (!checker->unsettled)
        return;
    checker->unsettled = false;
    settle_speeding(checker);
    for (uint32_t i = checker->player_count; i-- > 0;) {
        settle_player(checker, &checker->players[i]);
        if (checker->players[i].has_left) {
            checker->players[i] = checker->players[--checker->player_count];
            checker->entities[i] = checker->players[i].entity;
        }
    }
}

static void enter_update(struct checker *checker, const struct nest_event *event) {
    if (!event->initial && event->tick != checker->tick) {
        checker_end_update(checker);
        if (event->tick < checker->tick)
            REPORT(checker, VIOLATION_ORDER, "the update of tick %u came next", event->tick);
    }
    /* An attribute in the welcome may bear the tick of its last change. */
    if (!event->initial || event->tick > checker->tick)
        checker->tick = event->tick;
    checker->unsettled = true;
}

void checker_handle_event(struct checker *checker, const struct nest_event *event) {
    static void (*const handlers[NEST_EVENT_SPECIAL + 1])(struct checker *,
                                                          const struct nest_event *) = {
        [NEST_EVENT_PLAYER] = on_player, [NEST_EVENT_ATTRIBUTE] = on_attribute,
        [NEST_EVENT_EGG] = on_egg,       [NEST_EVENT_CHASE] = on_chase,
        [NEST_EVENT_CATCH] = on_catch,
    };
    if (event->kind == NEST_EVENT_RESULT && event->result.outcome != NEST_OUTCOME_LINK_LOST)
        on_result(checker, event);
    if (event->kind == NEST_EVENT_RULES)
        on_rules(checker);
    /* The other kinds are no part of a room's updates. */
    if (event->kind < NEST_EVENT_ATTRIBUTE || event->kind > NEST_EVENT_SPECIAL)
        return;

    enter_update(checker, event);
    if (handlers[event->kind])
        handlers[event->kind](checker, event);
}
