/* What is particular to WebSockets, and the mux that puts them beside ENet. */
#include <unistd.h>

#include "proto/wire.h"
#include "tests/support/test.h"
#include "tests/transport/pair.h"
#include "transport/mux.h"
#include "transport/socket_address.h"
#include "transport/websocket.h"

enum { TICK_MS = 30, SNAPSHOT_BYTES = 100 };

static uint32_t last_snapshot(const struct side *side) {
    return side->numbers[CHANNEL_SNAPSHOTS][side->received[CHANNEL_SNAPSHOTS] - 1];
}

TEST(behind_a_stalled_proxy_snapshots_are_replaced_and_nothing_reliable_is_lost) {
    enum { TICKS = 100 };
    struct pair *pair = pair_create_connected(PAIR_WEBSOCKET);
    pair_run(pair, 1000);
    pair_set_path(pair, (struct fake_path){.is_cut = true});
    for (uint32_t tick = 1; tick <= TICKS; tick++) {
        side_send(&pair->server, CHANNEL_RELIABLE, tick, 10);
        side_send(&pair->server, CHANNEL_SNAPSHOTS, tick, SNAPSHOT_BYTES);
        pair_run(pair, TICK_MS);
    }
    pair_set_path(pair, (struct fake_path){0});
    pair_run(pair, 100);

    ck_assert_uint_eq(pair->client.received[CHANNEL_RELIABLE], TICKS);
    ck_assert_uint_le(pair->client.received[CHANNEL_SNAPSHOTS], 500 / TICK_MS + 1);
    ck_assert_uint_eq(last_snapshot(&pair->client), TICKS);
}

/* The clock stands still, so no pong is late, and only the kernel can show the stall. */
TEST(while_the_kernel_has_unsent_bytes_only_the_newest_snapshot_waits) {
    struct pair *pair = pair_create(PAIR_WEBSOCKET);
    struct transport *server = pair->server.transport;
    union socket_address name;
    socklen_t size = address_to_socket(pair->endpoint.address, AF_INET, &name);
    int reader = socket(AF_INET, SOCK_STREAM, 0);
    ck_assert(socket_set_option(reader, SOL_SOCKET, SO_RCVBUF, 2048) &&
              connect(reader, &name.any, size) == 0);
    int writer = accept4(pair->tcp_proxy->listener, NULL, NULL, SOCK_NONBLOCK);
    transport_websocket_adopt(server, (struct websocket_socket){.descriptor = writer});
    pair_run(pair, PAIR_STEP_MS);
    for (uint32_t tick = 1; tick <= 1000; tick++) {
        side_send(&pair->server, CHANNEL_SNAPSHOTS, tick, 1000);
        server->ops->flush(server, pair->now_ms);
    }
    ck_assert_uint_lt(server->stats.bytes_sent, 10000);

    static uint8_t bytes[20000];
    size_t count = 0;
    while (!memmem(bytes, count, numbered_message(1000, 1000), 1000)) {
        ssize_t more = recv(reader, bytes + count, sizeof bytes - count, 0);
        ck_assert_int_gt(more, 0);
        count += more;
        server->ops->flush(server, pair->now_ms);
    }
    close(reader);
}

TEST(inputs_that_are_sent_together_all_go_while_the_link_keeps_up) {
    struct pair *pair = pair_create_connected(PAIR_WEBSOCKET);
    for (uint32_t i = 0; i < 20; i++)
        side_send(&pair->client, CHANNEL_INPUTS, i, 40);
    pair_run(pair, 50);
    ck_assert_uint_eq(pair->server.received[CHANNEL_INPUTS], 20);
}

TEST(the_client_is_told_the_round_trip_that_the_server_measures) {
    struct pair *pair = pair_create_connected(PAIR_WEBSOCKET);
    for (int i = 0; i < 300; i++) {
        pair->now_ms += 100 - PAIR_STEP_MS;
        pair_run(pair, PAIR_STEP_MS);
    }
    ck_assert_double_eq_tol(side_describe(&pair->server).round_trip_ms, 100, 10);
    ck_assert_uint_eq(side_describe(&pair->client).round_trip_ms,
                      side_describe(&pair->server).round_trip_ms);
}

TEST(a_server_takes_a_message_of_the_longest_size_and_ends_the_link_at_a_longer_one) {
    struct pair *pair = pair_create_connected(PAIR_WEBSOCKET);
    side_send(&pair->client, CHANNEL_RELIABLE, 1, WEBSOCKET_INCOMING_MAX_BYTES);
    side_send(&pair->client, CHANNEL_RELIABLE, 2, WEBSOCKET_INCOMING_MAX_BYTES + 1);
    pair_run(pair, 100);
    ck_assert(pair->server.received[CHANNEL_RELIABLE] == 1 && pair->client.closed == 1);
    ck_assert_uint_eq(pair->server.reason, NEST__GOODBYE__REASON__BAD_MESSAGES);
}

TEST(a_mux_has_one_pool_of_links_for_both_of_its_sides) {
    struct pair *pair = pair_create(PAIR_WEBSOCKET);
    struct fake_network *network = fake_network_create(1);
    struct endpoint there = {.address = {ip_from_v4(1), 1}};
    struct transport *websocket = pair->server.transport;
    struct transport *caller = fake_network_add(network, (struct address){ip_from_v4(2), 1}, 1);
    struct transport *mux = pair->server.transport =
        transport_mux_create(fake_network_add(network, there.address, 2), websocket);

    uint32_t call;
    ck_assert(caller->ops->connect(caller, &there, pair->now_ms, &call));
    pair_run(pair, PAIR_STEP_MS);
    uint32_t first = pair->server.link;
    ck_assert(pair->server.opened == 1 && !side_describe(&pair->server).needs_urls);
    pair_connect(pair);
    ck_assert(pair->server.link != first && side_describe(&pair->server).needs_urls);
    side_send(&pair->server, CHANNEL_RELIABLE, 7, 10);
    pair->client.transport->ops->connect(pair->client.transport, &pair->endpoint, pair->now_ms,
                                         &call);
    pair_run(pair, 100);
    ck_assert_uint_eq(pair->client.numbers[CHANNEL_RELIABLE][0], 7);
    ck_assert_uint_eq(pair->client.reason, NEST__GOODBYE__REASON__SERVER_FULL);

    mux->ops->drop(mux, first, 0);
    pair_connect(pair);
    ck_assert_uint_eq(pair->server.link, first);
    mux->ops->destroy(mux);
    pair->server.transport = websocket;
    fake_network_destroy(network);
}
