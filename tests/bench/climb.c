/* How long the built-in world takes: a lone runner bot plays a new profile against the real server,
 * on simulated time, until it has the last biome's big egg. Creatures are off, as they are for the
 * escape speeds, so that this measures the map and the economy. `./dev climb` runs it. */
#include <stdio.h>
#include <stdlib.h>

#include "client-sim/sim_player.h"
#include "client/socket_transport.h"
#include "tests/support/test.h"
#include "tests/support/test_server.h"

enum { GAMES = 5, BIOMES = 10, GIVE_UP_MINUTES = 12 * 60, ROUND_TRIP_MS = 60 };

/* A bot that has outgrown a biome before winning it skips it, and that counts as winning it. */
static uint32_t biomes_won(const struct sim_player *sim_player, uint32_t so_far) {
    const struct nest_map *map = nest_client_map(sim_player_client(sim_player));
    uint32_t count;
    const struct nest_egg *eggs = nest_client_eggs(sim_player_client(sim_player), &count);
    for (uint32_t i = 0; map && i < count; i++)
        if (map->nests[i].guardian != 0 && eggs[i].state == NEST_EGG_GONE &&
            map->nests[i].biome >= so_far)
            so_far = map->nests[i].biome + 1;
    return so_far;
}

static void play(uint32_t game, double minutes[BIOMES][GAMES]) {
    static struct sim_counters counters;
    struct test_server fixture;
    test_server_start(&fixture, OVERRIDES(NULL));
    test_server_crash(&fixture);
    fixture.seed = game;
    test_server_boot(&fixture, OVERRIDES("creatures.enabled=false"));

    struct fake_path path = {.round_trip_ms = ROUND_TRIP_MS};
    struct sim_player_options options = {
        .socket = nest_socket_adopt(test_server_add_transport(&fixture, 1, path)),
        .client = {.server = TEST_SERVER, .name = "climber", .plain = true},
        .nav_cache = nav_cache_create(),
        .bot = {.kind = BOT_RUNNER, .seed = game},
        .counters = &counters,
    };
    struct sim_player *sim_player;
    ck_assert_int_eq(sim_player_create(&options, 0, &sim_player), NEST_OK);

    for (uint32_t won = 0; won < BIOMES;) {
        uint64_t now_ms = test_server_tick(&fixture);
        double now_minutes = (double)now_ms / 60000;
        nest_socket_receive(options.socket, now_ms);
        if (!sim_player_step(sim_player, now_ms) || sim_player_is_closed(sim_player) ||
            now_minutes > GIVE_UP_MINUTES)
            ck_abort_msg("stuck in biome %u after %.0f minutes", won + 1, now_minutes);
        nest_socket_flush(options.socket, now_ms);
        for (uint32_t reached = biomes_won(sim_player, won); won < reached; won++)
            minutes[won][game] = now_minutes;
    }
    sim_player_destroy(sim_player);
    nav_cache_destroy(options.nav_cache);
    nest_socket_destroy(options.socket);
    test_server_finish(&fixture);
}

static int ascending(const void *a, const void *b) {
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

TEST(the_first_big_egg_takes_a_few_minutes_and_the_last_some_hours) {
    double minutes[BIOMES][GAMES] = {0};
    for (uint32_t game = 0; game < GAMES; game++)
        play(game, minutes);

    puts("Minutes to each biome's first big egg\nBiome  Median  Fastest  Slowest");
    for (uint32_t biome = 0; biome < BIOMES; biome++) {
        double *games = minutes[biome];
        qsort(games, GAMES, sizeof *games, ascending);
        printf("%5u  %6.1f  %7.1f  %7.1f\n", biome + 1, games[GAMES / 2], games[0],
               games[GAMES - 1]);
    }
    ck_assert_double_lt(minutes[0][GAMES / 2], 5);
    ck_assert_double_gt(minutes[BIOMES - 1][GAMES / 2], 2 * 60);
    ck_assert_double_lt(minutes[BIOMES - 1][GAMES / 2], 6 * 60);
}
