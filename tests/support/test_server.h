/* The fixture under every test of a whole server: the real server with a configuration, a store and
 * a key, on the fake network and on simulated time. The store and the key outlive each server, so a
 * test can crash or restart one. Any failure ends the process. Link $(TEST_STORE_LIBS). */
#ifndef TESTS_SUPPORT_TEST_SERVER_H
#define TESTS_SUPPORT_TEST_SERVER_H

#include "client-sim/fake_network.h"
#include "server/core/admin.h"
#include "server/restart/validate.h"
#include "tests/support/test_store.h"

enum { TEST_TICK_RATE = 30, TEST_HOST = 0x7f000001, TEST_PORT = 1 };

/* Where the client library finds it. */
#define TEST_SERVER ((struct nest_address){TEST_HOST, TEST_PORT})

/* The wall clock when simulated time is 0. */
#define START_UNIX_MS INT64_C(1800000000000)

/* Such as OVERRIDES("base.slots=2"). The list ends at the first NULL. */
#define OVERRIDES(...) ((const char *const[]){__VA_ARGS__, NULL})

struct test_server {
    /* What the next server starts with. A test may change these. */
    struct fake_network *network; /* NULL: real ENet, on loopback */
    struct address address;
    uint32_t link_count;
    struct test_store *store;
    struct noise_key_pair key;
    uint64_t seed;
    int64_t start_unix_ms;
    struct config *config;
    struct token_checker *tokens;

    /* Borrowed, and NULL unless a test sets them. See server_options. */
    const struct escape *escapes;
    struct ban_list *bans;
    struct record_sink *recordings;

    /* What the last server left, which each boot is offered, and what became of that. */
    uint8_t *save;
    size_t save_size;
    struct save_check save_check;

    /* NULL while the server is down. */
    struct transport *transport;
    struct server *server;

    uint32_t tick, transport_count;
    uint64_t now_ms;
    void (*on_tick)(void); /* if set, runs after the server */
};

/* ---- On the built-in world */

void test_server_start(struct test_server *fixture, const char *const *overrides);

/* Destroy the clients' sockets first. */
void test_server_finish(struct test_server *fixture);

/* The server dies without a word, and another starts with the next seed. */
void test_server_crash(struct test_server *fixture);
void test_server_boot(struct test_server *fixture, const char *const *overrides);

/* Begins a clean stop. Tick a little, for the clients to hear, before the crash that ends it. */
void test_server_suspend(struct test_server *fixture);

/* Runs the server's next tick, if it is up, and returns the time. */
uint64_t test_server_tick(struct test_server *fixture);

/* One at an address of its own, to give to nest_socket_adopt. */
struct transport *test_server_add_transport(struct test_server *fixture, uint32_t link_count,
                                            struct fake_path path);

/* NULL if there is none. A test may change it between ticks. */
static inline struct room *newest_room(const struct server *server) {
    const struct match *match = lobby_match(server_lobby(server), 0);
    return match ? (struct room *)match_info(match)->room : NULL;
}

struct server_stats test_server_stats(const struct test_server *fixture);

/* ---- The steps of a start, for a test with a world or a clock of its own */

/* With no `text`, the built-in configuration. */
struct config *test_config_load(const char *text, const char *const *overrides);

/* An empty network, an empty database and a new key. */
void test_server_init(struct test_server *fixture, uint64_t network_seed);

/* While the server is down. Takes the configuration over, and reads its token key. */
void test_server_configure(struct test_server *fixture, struct config *config);

/* Validates a save, if there are bytes, as of `now_ms`, and keeps the verdict. */
struct saved_state *test_server_check_save(struct test_server *fixture, const uint8_t *bytes,
                                           size_t size);

/* As a reload does, from mods.directory. A launch does so too. */
void test_server_load_mods(struct test_server *fixture);

/* `saved_state` may be NULL. */
void test_server_launch(struct test_server *fixture, struct saved_state *saved_state);

#endif
