/* What creatures cost the server, which is too little to tell from the noise of real sockets. Two
 * real servers that differ in one thing are played by bots on the simulated network. They take
 * turns tick by tick, so that the machine's moods fall on both, and only server_tick is timed. */
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "client-sim/actor.h"
#include "client-sim/mix.h"
#include "client/socket_transport.h"
#include "server/game/balance.h"
#include "server/net/server.h"
#include "server/store/sqlite_database.h"
#include "tests/support/fake_network.h"

enum { HOST = 0x7f000001, PORT = 1, BOTS_MAX = 1024, SECONDS_MAX = 600, SEED_MAX = 1000 };
enum { TICKS_TO_JOIN = 8, WARM_UP_SECONDS = 20, SLEEPER_FACTOR = 10 };

enum population { NO_CREATURES, USUAL_CREATURES, MANY_SLEEPERS };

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

static void require(bool condition, const char *complaint) {
    if (condition)
        return;
    fprintf(stderr, "creature-cost: %s\n", complaint);
    exit(1);
}

static void print_problem(void *context, enum config_severity severity, const char *message) {
    (void)context;
    require(severity != CONFIG_ERROR, message);
}

/* Copies of the last creature, which is in the last biome. */
static void add_sleepers(struct world *world) {
    uint32_t wanted = world->creature_count * SLEEPER_FACTOR;
    require(wanted > 0 && wanted <= CREATURES_MAX, "the world cannot have ten times its creatures");
    struct creature_spec last = world->creatures[world->creature_count - 1];
    require(last.biome == world->biome_count - 1, "the last biome has no creature to copy");
    world->biomes[last.biome].creature_count += wanted - world->creature_count;
    while (world->creature_count < wanted)
        world->creatures[world->creature_count++] = last;
}

static void open_stage(struct stage *stage, enum population population, uint32_t seed) {
    stage->config = config_load(&(struct config_source){0}, print_problem, NULL);
    stage->config->settings.creatures.enabled = population != NO_CREATURES;
    if (population == MANY_SLEEPERS)
        add_sleepers(stage->config->world);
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
                                                           .seed = seed});
    stage->socket = nest_socket_adopt(
        fake_network_add(stage->network, (struct address){HOST + 1, PORT}, BOTS_MAX));
    stage->atlas = bot_atlas_create();
    stage->tally.violations.log = stderr;
    require(stage->server && stage->socket && stage->atlas, "out of memory");
}

static void close_stage(struct stage *stage) {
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

/* Returns the microseconds that the server took. */
static double play_a_tick(struct stage *stage) {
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

/* A wave for each biome, with a little more than its escape speed, dealt round the rooms. */
static void add_bots(struct stage *stage, uint32_t count, uint32_t biome_count, uint32_t seed) {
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
            play_a_tick(stage);
    }
}

static uint32_t number_from(const char *text, uint32_t most) {
    char *end;
    unsigned long number = strtoul(text, &end, 10);
    return *end == '\0' && number <= most ? (uint32_t)number : 0;
}

int main(int argc, char **argv) {
    bool of_sleepers = argc == 5 && strcmp(argv[1], "sleepers") == 0;
    bool is_known = of_sleepers || (argc == 5 && strcmp(argv[1], "creatures") == 0);
    uint32_t bots = is_known ? number_from(argv[2], BOTS_MAX) : 0;
    uint32_t seconds = is_known ? number_from(argv[3], SECONDS_MAX) : 0;
    uint32_t seed = is_known ? number_from(argv[4], SEED_MAX) : 0;
    if (!bots || !seconds || !seed) {
        fprintf(stderr,
                "usage: creature-cost creatures|sleepers BOTS SECONDS SEED\n"
                "The numbers run from 1 to %d, %d and %d.\n",
                BOTS_MAX, SECONDS_MAX, SEED_MAX);
        return 2;
    }
    require(sodium_init() >= 0, "libsodium did not start");

    /* The sleepers lie in the last biome, so for them the bots keep out of it. */
    static struct stage stages[2];
    for (uint32_t i = 0; i < 2; i++) {
        open_stage(&stages[i], (enum population)(of_sleepers + i), seed);
        add_bots(&stages[i], bots, stages[i].config->world->biome_count - of_sleepers, seed);
    }
    uint32_t rate = stages[0].config->settings.server.tick_rate;
    double spent_us[2] = {0};
    for (uint32_t tick = 0; tick < (WARM_UP_SECONDS + seconds) * rate; tick++) {
        for (uint32_t i = 0; i < 2; i++) {
            double us = play_a_tick(&stages[i]);
            spent_us[i] += tick < WARM_UP_SECONDS * rate ? 0 : us;
        }
    }
    close_stage(&stages[0]);
    close_stage(&stages[1]);
    double player_ticks = (double)bots * seconds * rate;
    printf("{\"without_us\": %.4f, \"with_us\": %.4f}\n", spent_us[0] / player_ticks,
           spent_us[1] / player_ticks);
    return 0;
}
