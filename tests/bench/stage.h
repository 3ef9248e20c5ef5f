/* A real server, played by real bots on the simulated network. Any failure ends the program. */
#ifndef TESTS_BENCH_STAGE_H
#define TESTS_BENCH_STAGE_H

#include "client-sim/actor.h"
#include "server/core/server.h"
#include "tests/support/fake_network.h"

enum { BOTS_MAX = 1024, SECONDS_MAX = 600, SEED_MAX = 1000 };

/* Starts as all zeros. */
struct stage {
    struct config *config;
    struct fake_network *network;
    struct database *database;
    struct store *store;
    struct noise_key_pair key;
    struct transport *transport;
    struct server *server;

    struct nest_socket *socket;
    struct bot_atlas *atlas;
    struct actor *actors[BOTS_MAX];
    struct tally tally;
    uint32_t actor_count, tick;
};

void require(bool condition, const char *complaint);

/* 0 unless it is a whole number up to `most`. */
uint32_t number_from(const char *text, uint32_t most);

/* The built-in configuration, for the caller to change and then give to a stage. */
struct config *stage_config(void);

/* Takes the configuration over. `recordings` may be NULL. */
void stage_open(struct stage *stage, struct config *config, struct record_sink *recordings,
                uint32_t seed);
void stage_close(struct stage *stage);

/* A wave for each biome, with a little more than its escape speed, dealt round the rooms. */
void stage_add_bots(struct stage *stage, uint32_t count, uint32_t biome_count, uint32_t seed);

/* Returns the microseconds that the server took. */
double stage_play_a_tick(struct stage *stage);

/* Two stages take turns tick by tick, so that the machine's moods fall on both. Gives what each
 * server took for a player's tick. */
void stages_compare(struct stage stages[2], uint32_t seconds, double player_tick_us[2]);

#endif
