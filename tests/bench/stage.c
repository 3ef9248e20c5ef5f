#include "tests/bench/stage.h"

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

struct config *stage_config(void) {
    return config_load(&(struct config_source){0}, print_problem, NULL);
}

void stage_open(struct stage *stage, struct config *config, struct record_sink *recordings,
                uint32_t seed) {
    require(sodium_init() >= 0, "libsodium did not start");
    stage->config = config;
    stage->network = fake_network_create(seed);
    noise_key_pair_generate(&stage->key);
    uint8_t stored_key[SERVER_KEY_BYTES] = {0};
    char problem[STORE_PROBLEM_SIZE];
    stage->database = sqlite_database_open(":memory:", stored_key, problem);
    require(stage->database, problem);
    stage->store = store_create_inline(stage->database);
    require(stage->store, "out of memory");
    stage->transport = fake_network_add(stage->network, (struct address){HOST, PORT}, BOTS_MAX);
    stage->server = server_create(&(struct server_options){.config = stage->config,
                                                           .transport = stage->transport,
                                                           .store = stage->store,
                                                           .key = &stage->key,
                                                           .recordings = recordings,
                                                           .seed = seed});
    stage->socket = nest_socket_adopt(
        fake_network_add(stage->network, (struct address){HOST + 1, PORT}, BOTS_MAX));
    stage->atlas = bot_atlas_create();
    stage->tally.violations.log = stderr;
    require(stage->server && stage->socket && stage->atlas, "out of memory");
}

void stage_close(struct stage *stage) {
    for (uint32_t i = 0; i < stage->actor_count; i++)
        actor_destroy(stage->actors[i]);
    bot_atlas_destroy(stage->atlas);
    nest_socket_destroy(stage->socket);
    store_destroy(stage->store);
    server_destroy(stage->server);
    stage->transport->ops->destroy(stage->transport);
    stage->database->close(stage->database);
    fake_network_destroy(stage->network);
    config_free(stage->config);
    require(stage->tally.counts[COUNT_JOINED] == stage->actor_count &&
                stage->tally.counts[COUNT_DISCONNECTS] == 0 && stage->tally.violations.count == 0,
            "the bots did not play cleanly");
}

static double cpu_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static uint64_t stage_ms(const struct stage *stage) {
    return (uint64_t)stage->tick * 1000 / stage->config->settings.server.tick_rate;
}

double stage_play_a_tick(struct stage *stage) {
    stage->tick++;
    double began_us = cpu_us();
    server_tick(stage->server, stage_ms(stage));
    double spent_us = cpu_us() - began_us;

    nest_socket_receive(stage->socket, stage_ms(stage));
    for (uint32_t i = 0; i < stage->actor_count; i++)
        require(actor_step(stage->actors[i], stage_ms(stage)), "out of memory");
    nest_socket_flush(stage->socket, stage_ms(stage));
    return spent_us;
}

static void add_bot(struct stage *stage, uint32_t room_number, struct bot_options bot) {
    char room[32];
    snprintf(room, sizeof room, "room-%u", room_number);
    struct actor_options options = {
        .socket = stage->socket,
        .client = {.server = {HOST, PORT}, .room = room, .plain = true},
        .atlas = stage->atlas,
        .bot = bot,
        .tally = &stage->tally,
    };
    require(actor_create(&options, stage_ms(stage), &stage->actors[stage->actor_count++]) ==
                NEST_OK,
            "a bot could not connect");
}

void stage_add_bots(struct stage *stage, uint32_t count, uint32_t biome_count, uint32_t seed) {
    struct settings *settings = &stage->config->settings;
    struct escape escapes[BIOMES_MAX];
    require(balance_find_escapes(stage->config->world, settings, escapes), "out of memory");
    uint32_t rooms = (count + settings->server.room_size - 1) / settings->server.room_size;
    struct mix mix = mix_default();

    for (uint32_t biome = 0; biome < biome_count; biome++) {
        settings->player.starting_speed = escapes[biome].speed + escapes[biome].speed / 5;
        require(server_reconfigure(stage->server, settings, NULL, escapes), "out of memory");
        for (uint32_t i = stage->actor_count; i < count * (biome + 1) / biome_count; i++)
            add_bot(stage, i % rooms,
                    (struct bot_options){
                        .kind = mix_deal(&mix), .seed = seed * BOTS_MAX + i, .biome = biome + 1});
        for (int i = 0; i < TICKS_TO_JOIN; i++)
            stage_play_a_tick(stage);
    }
}

uint32_t number_from(const char *text, uint32_t most) {
    char *end;
    unsigned long number = strtoul(text, &end, 10);
    return *end == '\0' && number <= most ? (uint32_t)number : 0;
}

void stages_compare(struct stage stages[2], uint32_t seconds, double player_tick_us[2]) {
    uint32_t ticks = seconds * stages[0].config->settings.server.tick_rate;
    player_tick_us[0] = player_tick_us[1] = 0;
    /* Whichever goes second finds the processor warmed by the first, so they swap places. */
    for (uint32_t turn = 0; turn < 2 * ticks; turn++) {
        uint32_t i = (turn + turn / 2) % 2;
        player_tick_us[i] += stage_play_a_tick(&stages[i]) / ticks / stages[i].actor_count;
    }
}
