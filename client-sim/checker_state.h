/* The checker's account of a room, shared by checker.c (events) and checker_bodies.c (movement). */
#ifndef CLIENT_SIM_CHECKER_STATE_H
#define CLIENT_SIM_CHECKER_STATE_H

#include "client-sim/checker.h"
#include "proto/terms.h"

/* Whoever leaves is kept to the end of the update, by when their seat may have been filled. */
enum { CHECKED_PLAYERS_MAX = 2 * ROOM_SIZE_MAX };
enum { EGG_IDS_REMEMBERED = 512, CHECKED_ATTRIBUTES = NEST_SAE_KNOCKED_UNTIL + 1 };

struct sighting {
    uint32_t tick; /* 0: not seen yet */
    struct nest_point position;
    double walk_speed; /* above 0 if it is known to be doing no more than walk */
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
    uint32_t leap_tick;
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
    bool bat_hits_players;
    /* A guardian or creature that went too fast. It waits, as new rules may be on their way. */
    struct {
        uint32_t entity, tick;
    } hurried;

    struct nest_egg *eggs;              /* one for each of the map's nests */
    struct checked_guardian *guardians; /* and for each of its guardians */
    struct sighting *creatures;         /* and creatures */
    uint32_t player_count, egg_id_count;
    uint32_t entities[CHECKED_PLAYERS_MAX]; /* those of `players`, side by side for searching */
    struct checked_player players[CHECKED_PLAYERS_MAX];
    uint32_t egg_ids[EGG_IDS_REMEMBERED];
};

struct checked_player *checker_find_player(struct checker *checker, uint32_t entity);
struct checked_guardian *checker_find_guardian(struct checker *checker, uint32_t entity);

__attribute__((format(printf, 4, 5))) void checker_report(struct checker *checker,
                                                          enum violation kind, uint32_t tick,
                                                          const char *format, ...);

/* False if where the player was last seen rules out their now being on that side of the line. */
bool checker_may_be_safe(const struct checker *checker, const struct checked_player *player);
bool checker_may_be_outside(const struct checker *checker, const struct checked_player *player);

#endif
