#include "tests/support/test_server.h"

#include <netinet/in.h>
#include <sodium.h>
#include <string.h>
#include <sys/mman.h>

#include "server/mods/mods.h"
#include "tests/support/require.h"
#include "transport/enet.h"

enum { LINK_COUNT = 128, CACHED_MAX = 128, KEY_SIZE = 512 };

/* ---- The steps of a start */

static void refuse_error(void *context, enum config_severity severity, const char *message) {
    (void)context;
    require(severity != CONFIG_ERROR, message);
}

struct config *test_config_load(const char *text, const char *const *overrides) {
    struct config_source source = {.text = text, .overrides = overrides};
    while (overrides[source.override_count])
        source.override_count++;
    struct config *config = config_load(&source, refuse_error, NULL);
    require(config, "the configuration did not load");
    return config;
}

void test_server_init(struct test_server *fixture, uint64_t network_seed) {
    require(sodium_init() >= 0, "libsodium did not start");
    *fixture = (struct test_server){
        .network = fake_network_create(network_seed),
        .address = {ip_from_v4(TEST_HOST), TEST_PORT},
        .link_count = LINK_COUNT,
        .store = test_store_create(),
        .start_unix_ms = START_UNIX_MS,
    };
    noise_key_pair_generate(&fixture->key);
}

void test_server_configure(struct test_server *fixture, struct config *config) {
    if (fixture->tokens)
        token_checker_destroy(fixture->tokens);
    if (fixture->config)
        config_free(fixture->config);
    fixture->config = config;
    fixture->tokens = NULL;
    if (config && config->settings.auth.token_algorithm[0] != '\0') {
        char why[512];
        fixture->tokens = token_checker_create(&config->settings, why, sizeof why);
        require(fixture->tokens, why);
    }
}

struct saved_state *test_server_check_save(struct test_server *fixture, const uint8_t *bytes,
                                           size_t size) {
    fixture->save_check = (struct save_check){
        .bytes = bytes,
        .size = size,
        .config = fixture->config,
        .key = &fixture->key,
        .database = test_store_database(fixture->store),
        .now_unix_ms = fixture->start_unix_ms + (int64_t)fixture->now_ms,
    };
    return bytes ? save_validate(&fixture->save_check) : NULL;
}

static struct transport *listen_for_clients(const struct test_server *fixture) {
    if (fixture->network)
        return fake_network_add(fixture->network, fixture->address, fixture->link_count);
    uint32_t buffer_bytes = fixture->config->settings.limits.receive_buffer_bytes;
    return transport_enet_create(
        &(struct transport_enet_options){.is_server = true,
                                         .address = {ip_from_v4(INADDR_LOOPBACK), 0},
                                         .link_count = fixture->link_count,
                                         .receive_buffer_bytes = buffer_bytes});
}

void test_server_load_mods(struct test_server *fixture) {
    struct mods *mods;
    mods_load(server_settings(fixture->server)->mods.directory, &mods, refuse_error, NULL);
    server_replace_mods(fixture->server, mods);
}

void test_server_launch(struct test_server *fixture, struct saved_state *saved_state) {
    struct database *database = test_store_database(fixture->store);
    require(!fixture->bans || database->load_bans(database, fixture->bans),
            "the bans did not load");
    fixture->transport = listen_for_clients(fixture);
    require(fixture->transport, "the server could not listen");
    fixture->server = server_create(&(struct server_options){
        .config = fixture->config,
        .transport = fixture->transport,
        .store = test_store_get(fixture->store),
        .key = &fixture->key,
        .tokens = fixture->tokens,
        .bans = fixture->bans,
        .recordings = fixture->recordings,
        .seed = fixture->seed,
        .escapes = fixture->escapes,
    });
    require(fixture->server, "out of memory");
    server_set_wall_clock(fixture->server, fixture->start_unix_ms, 0);
    test_server_load_mods(fixture);
    if (saved_state)
        server_restore(fixture->server, saved_state, fixture->now_ms);
}

/* ---- On the built-in world */

/* The escape speeds for each list of overrides, which would be most of the cost of a short test.
 * Tests run one at a time, each in a process of its own, so the memory is shared. */
static struct escape_cache {
    size_t count;
    struct cached {
        char key[KEY_SIZE];
        struct escape escapes[BIOMES_MAX];
    } list[CACHED_MAX];
} * cache;

__attribute__((constructor)) static void share_cache(void) {
    cache = mmap(NULL, sizeof *cache, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}

/* NULL if there is no room to keep them, which leaves the work to the server. */
static const struct escape *cached_escapes(const struct config *config,
                                           const char *const *overrides) {
    char key[KEY_SIZE] = "";
    size_t length = 0;
    for (; *overrides && length < sizeof key; overrides++)
        length += snprintf(key + length, sizeof key - length, "%s\n", *overrides);
    if (cache == MAP_FAILED || length >= sizeof key)
        return NULL;

    struct cached *entry = cache->list;
    for (; entry < cache->list + cache->count; entry++)
        if (strcmp(entry->key, key) == 0)
            return entry->escapes;
    if (cache->count == CACHED_MAX)
        return NULL;
    memcpy(entry->key, key, sizeof key);
    require(balance_find_escapes(config->world, &config->settings, entry->escapes),
            "out of memory");
    cache->count++;
    return entry->escapes;
}

void test_server_boot(struct test_server *fixture, const char *const *overrides) {
    test_server_configure(fixture, test_config_load(NULL, overrides));
    fixture->escapes = cached_escapes(fixture->config, overrides);
    fixture->seed++;
    test_server_launch(fixture, test_server_check_save(fixture, fixture->save, fixture->save_size));
}

void test_server_start(struct test_server *fixture, const char *const *overrides) {
    test_server_init(fixture, 1);
    test_server_boot(fixture, overrides);
}

void test_server_suspend(struct test_server *fixture) {
    free(fixture->save);
    fixture->save = server_suspend(fixture->server, &fixture->save_size);
}

void test_server_crash(struct test_server *fixture) {
    if (!fixture->server)
        return;
    test_store_stop(fixture->store);
    server_destroy(fixture->server);
    fixture->transport->ops->destroy(fixture->transport);
    fixture->server = NULL;
    fixture->transport = NULL;
}

void test_server_finish(struct test_server *fixture) {
    test_server_crash(fixture);
    test_server_configure(fixture, NULL);
    free(fixture->save);
    test_store_destroy(fixture->store);
    if (fixture->network)
        fake_network_destroy(fixture->network);
}

uint64_t test_server_tick(struct test_server *fixture) {
    fixture->now_ms = (uint64_t)fixture->tick++ * 1000 / TEST_TICK_RATE;
    if (fixture->server)
        server_tick(fixture->server, fixture->now_ms);
    if (fixture->on_tick)
        fixture->on_tick();
    return fixture->now_ms;
}

struct transport *test_server_add_transport(struct test_server *fixture, uint32_t link_count,
                                            struct fake_path path) {
    struct address address = {ip_from_v4(TEST_HOST + ++fixture->transport_count), TEST_PORT};
    struct transport *transport = fake_network_add(fixture->network, address, link_count);
    fake_network_set_path(transport, path);
    return transport;
}

struct server_stats test_server_stats(const struct test_server *fixture) {
    struct server_stats stats;
    server_read_stats(fixture->server, &stats);
    return stats;
}
