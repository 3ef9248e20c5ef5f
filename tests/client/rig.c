#include "tests/client/rig.h"

#include <check.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "server/game/balance.h"

enum { SERVER_LINKS = 128, BALANCES_MAX = 128, OVERRIDES_SIZE = 512 };

/* The escape speeds for each list of overrides, which would be most of the cost of a short test.
 * Tests run one at a time, each in a process of its own, so the memory is shared. */
static struct balances {
    size_t count;
    struct balance {
        char overrides[OVERRIDES_SIZE];
        struct escape escapes[BIOMES_MAX];
    } list[BALANCES_MAX];
} * balances;

__attribute__((constructor)) static void share_balances(void) {
    balances =
        mmap(NULL, sizeof *balances, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}

/* NULL if there is no room to keep them, which leaves the work to the server. */
static const struct escape *recall_escapes(const struct config *config,
                                           const char *const *settings) {
    char overrides[OVERRIDES_SIZE] = "";
    size_t length = 0;
    for (; *settings && length < sizeof overrides; settings++)
        length += snprintf(overrides + length, sizeof overrides - length, "%s\n", *settings);
    if (balances == MAP_FAILED || length >= sizeof overrides)
        return NULL;

    struct balance *balance = balances->list;
    for (; balance < balances->list + balances->count; balance++)
        if (strcmp(balance->overrides, overrides) == 0)
            return balance->escapes;
    if (balances->count == BALANCES_MAX)
        return NULL;
    memcpy(balance->overrides, overrides, sizeof overrides);
    ck_assert(balance_find_escapes(config->world, &config->settings, balance->escapes));
    balances->count++;
    return balance->escapes;
}

static void refuse_problem(void *context, enum config_severity severity, const char *message) {
    (void)context;
    ck_assert_msg(severity != CONFIG_ERROR, "%s", message);
}

static struct saved_state *claim_save(struct rig *rig) {
    rig->claim = (struct save_check){
        .bytes = rig->save,
        .size = rig->save_size,
        .config = rig->config,
        .key = &rig->key,
        .database = test_store_database(rig->store),
        .now_unix_ms = RIG_EPOCH_UNIX_MS + (int64_t)rig->now_ms,
    };
    return rig->save ? save_check(&rig->claim) : NULL;
}

void rig_boot(struct rig *rig, const char *const *settings) {
    struct config_source source = {.overrides = settings};
    while (settings[source.override_count])
        source.override_count++;
    rig->config = config_load(&source, refuse_problem, NULL);
    if (rig->config->settings.auth.token_algorithm[0]) {
        char why[256];
        rig->tokens = token_checker_create(&rig->config->settings, why, sizeof why);
        ck_assert_msg(rig->tokens, "%s", why);
    }
    struct saved_state *saved_state = claim_save(rig);
    rig->transport =
        fake_network_add(rig->network, (struct address){RIG_HOST, RIG_PORT}, SERVER_LINKS);
    rig->server = server_create(&(struct server_options){
        .config = rig->config,
        .transport = rig->transport,
        .store = test_store_get(rig->store),
        .key = &rig->key,
        .tokens = rig->tokens,
        .seed = ++rig->boots,
        .escapes = recall_escapes(rig->config, settings),
    });
    ck_assert_ptr_nonnull(rig->server);
    server_set_wall_clock(rig->server, RIG_EPOCH_UNIX_MS, 0);
    if (saved_state)
        server_restore(rig->server, saved_state, rig->now_ms);
}

void rig_suspend(struct rig *rig) {
    free(rig->save);
    rig->save = server_suspend(rig->server, &rig->save_size);
}

void rig_crash(struct rig *rig) {
    if (!rig->server)
        return;
    test_store_stop(rig->store);
    server_destroy(rig->server);
    rig->transport->ops->destroy(rig->transport);
    if (rig->tokens)
        token_checker_destroy(rig->tokens);
    config_free(rig->config);
    rig->server = NULL;
    rig->transport = NULL;
    rig->tokens = NULL;
    rig->config = NULL;
}

void rig_start(struct rig *rig, const char *const *settings) {
    ck_assert_int_ge(sodium_init(), 0);
    *rig = (struct rig){.network = fake_network_create(1), .store = test_store_create()};
    noise_key_pair_generate(&rig->key);
    rig_boot(rig, settings);
}

void rig_finish(struct rig *rig) {
    rig_crash(rig);
    free(rig->save);
    test_store_destroy(rig->store);
    fake_network_destroy(rig->network);
}

struct transport *rig_add_transport(struct rig *rig, uint32_t link_count, struct fake_path path) {
    struct address address = {RIG_HOST + ++rig->transports, RIG_PORT};
    struct transport *transport = fake_network_add(rig->network, address, link_count);
    fake_network_set_path(transport, path);
    return transport;
}

uint64_t rig_tick(struct rig *rig) {
    rig->now_ms = (uint64_t)rig->tick++ * 1000 / RIG_TICK_RATE;
    if (rig->server)
        server_tick(rig->server, rig->now_ms);
    if (rig->stand_in)
        rig->stand_in();
    return rig->now_ms;
}

struct server_stats rig_stats(const struct rig *rig) {
    struct server_stats stats;
    server_read_stats(rig->server, &stats);
    return stats;
}
