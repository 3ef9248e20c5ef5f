#include "tests/support/bot_game.h"

#include <errno.h>
#include <sodium.h>
#include <stdlib.h>
#include <time.h>

#include "client-sim/mix.h"
#include "client/socket_transport.h"
#include "server/store/sqlite/database.h"

enum { HOST = 0x7f000001, PORT = 1, TICKS_TO_JOIN = 8 };

void require(bool condition, const char *complaint) {
    if (condition)
        return;
    fprintf(stderr, "%s: %s\n", program_invocation_short_name, complaint);
    exit(1);
}

static void print_problem(void *context, enum config_severity severity, const char *message) {
    (void)context;
    require(severity != CONFIG_ERROR, message);
}

struct config *bot_game_config(void) {
    return config_load(&(struct config_source){0}, print_problem, NULL);
}

void bot_game_open(struct bot_game *game, struct config *config, struct record_sink *recordings,
                   uint32_t seed) {
    require(sodium_init() >= 0, "libsodium did not start");
    game->config = config;
    game->network = fake_network_create(seed);
    noise_key_pair_generate(&game->key);
    uint8_t stored_key[SERVER_KEY_BYTES] = {0};
    char problem[STORE_PROBLEM_SIZE];
    game->database = sqlite_database_open(":memory:", stored_key, problem);
    require(game->database, problem);
    game->store = store_create_inline(game->database);
    require(game->store, "out of memory");
    game->transport = fake_network_add(game->network, (struct address){HOST, PORT}, BOTS_MAX);
    game->server = server_create(&(struct server_options){.config = game->config,
                                                          .transport = game->transport,
                                                          .store = game->store,
                                                          .key = &game->key,
                                                          .recordings = recordings,
                                                          .seed = seed});
    game->socket = nest_socket_adopt(
        fake_network_add(game->network, (struct address){HOST + 1, PORT}, BOTS_MAX));
    game->atlas = bot_atlas_create();
    game->tally.violations.log = stderr;
    require(game->server && game->socket && game->atlas, "out of memory");
}

void bot_game_close(struct bot_game *game) {
    for (uint32_t i = 0; i < game->actor_count; i++)
        actor_destroy(game->actors[i]);
    bot_atlas_destroy(game->atlas);
    nest_socket_destroy(game->socket);
    store_destroy(game->store);
    server_destroy(game->server);
    game->transport->ops->destroy(game->transport);
    game->database->close(game->database);
    fake_network_destroy(game->network);
    config_free(game->config);
    require(game->tally.counts[COUNT_JOINED] == game->actor_count &&
                game->tally.counts[COUNT_DISCONNECTS] == 0 && game->tally.violations.count == 0,
            "the bots did not play cleanly");
}

static double cpu_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static uint64_t game_ms(const struct bot_game *game) {
    return (uint64_t)game->tick * 1000 / game->config->settings.server.tick_rate;
}

double bot_game_tick(struct bot_game *game) {
    game->tick++;
    double began_us = cpu_us();
    server_tick(game->server, game_ms(game));
    double spent_us = cpu_us() - began_us;

    nest_socket_receive(game->socket, game_ms(game));
    for (uint32_t i = 0; i < game->actor_count; i++)
        require(actor_step(game->actors[i], game_ms(game)), "out of memory");
    nest_socket_flush(game->socket, game_ms(game));
    return spent_us;
}

static void add_bot(struct bot_game *game, uint32_t room_number, struct bot_options bot) {
    char room[32];
    snprintf(room, sizeof room, "room-%u", room_number);
    struct actor_options options = {
        .socket = game->socket,
        .client = {.server = {HOST, PORT}, .room = room, .plain = true},
        .atlas = game->atlas,
        .bot = bot,
        .tally = &game->tally,
    };
    require(actor_create(&options, game_ms(game), &game->actors[game->actor_count++]) == NEST_OK,
            "a bot could not connect");
}

void bot_game_add_bots(struct bot_game *game, uint32_t count, uint32_t biome_count, uint32_t seed) {
    struct settings *settings = &game->config->settings;
    struct escape escapes[BIOMES_MAX];
    require(balance_find_escapes(game->config->world, settings, escapes), "out of memory");
    uint32_t rooms = (count + settings->server.room_size - 1) / settings->server.room_size;
    struct mix mix = mix_default();

    for (uint32_t biome = 0; biome < biome_count; biome++) {
        settings->player.starting_speed = escapes[biome].speed + escapes[biome].speed / 5;
        require(server_reconfigure(game->server, settings, NULL, escapes), "out of memory");
        for (uint32_t i = game->actor_count; i < count * (biome + 1) / biome_count; i++)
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
    uint32_t ticks = seconds * games[0].config->settings.server.tick_rate;
    player_tick_us[0] = player_tick_us[1] = 0;
    /* Whichever goes second finds the processor warmed by the first, so they swap places. */
    for (uint32_t turn = 0; turn < 2 * ticks; turn++) {
        uint32_t i = (turn + turn / 2) % 2;
        player_tick_us[i] += bot_game_tick(&games[i]) / ticks / games[i].actor_count;
    }
}
