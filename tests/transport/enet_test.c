/* ENet's own traps, met with stock ENet clients and bare sockets on loopback. */
#include <enet/enet.h>
#include <errno.h>
#include <fcntl.h>

#include "proto/wire.h"
#include "tests/support/test.h"
#include "tests/transport/pair.h"
#include "transport/enet.h"

/* A client on ENet as it comes. It shares the clock that the pair's transports set. */
static struct {
    ENetHost *host;
    ENetPeer *peer;
    unsigned received;
    uint32_t reason;
} stock;

static const uint8_t zeros[8192];

static void stock_connect(struct address to, size_t channels) {
    if (!stock.host)
        stock.host = enet_host_create(NULL, 256, CHANNEL_COUNT, 0, 0);
    stock.peer =
        enet_host_connect(stock.host, &(ENetAddress){htonl(to.host), to.port}, channels, 0);
    ck_assert_ptr_nonnull(stock.peer);
}

static void run_with_stock(struct pair *pair, unsigned duration_ms) {
    for (unsigned ms = 0; ms < duration_ms; ms += PAIR_STEP_MS) {
        pair_run(pair, PAIR_STEP_MS);
        for (ENetEvent event; enet_host_service(stock.host, &event, 0) > 0;) {
            if (event.type == ENET_EVENT_TYPE_DISCONNECT)
                stock.reason = event.data;
            if (event.type == ENET_EVENT_TYPE_RECEIVE) {
                stock.received++;
                enet_packet_destroy(event.packet);
            }
        }
    }
}

static struct pair *pair_with_stock(size_t channels) {
    struct pair *pair = pair_create(PAIR_ENET);
    pair_run(pair, PAIR_STEP_MS);
    stock_connect(pair->address, channels);
    run_with_stock(pair, 100);
    return pair;
}

TEST(a_port_in_use_is_told_apart) {
    struct transport_enet_options options = {.is_server = true, .link_count = 1};
    loopback_socket(&options.address);
    ck_assert_ptr_null(transport_enet_create(&options));
    ck_assert_int_eq(errno, EADDRINUSE);
}

TEST(the_socket_has_the_buffer_asked_for_and_is_closed_on_exec) {
    struct transport *transport = transport_enet_create(&(struct transport_enet_options){
        .address = {INADDR_LOOPBACK, 0}, .link_count = 1, .receive_buffer_bytes = 65536});
    ck_assert_uint_eq(transport_enet_receive_buffer_bytes(transport), 65536);
    ck_assert_int_eq(fcntl(transport_enet_descriptor(transport), F_GETFD), FD_CLOEXEC);
    transport->ops->destroy(transport);
}

TEST(junk_is_counted_and_hides_nothing_behind_it) {
    struct pair *pair = pair_create_connected(PAIR_ENET);
    struct address unused;
    int descriptor = loopback_socket(&unused);
    static const size_t sizes[] = {0, 5000, 0, 0, 1, 4097, 8192, 4096, 30};
    for (size_t i = 0; i < COUNT_OF(sizes) + 300; i++)
        loopback_send(descriptor, transport_enet_address(pair->server.transport), zeros,
                      i < COUNT_OF(sizes) ? sizes[i] : 8);
    side_send(&pair->client, CHANNEL_INPUTS, 1, 24);
    pair_run(pair, PAIR_STEP_MS);
    ck_assert_uint_eq(pair->server.received[CHANNEL_INPUTS], 1);
    ck_assert_uint_eq(pair->server.transport->stats.refused, COUNT_OF(sizes) + 300);
}

TEST(the_end_of_one_link_is_not_taken_for_the_answer_to_the_next_request) {
    struct pair *pair = pair_create_connected(PAIR_ENET);
    struct transport *server = pair->server.transport, *client = pair->client.transport;
    pair_run(pair, 100);
    server->ops->drop(server, pair->server.link, 7);
    client->ops->drop(client, pair->client.link, 0);
    pair_connect(pair);
    ck_assert_uint_eq(pair->client.closed, 0);
}

TEST(no_datagram_outgrows_the_mtu_even_from_a_stock_client) {
    struct pair *pair = pair_with_stock(CHANNEL_COUNT);
    side_send(&pair->server, CHANNEL_RELIABLE, 1, 20000);
    enet_peer_send(stock.peer, 0, enet_packet_create(zeros, 4, ENET_PACKET_FLAG_RELIABLE));
    run_with_stock(pair, 200);
    ck_assert_uint_eq(stock.received, 1);
    ck_assert_uint_eq(stock.peer->mtu, TRANSPORT_ENET_MTU_BYTES);
    ck_assert_uint_eq(pair->proxy->longest_datagram_bytes, TRANSPORT_ENET_MTU_BYTES);
}

TEST(a_message_right_behind_the_connect_is_not_lost) {
    struct pair *pair = pair_create(PAIR_ENET);
    pair_run(pair, PAIR_STEP_MS);
    stock_connect(transport_enet_address(pair->server.transport), CHANNEL_COUNT);
    enet_host_flush(stock.host);
    pair_run(pair, PAIR_STEP_MS);
    ck_assert_int_eq(enet_host_service(stock.host, &(ENetEvent){0}, 1000), 1);
    enet_peer_send(stock.peer, 0, enet_packet_create(zeros, 4, ENET_PACKET_FLAG_RELIABLE));
    enet_host_flush(stock.host);
    pair_run(pair, PAIR_STEP_MS);
    ck_assert_uint_eq(pair->server.received[CHANNEL_RELIABLE], 1);
}

/* ENet's numbers are 16 bits wide, which is 36 minutes of play. */
TEST(unreliable_messages_go_on_past_the_end_of_their_numbers_both_ways) {
    enum { MESSAGES = 66000, BURST = 50 };
    struct pair *pair = pair_with_stock(CHANNEL_COUNT);
    struct transport *server = pair->server.transport;
    unsigned received = 0;
    for (int i = 0; i < MESSAGES / BURST; i++) {
        for (int k = 0; k < BURST; k++) {
            server->ops->send(server, pair->server.link, CHANNEL_SNAPSHOTS, zeros, 8);
            server->ops->flush(server, pair->now_ms);
            enet_peer_send(stock.peer, CHANNEL_INPUTS, enet_packet_create(zeros, 4, 0));
            enet_host_flush(stock.host);
        }
        run_with_stock(pair, 2 * PAIR_STEP_MS);
        received += pair->server.received[CHANNEL_INPUTS];
        pair->server.received[CHANNEL_INPUTS] = 0;
    }
    ck_assert(stock.received == MESSAGES && received == MESSAGES);
}

TEST(a_lone_message_overtakes_none_that_shared_a_datagram) {
    struct pair *pair = pair_create_connected(PAIR_ENET);
    struct transport *client = pair->client.transport;
    for (uint32_t number = 0; number < 30; number++) {
        side_send(&pair->client, CHANNEL_INPUTS, number, 24);
        if (number % 3 == 1)
            side_send(&pair->client, CHANNEL_RELIABLE, number, 24);
        client->ops->flush(client, pair->now_ms);
    }
    pair_run(pair, 2 * PAIR_STEP_MS);
    ck_assert_uint_eq(pair->server.received[CHANNEL_INPUTS], 30);
    for (uint32_t number = 0; number < 30; number++)
        ck_assert_uint_eq(pair->server.numbers[CHANNEL_INPUTS][number], number);
}

static uint8_t first_channel;

static bool note_first_channel(struct raw_datagram datagram, bool is_from_server) {
    if (is_from_server)
        first_channel = datagram.bytes[sizeof(ENetProtocolHeader) + 1];
    return true;
}

TEST(a_snapshot_is_sent_behind_a_reliable_message_of_the_same_tick) {
    struct pair *pair = pair_create_connected(PAIR_ENET);
    struct transport *server = pair->server.transport;
    pair_run(pair, 100);
    uint64_t before = server->stats.datagrams_sent;
    side_send(&pair->server, CHANNEL_RELIABLE, 1, 24);
    side_send(&pair->server, CHANNEL_SNAPSHOTS, 1, 24);
    server->ops->flush(server, pair->now_ms);
    first_channel = CHANNEL_COUNT;
    pair->proxy->filter = note_first_channel;
    pair_forward(pair);
    ck_assert_uint_eq(server->stats.datagrams_sent - before, 1);
    ck_assert_uint_eq(first_channel, CHANNEL_RELIABLE);
}

TEST(pings_share_a_datagram_with_messages) {
    struct pair *pair = pair_create_connected(PAIR_ENET);
    const struct transport_stats *stats = &pair->server.transport->stats;
    pair_run(pair, 100);
    uint64_t before = stats->datagrams_sent;
    for (uint32_t step = 0; step < 1000; step++) {
        side_send(&pair->server, CHANNEL_SNAPSHOTS, step, 100);
        side_send(&pair->client, CHANNEL_INPUTS, step, 24);
        pair->server.transport->ops->flush(pair->server.transport, pair->now_ms);
        pair->client.transport->ops->flush(pair->client.transport, pair->now_ms);
        pair_run(pair, PAIR_STEP_MS);
    }
    /* The rest answer the client's ping of each second. */
    ck_assert_uint_le(stats->datagrams_sent - before, 1000 + 11);
    ck_assert_uint_eq(pair->client.received[CHANNEL_SNAPSHOTS], 1000);
}

TEST(a_message_past_the_incoming_limit_ends_the_link) {
    struct pair *pair = pair_create_connected(PAIR_ENET);
    side_send(&pair->client, CHANNEL_RELIABLE, 1, TRANSPORT_ENET_SERVER_INCOMING_MAX_BYTES);
    pair_run(pair, 100);
    ck_assert_uint_eq(pair->server.last_size, TRANSPORT_ENET_SERVER_INCOMING_MAX_BYTES);
    side_send(&pair->client, CHANNEL_RELIABLE, 2, TRANSPORT_ENET_SERVER_INCOMING_MAX_BYTES + 1);
    pair_run(pair, 100);
    ck_assert(pair->server.closed == 1 && pair->server.received[CHANNEL_RELIABLE] == 1);
    ck_assert_uint_eq(pair->client.reason, NEST__GOODBYE__REASON__BAD_MESSAGES);
    ck_assert_uint_eq(pair->server.transport->stats.refused, 1);
}

TEST(a_client_with_too_few_channels_is_told) {
    struct pair *pair = pair_with_stock(CHANNEL_COUNT - 1);
    ck_assert_uint_eq(pair->server.opened, 0);
    ck_assert_uint_eq(stock.reason, NEST__GOODBYE__REASON__BAD_MESSAGES);
}

TEST(a_client_with_no_link_left_for_it_is_told) {
    struct pair *pair = pair_with_stock(CHANNEL_COUNT);
    for (int i = 0; i < PAIR_LINKS; i++)
        stock_connect(pair->address, CHANNEL_COUNT);
    run_with_stock(pair, 100);
    ck_assert_uint_eq(pair->server.opened, PAIR_LINKS);
    ck_assert_uint_eq(stock.reason, NEST__GOODBYE__REASON__SERVER_FULL);
}

TEST(a_client_cannot_turn_the_throttle_back_on) {
    struct pair *pair = pair_with_stock(CHANNEL_COUNT);
    pair_set_path(pair, (struct fake_path){.round_trip_ms = 50});
    enet_peer_throttle_configure(stock.peer, 1000, 0, 32);
    enet_host_bandwidth_limit(stock.host, 100, 100);
    run_with_stock(pair, 12000);
    pair_set_path(pair, (struct fake_path){.round_trip_ms = 200});
    for (uint32_t i = 0; i < 100; i++) {
        side_send(&pair->server, CHANNEL_SNAPSHOTS, i, 150);
        run_with_stock(pair, 30);
    }
    run_with_stock(pair, 200);
    ck_assert_uint_eq(stock.received, 100);
}

TEST(nothing_is_dropped_either_way_when_the_round_trip_rises) {
    struct pair *pair = pair_create(PAIR_ENET);
    pair_set_path(pair, (struct fake_path){.round_trip_ms = 50});
    pair_connect(pair);
    pair_run(pair, 12000);
    pair_set_path(pair, (struct fake_path){.round_trip_ms = 150});
    for (uint32_t i = 0; i < 100; i++) {
        /* Only acknowledgements move the throttle. */
        side_send(&pair->server, CHANNEL_RELIABLE, i, 20);
        side_send(&pair->client, CHANNEL_RELIABLE, i, 20);
        side_send(&pair->server, CHANNEL_SNAPSHOTS, i, 150);
        side_send(&pair->client, CHANNEL_INPUTS, i, 24);
        pair_run(pair, 30);
    }
    pair_run(pair, 200);
    ck_assert_uint_eq(pair->client.received[CHANNEL_SNAPSHOTS], 100);
    ck_assert_uint_eq(pair->server.received[CHANNEL_INPUTS], 100);
}

TEST(lost_fragments_do_not_add_up_to_a_blocked_link) {
    struct pair *pair = pair_with_stock(CHANNEL_COUNT);
    pair_set_path(pair, (struct fake_path){.loss_percent = 15});
    uint8_t bytes[3000];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)(i % 251);
    for (int i = 0; i < 600; i++) {
        enet_peer_send(
            stock.peer, CHANNEL_INPUTS,
            enet_packet_create(bytes, sizeof bytes, ENET_PACKET_FLAG_UNRELIABLE_FRAGMENT));
        run_with_stock(pair, 30);
    }
    ck_assert_uint_gt(pair->server.received[CHANNEL_INPUTS], 300);
    ck_assert_uint_eq(pair->server.closed, 0);
}

static struct pair *pair_with_half_open_connections(void) {
    struct pair *pair = pair_create(PAIR_ENET);
    pair_run(pair, PAIR_STEP_MS);
    for (int i = 0; i < 200; i++)
        stock_connect(transport_enet_address(pair->server.transport), CHANNEL_COUNT);
    enet_host_flush(stock.host);
    pair_run(pair, PAIR_STEP_MS);
    return pair;
}

TEST(half_open_connections_do_not_crowd_out_a_client) {
    struct pair *pair = pair_with_half_open_connections();
    uint64_t start_ms = pair->now_ms;
    pair_connect(pair);
    ck_assert_uint_lt(pair->now_ms - start_ms, 100);
}

TEST(half_open_connections_are_soon_forgotten) {
    struct pair *pair = pair_with_half_open_connections();
    struct transport *server = pair->server.transport;
    ck_assert(!server->ops->is_idle(server));
    pair_run(pair, 3100);
    ck_assert(server->ops->is_idle(server));
    ck_assert_uint_eq(server->stats.refused, 200);
}

TEST(a_client_accepts_no_connections) {
    struct pair *pair = pair_create(PAIR_ENET);
    struct transport *client = pair->client.transport;
    stock_connect(transport_enet_address(client), CHANNEL_COUNT);
    run_with_stock(pair, 100);
    ck_assert(client->ops->is_idle(client));
    ck_assert_uint_gt(client->stats.refused, 0);
}
