/* A checker's memory of one room, which goes on through a restart. The checkers read the room's
 * plain data and call nothing of the rules, so that one mistake cannot hide another. */
#ifndef TESTS_SIMULATION_CHECKS_ROOM_MODEL_H
#define TESTS_SIMULATION_CHECKS_ROOM_MODEL_H

#include "server/game/room.h"
#include "tests/simulation/checks/bases.h"
#include "tests/simulation/checks/digest.h"
#include "tests/simulation/random_config.h"

enum { DIGEST_TICKS = 1024, PLACES_TICKS = 128 };
enum { BODIES_MAX = SIMULATION_PLAYERS_MAX + RANDOM_GUARDIANS_MAX };

struct player_model {
    uint32_t id, respawn_tick, trap_proof_until, ticks_behind;
    uint64_t owner; /* the id of their profile */
    struct body body;
    double carry_penalty;
    int64_t speed; /* trained */
    struct speed_changes speed_changes;
};

struct guardian_model {
    struct body body;
    struct speed_changes speed_changes;
    enum guardian_state state;
    uint32_t target_nest, chase_began_tick;
    uint32_t ticks_behind; /* with the thief whom it is after */
    uint32_t hasty_ticks;  /* in a row, at a chaser's pace with nothing to chase or fetch */
    uint32_t idle_ticks;   /* for which it has been awake and free, and has not moved */
    double errand_studs;   /* that it has had time to walk since its goal last changed */
};

struct room_model {
    struct room_model *next;
    uint64_t instance;
    uint64_t seen_ms;
    bool is_open, was_open, is_saved;
    char name[ROOM_NAME_SIZE];

    /* As of the last step. */
    uint32_t tick, newest_egg;
    uint32_t mod_throw_tick; /* the last on which a mod threw anybody */
    struct egg eggs[RANDOM_NESTS_MAX];
    struct player_model players[SIMULATION_PLAYERS_MAX];
    struct guardian_model guardians[RANDOM_GUARDIANS_MAX];
    double throw_studs;  /* the furthest throw that its settings have ever allowed, or a mod made */
    double errand_studs; /* longer than any shortest way on its map */

    /* Rings, by tick. Seats come first among the bodies, and then guardians. */
    uint32_t first_tick, tick_rate, seat_count, body_count;
    struct digest digest[DIGEST_TICKS];
    struct vec2 places[PLACES_TICKS][BODIES_MAX];
    struct base_history bases;
};

/* After each of the server's ticks, and after profile_models_check. */
void room_models_check(struct simulation *simulation);

/* NULL once the room has been gone for longer than any client could fail to notice. */
struct room_model *room_model_find(const struct simulation *simulation, uint64_t instance);

void room_models_destroy(struct simulation *simulation);

/* ---- For room_model.c. Each compares the room with the model, before that is updated. */

struct match_info;

#define ROOM_REQUIRE(simulation, model, condition, format, ...)                                    \
    REQUIRE(simulation, condition, "%s, after tick %u: " format, (model)->name, (model)->tick,     \
            __VA_ARGS__)

void check_eggs(struct simulation *simulation, struct room_model *model,
                const struct match_info *match);
void check_bodies(struct simulation *simulation, struct room_model *model,
                  const struct match_info *match);
uint32_t guardian_ticks_behind(const struct room *room, const struct guardian *guardian);
bool is_in_wall(const struct world *world, struct vec2 point);

#endif
