#include "tests/support/bot_game.h"

#include "client-sim/bot.h"
#include "client/socket_transport.h"
#include "server/util/monotonic.h"

enum { TICKS_TO_JOIN = 8 };

void bot_game_open(struct bot_game *game, struct config *config, struct record_sink *recordings,
                   uint32_t seed) {
    struct test_server *fixture = &game->fixture;
    test_server_init(fixture, seed);
    test_server_configure(fixture, config);
    fixture->link_count = BOTS_MAX;
    fixture->recordings = recordings;
    fixture->seed = seed;
    fixture->start_unix_ms = 0;
    fixture->tick = 1;
    test_server_launch(fixture, NULL);
    game->socket =
        nest_socket_adopt(test_server_add_transport(fixture, BOTS_MAX, (struct fake_path){0}));
    game->nav_cache = nav_cache_create();
    game->counters.violations.log = stderr;
    require(game->socket && game->nav_cache, "out of memory");
}

void bot_game_close(struct bot_game *game) {
    for (uint32_t i = 0; i < game->sim_player_count; i++)
        sim_player_destroy(game->sim_players[i]);
    nav_cache_destroy(game->nav_cache);
    nest_socket_destroy(game->socket);
    test_server_finish(&game->fixture);
    require(game->counters.counts[COUNT_JOINED] == game->sim_player_count &&
                game->counters.counts[COUNT_DISCONNECTS] == 0 &&
                game->counters.violations.count == 0,
            "the bots did not play cleanly");
}

double bot_game_tick(struct bot_game *game) {
    uint64_t began_ns = thread_cpu_ns();
    uint64_t now_ms = test_server_tick(&game->fixture);
    double spent_us = (double)(thread_cpu_ns() - began_ns) / 1e3;

    nest_socket_receive(game->socket, now_ms);
    for (uint32_t i = 0; i < game->sim_player_count; i++)
        require(sim_player_step(game->sim_players[i], now_ms), "out of memory");
    nest_socket_flush(game->socket, now_ms);
    return spent_us;
}

static void add_bot(struct bot_game *game, uint32_t room_number, struct bot_options bot) {
    char room[32];
    snprintf(room, sizeof room, "room-%u", room_number);
    struct sim_player_options options = {
        .socket = game->socket,
        .client = {.server = TEST_SERVER, .room = room, .plain = true},
        .nav_cache = game->nav_cache,
        .bot = bot,
        .counters = &game->counters,
    };
    require(sim_player_create(&options, game->fixture.now_ms,
                              &game->sim_players[game->sim_player_count++]) == NEST_OK,
            "a bot could not connect");
}

void bot_game_add_bots(struct bot_game *game, uint32_t count, uint32_t biome_count, uint32_t seed) {
    struct settings *settings = &game->fixture.config->settings;
    struct escape escapes[BIOMES_MAX];
    require(balance_find_escapes(game->fixture.config->world, settings, escapes), "out of memory");
    uint32_t rooms = (count + settings->server.room_size - 1) / settings->server.room_size;
    struct mix mix = mix_default();

    for (uint32_t biome = 0; biome < biome_count; biome++) {
        settings->player.starting_speed = escapes[biome].speed + escapes[biome].speed / 5;
        require(server_reconfigure(game->fixture.server, settings, NULL, escapes), "out of memory");
        for (uint32_t i = game->sim_player_count; i < count * (biome + 1) / biome_count; i++)
            add_bot(game, i % rooms,
                    (struct bot_options){
                        .kind = mix_deal(&mix), .seed = seed * BOTS_MAX + i, .biome = biome + 1});
        for (int i = 0; i < TICKS_TO_JOIN; i++)
            bot_game_tick(game);
    }
}

uint32_t number_from(const char *text, uint32_t most) {
    char *end;
    unsigned long number = strtoul(text, &end, 10);
    return *end == '\0' && number <= most ? (uint32_t)number : 0;
}

void bot_games_compare(struct bot_game games[2], uint32_t seconds, double player_tick_us[2]) {
    uint32_t ticks = seconds * TEST_TICK_RATE;
    player_tick_us[0] = player_tick_us[1] = 0;
    /* Whichever goes second finds the processor warmed by the first, so they swap places. */
    for (uint32_t turn = 0; turn < 2 * ticks; turn++) {
        uint32_t i = (turn + turn / 2) % 2;
        player_tick_us[i] += bot_game_tick(&games[i]) / ticks / games[i].sim_player_count;
    }
}
