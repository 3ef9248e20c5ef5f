#include "client-sim/checker_state.h"

#include "client/prefetch.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>

#define REPORT(checker, kind, ...) checker_report(checker, kind, (checker)->tick, __VA_ARGS__)

/* Snapshots can overtake new rules, so whatever still waits to be explained is forgiven. */
static void notice_rules(struct checker *checker) {
    checker->max_push_speed = fmax(checker->max_push_speed, checker->given.rules->max_push_speed);
    checker->bat_hits_players |= checker->given.rules->bat_hits_players;
    checker->hurried.tick = 0;
    for (uint32_t i = 0; i < checker->player_count; i++)
        checker->players[i].leap_tick = 0;
}

struct checker *checker_create(const struct checker_options *options) {
    struct checker *checker = calloc(1, sizeof *checker);
    if (!checker)
        return NULL;
    checker->given = *options;
    notice_rules(checker);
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

void checker_report(struct checker *checker, enum violation kind, uint32_t tick, const char *format,
                    ...) {
    char text[VIOLATION_TEXT_SIZE];
    int used = snprintf(text, sizeof text, "room %.80s, tick %u: ", checker->given.room, tick);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + used, sizeof text - (size_t)used, format, arguments);
    va_end(arguments);
    violations_add(checker->given.violations, kind, text);
}

struct checked_player *checker_find_player(struct checker *checker, uint32_t entity) {
    for (uint32_t i = 0; i < checker->player_count; i++)
        if (checker->entities[i] == entity)
            return &checker->players[i];
    return NULL;
}

struct checked_guardian *checker_find_guardian(struct checker *checker, uint32_t entity) {
    const struct nest_guardian *guardian = nest_map_find_guardian(checker->given.map, entity);
    return guardian ? &checker->guardians[guardian - checker->given.map->guardians] : NULL;
}

static struct checked_player *expect_player(struct checker *checker, uint32_t entity) {
    struct checked_player *player = checker_find_player(checker, entity);
    if (!player)
        REPORT(checker, VIOLATION_ROSTER, "entity %u acts as a player, but has not joined", entity);
    return player;
}

static void explain_leap(struct checked_player *player, uint32_t tick) {
    if (tick <= player->leap_tick)
        player->leap_tick = 0;
}

static void add_player(struct checker *checker, uint32_t entity) {
    checker->entities[checker->player_count] = entity;
    checker->players[checker->player_count++] = (struct checked_player){.entity = entity};
}

static void remove_player(struct checker *checker, uint32_t index) {
    checker->players[index] = checker->players[--checker->player_count];
    checker->entities[index] = checker->players[index].entity;
}

static void notice_player(struct checker *checker, const struct nest_event *event) {
    if (event->change == NEST_PLAYER_JOINED) {
        if (checker_find_player(checker, event->entity))
            REPORT(checker, VIOLATION_ROSTER, "player %u joined twice", event->entity);
        else if (checker->player_count == CHECKED_PLAYERS_MAX)
            REPORT(checker, VIOLATION_ROSTER, "more players joined than any room holds");
        else
            add_player(checker, event->entity);
        return;
    }

    struct checked_player *player = expect_player(checker, event->entity);
    if (player && event->change == NEST_PLAYER_LEFT)
        player->has_left = true;
    if (player && event->change == NEST_PLAYER_RESPAWNED) {
        player->respawned_tick = event->tick;
        explain_leap(player, event->tick);
    }
}

static void notice_attribute(struct checker *checker, const struct nest_event *event) {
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
    else if (egg->state == NEST_EGG_HAULED && !checker_find_guardian(checker, egg->holder))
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
    struct checked_player *carrier = checker_find_player(checker, was->holder);
    if (!carrier)
        return;
    carrier->eggs--;
    carrier->egg_lost_tick = checker->tick;
    if (event->change != NEST_EGG_DELIVERED)
        return;
    if (event->egg.holder != was->holder)
        REPORT(checker, VIOLATION_DELIVERY, "player %u delivered egg %u, which player %u carried",
               event->egg.holder, was->id, was->holder);
    else if (!checker_may_be_safe(checker, carrier))
        REPORT(checker, VIOLATION_DELIVERY, "player %u delivered egg %u outside the safe zone",
               was->holder, was->id);
}

static void notice_egg(struct checker *checker, const struct nest_event *event) {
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
    struct checked_player *thief = checker_find_player(checker, guardian->thief);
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

static void notice_chase(struct checker *checker, const struct nest_event *event) {
    struct checked_guardian *guardian = checker_find_guardian(checker, event->other);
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
    const struct checked_guardian *guardian = checker_find_guardian(checker, catcher);
    if (!guardian)
        return nest_map_find_creature(checker->given.map, catcher) != NULL;
    return guardian->thief == player->entity ||
           (guardian->last_thief == player->entity && guardian->chase_ended_tick == checker->tick);
}

/* The loss of the egg and the end of the chase may be told before the catch, or after it. */
static void notice_catch(struct checker *checker, const struct nest_event *event) {
    struct checked_player *player = expect_player(checker, event->entity);
    if (!player)
        return;
    player->caught_tick = event->tick;
    explain_leap(player, event->tick);

    const char *fault = NULL;
    if (player->eggs == 0 && player->egg_lost_tick != checker->tick)
        fault = "with empty hands";
    else if (!was_hunted(checker, player, event->other))
        fault = "without a chase";
    else if (!checker_may_be_outside(checker, player))
        fault = "in the safe zone";
    if (fault)
        REPORT(checker, VIOLATION_CATCH, "entity %u caught player %u %s", event->other,
               event->entity, fault);
}

static void notice_result(struct checker *checker, const struct nest_event *event) {
    const struct nest_result *result = &event->result;
    bool is_new = result->id > checker->result_id;
    if (is_new != result->first || event->tick < checker->result_tick)
        checker_report(checker, VIOLATION_ORDER, event->tick,
                       "the result of action %u came after that of action %u at tick %u",
                       result->id, checker->result_id, checker->result_tick);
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
    if (player->leap_tick && player->leap_tick <= checker->tick) {
        checker_report(checker, VIOLATION_TOO_FAST, player->leap_tick,
                       "player %u moved faster than they can", player->entity);
        player->leap_tick = 0;
    }
    if (!player->has_left) {
        settle_flag(checker, player, NEST_SAE_CARRYING, player->eggs > 0);
        settle_flag(checker, player, NEST_SAE_CHASED, player->chasers > 0);
    } else if (player->eggs > 0 || player->chasers > 0) {
        REPORT(checker, VIOLATION_ROSTER, "player %u left, but still carries an egg or is chased",
               player->entity);
    }
}

static void settle_hurry(struct checker *checker) {
    uint32_t entity = checker->hurried.entity;
    if (checker->hurried.tick == 0 || checker->hurried.tick > checker->tick)
        return;
    checker_report(
        checker, VIOLATION_TOO_FAST, checker->hurried.tick, "%s %u moved faster than it can",
        nest_map_find_guardian(checker->given.map, entity) ? "guardian" : "creature", entity);
    checker->hurried.tick = 0;
}

void checker_settle(struct checker *checker) {
    if (!checker->unsettled)
        return;
    checker->unsettled = false;
    settle_hurry(checker);
    for (uint32_t i = checker->player_count; i-- > 0;) {
        settle_player(checker, &checker->players[i]);
        if (checker->players[i].has_left)
            remove_player(checker, i);
    }
}

static void enter_update(struct checker *checker, const struct nest_event *event) {
    if (!event->initial && event->tick != checker->tick) {
        checker_settle(checker);
        if (event->tick < checker->tick)
            REPORT(checker, VIOLATION_ORDER, "the update of tick %u came next", event->tick);
    }
    /* An attribute in the welcome may bear the tick of its last change. */
    if (!event->initial || event->tick > checker->tick)
        checker->tick = event->tick;
    checker->unsettled = true;
}

void checker_notice(struct checker *checker, const struct nest_event *event) {
    if (event->kind == NEST_EVENT_RESULT && event->result.outcome != NEST_OUTCOME_LINK_LOST)
        notice_result(checker, event);
    if (event->kind == NEST_EVENT_RULES)
        notice_rules(checker);
    /* The other kinds are no part of a room's updates. */
    if (event->kind < NEST_EVENT_ATTRIBUTE || event->kind > NEST_EVENT_SPECIAL)
        return;

    enter_update(checker, event);
    switch (event->kind) {
    case NEST_EVENT_PLAYER:
        notice_player(checker, event);
        break;
    case NEST_EVENT_ATTRIBUTE:
        notice_attribute(checker, event);
        break;
    case NEST_EVENT_EGG:
        notice_egg(checker, event);
        break;
    case NEST_EVENT_CHASE:
        notice_chase(checker, event);
        break;
    case NEST_EVENT_CATCH:
        notice_catch(checker, event);
        break;
    default:
        break;
    }
}
