/* A real server, played by real bots on the simulated network. Any failure ends the program. */
#ifndef TESTS_SUPPORT_BOT_GAME_H
#define TESTS_SUPPORT_BOT_GAME_H

#include "client-sim/sim_player.h"
#include "tests/support/require.h"
#include "tests/support/test_server.h"

enum { BOTS_MAX = 1024, SECONDS_MAX = 600, SEED_MAX = 1000 };

/* Starts as all zeros. */
struct bot_game {
    struct test_server fixture;

    struct nest_socket *socket;
    struct nav_cache *nav_cache;
    struct sim_player *sim_players[BOTS_MAX];
    struct sim_counters counters;
    uint32_t sim_player_count;
};

/* 0 unless it is a whole number up to `most`. */
uint32_t number_from(const char *text, uint32_t most);

/* Takes the configuration over. `recordings` may be NULL. */
void bot_game_open(struct bot_game *game, struct config *config, struct record_sink *recordings,
                   uint32_t seed);
void bot_game_close(struct bot_game *game);

/* A wave for each biome, with a little more than its escape speed, dealt round the rooms. */
void bot_game_add_bots(struct bot_game *game, uint32_t count, uint32_t biome_count, uint32_t seed);

/* Returns the microseconds that the server took. */
double bot_game_tick(struct bot_game *game);

/* Two games take turns tick by tick, so that the machine's other load falls on both. Gives what
 * each server took for a player's tick. */
void bot_games_compare(struct bot_game games[2], uint32_t seconds, double player_tick_us[2]);

#endif
