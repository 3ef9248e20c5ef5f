/* The real transport on loopback: its socket, its pace, and callers who break the rules. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "proto/wire.h"
#include "tests/support/raw_caller.h"
#include "tests/support/test.h"
#include "tests/transport/pair.h"
#include "transport/enet.h"

static const uint8_t zeros[8192];

TEST(a_port_in_use_is_told_apart) {
    struct transport_enet_options options = {.is_server = true, .link_count = 1};
    loopback_socket(&options.address);
    ck_assert_ptr_null(transport_enet_create(&options));
    ck_assert_int_eq(errno, EADDRINUSE);
}

TEST(the_socket_has_the_buffer_asked_for_and_is_closed_on_exec) {
    struct transport *transport = transport_enet_create(
        &(struct transport_enet_options){.address = {ip_from_v4(INADDR_LOOPBACK), 0},
                                         .link_count = 1,
                                         .receive_buffer_bytes = 65536});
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

TEST(unreliable_messages_keep_their_order_whether_or_not_they_share_a_datagram) {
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

TEST(a_snapshot_shares_a_datagram_with_a_reliable_message_and_comes_behind_it) {
    struct pair *pair = pair_create_connected(PAIR_ENET);
    struct transport *server = pair->server.transport, *client = pair->client.transport;
    pair_run(pair, 100);
    uint64_t before = server->stats.datagrams_sent;
    side_send(&pair->server, CHANNEL_SNAPSHOTS, 1, 24);
    side_send(&pair->server, CHANNEL_RELIABLE, 1, 24);
    server->ops->flush(server, pair->now_ms);
    ck_assert_uint_eq(server->stats.datagrams_sent - before, 1);

    struct transport_event event;
    pair_forward(pair);
    client->ops->receive(client, pair->now_ms);
    ck_assert(client->ops->next_event(client, &event) && event.channel == CHANNEL_RELIABLE);
}

TEST(a_stall_is_not_taken_for_the_other_ends_silence) {
    struct pair *pair = pair_create_connected(PAIR_ENET);
    pair->now_ms += 60000;
    pair_run(pair, 6000);
    ck_assert_uint_eq(pair->client.closed + pair->server.closed, 0);
}

/* ---- Addresses */

static const struct {
    const char *listen, *call, *seen_as;
} routes[] = {
    {"0.0.0.0:0", "127.0.0.2", "127.0.0.1"},
    {"[::]:0", "127.0.0.2", "127.0.0.1"},
    {"[::]:0", "::1", "::1"},
    {"[::1]:0", "::1", "::1"},
};

TEST_EACH(a_client_is_answered_from_the_address_that_it_called, COUNT_OF(routes)) {
    struct transport_enet_options options = {.is_server = true, .link_count = 1};
    ck_assert(address_parse(routes[row].listen, &options.address));
    struct pair pair = {.server.transport = transport_enet_create(&options),
                        .client.transport = transport_enet_create(
                            &(struct transport_enet_options){.link_count = 1})};
    pair.endpoint.address = transport_enet_address(pair.server.transport);
    ck_assert(ip_parse(routes[row].call, &pair.endpoint.address.host));
    pair_connect(&pair);
    side_send(&pair.server, CHANNEL_SNAPSHOTS, 1, 24);
    pair_run(&pair, 2 * PAIR_STEP_MS);
    ck_assert_uint_eq(pair.client.received[CHANNEL_SNAPSHOTS], 1);

    char text[IP_TEXT_SIZE];
    ck_assert_str_eq(ip_format(side_describe(&pair.server).address.host, text),
                     routes[row].seen_as);
    pair.client.transport->ops->destroy(pair.client.transport);
    pair.server.transport->ops->destroy(pair.server.transport);
}

/* ---- Pace */

static const struct {
    uint32_t bits_per_second, buffer_bytes, round_trip_ms, message_bytes, within_ms;
} links[] = {
    {48000, 65536, 50, 15000, 3000},       {48000, 4096, 50, 15000, 3500},
    {48000, 65536, 400, 100000, 20000},    {1000000, 65536, 50, 200000, 2200},
    {100000000, 1000000, 100, 15000, 400}, {100000000, 1000000, 100, 500000, 1500},
};

TEST_EACH(a_large_message_goes_at_the_pace_of_the_link_and_hardly_any_twice, COUNT_OF(links)) {
    struct pair *pair = pair_create(PAIR_ENET);
    pair_set_path(pair, (struct fake_path){.round_trip_ms = links[row].round_trip_ms});
    pair->proxy->down_bits_per_second = links[row].bits_per_second;
    pair->proxy->down_buffer_bytes = links[row].buffer_bytes;
    pair_connect(pair);
    side_send(&pair->server, CHANNEL_RELIABLE, 1, links[row].message_bytes);
    pair_run(pair, links[row].within_ms);
    ck_assert_uint_eq(pair->client.received[CHANNEL_RELIABLE], 1);
    ck_assert_uint_le(pair->server.transport->stats.bytes_sent, 1.1 * links[row].message_bytes);
}

/* ---- Strangers */

enum { STRANGER = INADDR_LOOPBACK + 1 };

static struct raw_caller stranger_at(const struct pair *pair, uint32_t host) {
    return raw_caller_open(host, transport_enet_address(pair->server.transport));
}

/* They know their slot and session, and of the two random numbers as many as the row says. */
TEST_EACH(a_caller_who_must_guess_gets_no_link_and_at_most_three_times_what_they_sent, 3) {
    struct pair *pair = pair_create(PAIR_ENET);
    struct raw_caller stranger = stranger_at(pair, STRANGER);
    raw_caller_request(&stranger);
    pair_run(pair, PAIR_STEP_MS);
    raw_caller_read(&stranger, false);
    struct raw_caller guesser = stranger;
    pair_run(pair, 2000);
    raw_caller_read(&stranger, false);
    ck_assert_uint_le(stranger.bytes_received, 3 * stranger.bytes_sent);
    for (uint16_t guess = 1; guess <= 200; guess++) {
        guesser.sequence = stranger.sequence + (row == 1 ? 0 : guess);
        guesser.time = stranger.time + (row == 2 ? 0 : guess);
        raw_caller_accept(&guesser, zeros, 100);
        pair_run(pair, 30);
    }
    raw_caller_read(&stranger, false);
    ck_assert_uint_eq(pair->server.opened, 0);
    ck_assert_uint_le(stranger.bytes_received, 3 * guesser.bytes_sent);
    ck_assert(pair->server.transport->ops->is_idle(pair->server.transport));
}

TEST(what_a_caller_must_echo_is_never_the_same_twice) {
    struct pair *pair = pair_create(PAIR_ENET);
    struct raw_caller stranger = stranger_at(pair, STRANGER);
    uint32_t ones = 0, zero_bits = 0;
    for (int i = 0; i < 64; i++) {
        raw_caller_request(&stranger);
        pair_run(pair, 30);
        raw_caller_read(&stranger, false);
        ones |= (uint32_t)stranger.sequence << 16 | stranger.time;
        zero_bits |= ~((uint32_t)stranger.sequence << 16 | stranger.time);
    }
    ck_assert(ones == UINT32_MAX && zero_bits == UINT32_MAX);
}

TEST(a_handshake_survives_the_loss_of_its_last_ack) {
    struct pair *pair = pair_create(PAIR_ENET);
    struct raw_caller caller = stranger_at(pair, STRANGER);
    raw_caller_request(&caller);
    pair_run(pair, PAIR_STEP_MS);
    raw_caller_read(&caller, false);
    pair_run(pair, 400);
    raw_caller_read(&caller, true);
    pair_run(pair, PAIR_STEP_MS);
    ck_assert(caller.answers == 2 && pair->server.opened == 1);
}

/* Every slot is taken, by 300 addresses that never answer. */
TEST(half_open_connections_do_not_crowd_out_a_client_and_are_soon_forgotten) {
    enum { ADDRESSES = 300, EACH = 16 };
    struct pair *pair = pair_create(PAIR_ENET);
    struct transport *server = pair->server.transport;
    for (uint32_t i = 0; i < ADDRESSES; i++) {
        struct raw_caller stranger = stranger_at(pair, STRANGER + i);
        for (int k = 0; k < EACH; k++)
            raw_caller_request(&stranger);
        close(stranger.socket);
        pair_run(pair, PAIR_STEP_MS);
    }
    uint64_t start_ms = pair->now_ms;
    pair_connect(pair);
    ck_assert_uint_lt(pair->now_ms - start_ms, 600);
    server->ops->drop(server, pair->server.link, 0);
    pair_run(pair, 5100);
    ck_assert(server->ops->is_idle(server));
    ck_assert_uint_ge(server->stats.refused, ADDRESSES * EACH);
}

TEST(fragments_that_do_not_fit_together_end_the_link) {
    struct pair *pair = pair_create(PAIR_ENET);
    struct raw_caller caller = stranger_at(pair, STRANGER);
    raw_caller_request(&caller);
    pair_run(pair, PAIR_STEP_MS);
    raw_caller_read(&caller, true);
    struct enet_command past_the_end = {ENET_FRAGMENT | ENET_WANTS_ACK, CHANNEL_RELIABLE, htons(1),
                                        .fragment = {.size = htons(8), .message_size = htonl(4)}};
    raw_caller_send(&caller, &past_the_end, enet_command_bytes(ENET_FRAGMENT) + 8);
    pair_run(pair, PAIR_STEP_MS);
    ck_assert(pair->server.closed == 1 && pair->server.received[CHANNEL_RELIABLE] == 0);
}
