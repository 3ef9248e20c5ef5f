/* The library over real UDP, beside other users of ENet, which has one clock for the process. */
#include <enet/enet.h>
#include <pthread.h>

#include "client/nestclient.h"
#include "tests/support/test.h"
#include "tests/support/udp_proxy.h"

struct game {
    uint64_t now_ms; /* each has an epoch of its own */
    struct address server;
    struct nest_status status;
};

/* Waits on simulated time for a server that never answers. */
static void *run_game(void *argument) {
    struct game *game = argument;
    struct nest_socket *socket;
    struct nest_client *client;
    struct nest_options options = {.server = {game->server.host, game->server.port}};
    if (nest_socket_create(1, &socket) ||
        nest_client_connect(socket, &options, game->now_ms, &client))
        return NULL;
    for (int tick = 0; tick < 100; tick++) {
        nest_socket_receive(socket, game->now_ms += 100);
        nest_socket_flush(socket, game->now_ms);
    }
    nest_client_status(client, &game->status);
    nest_socket_destroy(socket);
    return NULL;
}

TEST(clients_on_two_threads_leave_the_clock_of_the_programs_enet_alone) {
    enum { PROGRAM_MS = 1000000, TEST_MAX_MS = 600000 };
    struct game games[] = {{.now_ms = 0}, {.now_ms = 1000000000}};
    pthread_t threads[COUNT_OF(games)];
    enet_time_set(PROGRAM_MS);
    for (size_t i = 0; i < COUNT_OF(games); i++) {
        loopback_socket(&games[i].server);
        ck_assert_int_eq(pthread_create(&threads[i], NULL, run_game, &games[i]), 0);
    }
    for (size_t i = 0; i < COUNT_OF(games); i++) {
        ck_assert_int_eq(pthread_join(threads[i], NULL), 0);
        ck_assert_uint_eq(games[i].status.error, NEST_ERROR_NO_ANSWER);
    }
    ck_assert_uint_lt(enet_time_get() - PROGRAM_MS, TEST_MAX_MS);
}
