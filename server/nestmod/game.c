#include "server/nestmod/game.h"

#include <sodium.h>
#include <stdlib.h>

#include "client-sim/fake_network.h"
#include "client/socket_transport.h"
#include "server/mods/mods.h"
#include "server/restart/validate.h"
#include "server/store/sqlite/database.h"

enum { LINK_COUNT = 256 };

/* 2030-01-01 12:00:00 UTC. */
#define START_UNIX_MS INT64_C(1893499200000)

static void require(bool condition, const char *problem) {
    if (condition)
        return;
    (void)fprintf(stderr, "nestmod: %s\n", problem);
    exit(EXIT_FAILURE);
}

/* Ids and keys come out the same in every run, as nothing here is a secret. */
static struct rng chance;

static uint32_t random_number(void) {
    return (uint32_t)rng_next(&chance);
}

static void random_bytes(void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)bytes)[i] = (uint8_t)random_number();
}

void game_prepare(struct game *game) {
    static randombytes_implementation source = {.random = random_number, .buf = random_bytes};
    randombytes_set_implementation(&source);
    require(sodium_init() >= 0, "cannot start libsodium");

    const struct world *world = game->config->world;
    game->ways =
        (struct ways){&world->terrain, nav_create_for_player(&world->terrain, STEER_MARGIN_STUDS)};
    require(game->ways.nav, "out of memory");
}

void game_finish(struct game *game) {
    nav_destroy(game->ways.nav);
}

/* ---- Starting and stopping */

static bool load_mods(const struct game *game, struct mods **mods) {
    if (!mods_load(game->mods_directory, mods, game->report, NULL))
        return false;
    if (!*mods)
        (void)fprintf(stderr, "nestmod: %s has no mod to test\n", game->mods_directory);
    return *mods != NULL;
}

/* They are slow to find, and only ever shown to players. */
static const struct escape no_escapes[BIOMES_MAX];

static bool start_server(struct game *game, const uint8_t *save, size_t save_size) {
    struct mods *mods;
    if (!load_mods(game, &mods))
        return false;
    struct save_check check = {
        .bytes = save,
        .size = save_size,
        .config = game->config,
        .key = &game->key,
        .database = game->database,
        .now_unix_ms = game->unix_offset_ms + (int64_t)game->now_ms,
    };
    struct saved_state *saved = save ? save_validate(&check) : NULL;

    struct address address = {ip_from_v4(GAME_ADDRESS.host), GAME_ADDRESS.port};
    game->transport = fake_network_add(game->network, address, LINK_COUNT);
    game->store = store_create_inline(game->database);
    require(game->store, "out of memory");
    game->server = server_create(&(struct server_options){
        .config = game->config,
        .transport = game->transport,
        .store = game->store,
        .key = &game->key,
        .seed = ++game->start_count,
        .escapes = no_escapes,
    });
    require(game->server, "out of memory");
    server_set_wall_clock(game->server, game->unix_offset_ms, 0);
    server_replace_mods(game->server, mods);
    if (saved)
        server_restore(game->server, saved, game->now_ms);
    return true;
}

static void destroy_server(struct game *game) {
    if (!game->server)
        return;
    store_destroy(game->store);
    server_destroy(game->server);
    game->transport->ops->destroy(game->transport);
    game->server = NULL;
}

bool game_open(struct game *game) {
    chance = (struct rng){0};
    game->tick = game->now_ms = game->start_count = game->grant_count = 0;
    game->unix_offset_ms = START_UNIX_MS;
    noise_key_pair_generate(&game->key);

    uint8_t stored_key[SERVER_KEY_BYTES] = {0};
    char problem[STORE_PROBLEM_SIZE];
    game->database = sqlite_database_open(":memory:", stored_key, problem);
    require(game->database, problem);

    game->network = fake_network_create(0);
    struct address address = {ip_from_v4(GAME_ADDRESS.host), 1};
    game->socket = nest_socket_adopt(fake_network_add(game->network, address, LINK_COUNT));
    require(game->socket, "out of memory");
    nest_socket_use_abi(game->socket, NEST_ABI_VERSION);
    return start_server(game, NULL, 0);
}

void game_close(struct game *game) {
    nest_socket_destroy(game->socket);
    destroy_server(game);
    game->database->close(game->database);
    fake_network_destroy(game->network);
}

bool game_restart(struct game *game, bool is_crash) {
    const struct settings *settings = &game->config->settings;
    size_t size = 0;
    uint8_t *save = is_crash ? NULL : server_suspend(game->server, &size);
    uint32_t ticks = is_crash ? 0 : settings_ticks(settings, settings->store.stop_seconds);
    while (ticks-- > 0 && !server_is_idle(game->server))
        game_tick(game);
    destroy_server(game);
    bool has_started = start_server(game, save, size);
    free(save);
    return has_started;
}

bool game_reload(struct game *game) {
    struct mods *mods;
    if (!load_mods(game, &mods))
        return false;
    server_replace_mods(game->server, mods);
    return true;
}

/* ---- While it runs */

void game_tick(struct game *game) {
    nest_socket_flush(game->socket, game->now_ms);
    game->now_ms = ++game->tick * SECOND_MS / game->config->settings.server.tick_rate;
    server_tick(game->server, game->now_ms);
    nest_socket_receive(game->socket, game->now_ms);
}

void game_set_time(struct game *game, int64_t unix_ms) {
    game->unix_offset_ms = unix_ms - (int64_t)game->now_ms;
    server_set_wall_clock(game->server, unix_ms, game->now_ms);
}

/* The player is told how it went. */
static void forget_grant(struct grant_request *request, enum grant_result result) {
    (void)result;
    free(request);
}

void game_grant(struct game *game, uint64_t player, struct grant_amounts amounts,
                const struct pet *pet, const char *entitlement) {
    struct grant_request *request = calloc(1, sizeof *request);
    require(request, "out of memory");
    request->done = forget_grant;
    struct grant *grant = &request->grant;
    *grant = (struct grant){
        .player = player,
        .caller = "nestmod",
        .created_unix_ms = game->unix_offset_ms + (int64_t)game->now_ms,
        .asked = amounts,
        .text = GAME_GRANT_REASON,
    };
    (void)snprintf(grant->key, sizeof grant->key, "test-%u", ++game->grant_count);
    (void)snprintf(grant->entitlement, sizeof grant->entitlement, "%s", entitlement);
    if (pet)
        grant->item = base_make_egg(&game->config->settings, pet, rng_next(&chance));
    grants_submit(server_grants(game->server), request);
}
