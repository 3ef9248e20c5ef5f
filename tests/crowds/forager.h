/* Scripted players on a real server, on simulated time, with a round trip of 60 ms. They know only
 * what the client library tells them. Each walks to the nearest egg that it wants, takes it from
 * where the prompt appears, carries it home and sells it. Any failure ends the process. */
#ifndef TESTS_CROWDS_FORAGER_H
#define TESTS_CROWDS_FORAGER_H

#include "client/nestclient.h"
#include "server/nav/steer.h"
#include "tests/support/test_server.h"

enum { FORAGERS_MAX = 32 };

struct forager;

/* 0 for an egg that it leaves alone. Of the eggs that score highest it goes for the nearest. */
typedef int egg_score_fn(const struct forager *forager, const struct nest_egg *egg);

struct forager {
    egg_score_fn *score; /* NULL: it stands idle */
    const void *wishes;  /* for `score` */
    bool is_human;       /* it looks up, and presses the key, only every 0.2 to 0.5 s */

    struct nest_client *client;
    enum { FORAGER_LOOKING, FORAGER_HOLDING, FORAGER_CARRYING } phase;
    uint32_t target, ticks_to_look;
    uint32_t trip_ticks;        /* since a hold last ended, or there was nothing to go for */
    uint32_t denied[NESTS_MAX]; /* in each nest, an egg that it may not have */
    struct vec2 goal;
    struct route route;

    uint32_t eggs, top_score_eggs, races_lost;
    uint32_t joined_tick, first_egg_tick;
};

/* A score for the eggs that are counted in `top_score_eggs`. */
enum { TOP_SCORE = 2 };

struct game {
    struct test_server fixture;
    struct nest_socket *socket;
    struct terrain terrain;
    struct ways ways;
    struct rng rng;
    uint32_t forager_count;
    struct forager foragers[FORAGERS_MAX];
};

struct game *game_open(const char *const *settings, uint32_t seed);
void game_close(struct game *game);
void game_play(struct game *game, uint32_t ticks);

/* A new guest. `room` is NULL for a public one. */
struct forager *game_add_forager(struct game *game, const char *room, egg_score_fn *score);

/* Leaves and joins again as the same player, and plays until that is done. */
void forager_move(struct game *game, struct forager *forager, const char *room);

/* The egg that it would go for now, or NULL. */
const struct nest_egg *forager_choose(const struct forager *forager);

#endif
