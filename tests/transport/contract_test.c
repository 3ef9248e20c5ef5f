/* What transport.h promises. Every test runs on the simulated network, on ENet and on WebSockets.
 */
#include "proto/wire.h"
#include "tests/support/test.h"
#include "tests/transport/pair.h"
#include "transport/websocket.h"

static bool is_idle(const struct side *side) {
    return side->transport->ops->is_idle(side->transport);
}

static void close_link(struct side *side, uint32_t reason) {
    side->transport->ops->close(side->transport, side->link, reason);
}

TEST_EACH(a_connection_request_opens_a_link_at_both_ends, PAIR_KINDS) {
    struct pair *pair = pair_create(row);
    ck_assert(is_idle(&pair->server) && is_idle(&pair->client));
    pair_connect(pair);
    ck_assert(!is_idle(&pair->server) && !is_idle(&pair->client));
    ck_assert_uint_eq(side_describe(&pair->client).address.port, pair->endpoint.address.port);
    ck_assert_uint_eq(ip_to_v4(side_describe(&pair->server).address.host), INADDR_LOOPBACK);
}

TEST_EACH(each_channel_carries_its_own_messages, PAIR_KINDS) {
    struct pair *pair = pair_create_connected(row);
    for (unsigned channel = 0; channel < CHANNEL_COUNT; channel++)
        ck_assert(side_send(&pair->client, channel, 10 + channel, 100));
    pair_run(pair, 50);
    for (unsigned channel = 0; channel < CHANNEL_COUNT; channel++) {
        ck_assert_uint_eq(pair->server.received[channel], 1);
        ck_assert_uint_eq(pair->server.numbers[channel][0], 10 + channel);
    }
    ck_assert_uint_ge(pair->client.transport->stats.bytes_sent, 300);
    ck_assert_uint_ge(pair->server.transport->stats.bytes_received, 300);
}

TEST_EACH(the_longest_messages_arrive_and_longer_ones_are_refused, PAIR_KINDS) {
    struct pair *pair = pair_create_connected(row);
    size_t limit = side_describe(&pair->server).unreliable_max_bytes;
    ck_assert_uint_eq(limit, row == PAIR_WEBSOCKET ? WEBSOCKET_UNRELIABLE_MAX_BYTES
                                                   : FAKE_UNRELIABLE_MAX_BYTES);
    ck_assert(!side_send(&pair->server, CHANNEL_SNAPSHOTS, 1, limit + 1));
    ck_assert(side_send(&pair->server, CHANNEL_SNAPSHOTS, 1, limit));
    pair_run(pair, 50);
    ck_assert_uint_eq(pair->client.last_size, limit);

    ck_assert(!side_send(&pair->server, CHANNEL_RELIABLE, 1, SERVER_MESSAGE_MAX_BYTES + 1));
    ck_assert(side_send(&pair->server, CHANNEL_RELIABLE, 1, SERVER_MESSAGE_MAX_BYTES));
    pair_run(pair, 1000);
    ck_assert_uint_eq(pair->client.last_size, SERVER_MESSAGE_MAX_BYTES);
}

TEST_EACH(a_bad_path_keeps_order_and_loses_only_unreliable_messages, PAIR_DATAGRAM_KINDS) {
    enum { SENT = 2000 };
    struct pair *pair = pair_create_connected(row);
    pair_set_path(pair,
                  (struct fake_path){.round_trip_ms = 150, .jitter_ms = 40, .loss_percent = 10});
    for (uint32_t i = 0; i < SENT; i++) {
        side_send(&pair->server, CHANNEL_RELIABLE, i, 20);
        side_send(&pair->server, CHANNEL_SNAPSHOTS, i, FAKE_UNRELIABLE_MAX_BYTES);
        pair_run(pair, 30);
    }
    pair_run(pair, 4000);

    const struct side *client = &pair->client;
    ck_assert_uint_eq(client->closed + pair->server.closed, 0);
    ck_assert_uint_eq(client->received[CHANNEL_RELIABLE], SENT);
    for (uint32_t i = 0; i < SENT; i++)
        ck_assert_uint_eq(client->numbers[CHANNEL_RELIABLE][i], i);
    const uint32_t *snapshots = client->numbers[CHANNEL_SNAPSHOTS];
    for (uint32_t i = 1; i < client->received[CHANNEL_SNAPSHOTS]; i++)
        ck_assert_uint_gt(snapshots[i], snapshots[i - 1]);
    ck_assert_double_eq_tol(client->received[CHANNEL_SNAPSHOTS], SENT * 0.9, SENT * 0.05);
    ck_assert_double_eq_tol(side_describe(&pair->server).round_trip_ms, 160, 25);
}

TEST_EACH(a_quiet_link_survives_twenty_minutes_of_loss, PAIR_KINDS) {
    struct pair *pair = pair_create_connected(row);
    pair_set_path(pair, (struct fake_path){.round_trip_ms = 150, .loss_percent = 10});
    for (int i = 0; i < 20 * 60 * 20; i++) {
        pair->now_ms += 50 - PAIR_STEP_MS;
        pair_run(pair, PAIR_STEP_MS);
    }
    ck_assert_uint_eq(pair->client.closed + pair->server.closed, 0);
}

TEST_EACH(a_dead_link_is_noticed_in_about_five_seconds, PAIR_KINDS) {
    struct pair *pair = pair_create_connected(row);
    pair_set_path(pair, (struct fake_path){.is_cut = true});
    pair_run(pair, 4000);
    ck_assert_uint_eq(pair->client.closed + pair->server.closed, 0);
    pair_run(pair, 1700);
    ck_assert(pair->client.closed == 1 && pair->server.closed == 1);
    ck_assert_uint_eq(pair->client.reason, 0);
    ck_assert(is_idle(&pair->server) && is_idle(&pair->client));
}

TEST_EACH(an_unanswered_request_ends_in_about_five_seconds, PAIR_KINDS) {
    struct pair *pair = pair_create(row);
    pair_set_path(pair, (struct fake_path){.is_cut = true});
    struct transport *client = pair->client.transport;
    ck_assert(client->ops->connect(client, &pair->endpoint, pair->now_ms, &pair->client.link));
    ck_assert(!side_send(&pair->client, CHANNEL_RELIABLE, 1, 4));
    pair_run(pair, 5700);
    ck_assert(pair->client.opened == 0 && pair->client.closed == 1);
}

TEST_EACH(the_backlog_is_what_has_not_been_acknowledged, PAIR_KINDS) {
    struct pair *pair = pair_create_connected(row);
    pair_set_path(pair, (struct fake_path){.is_cut = true});
    side_send(&pair->server, CHANNEL_RELIABLE, 1, 5000);
    side_send(&pair->server, CHANNEL_SNAPSHOTS, 1, 100);
    pair_run(pair, 2000);
    ck_assert_uint_eq(side_describe(&pair->server).backlog_bytes, 5000);
    pair_set_path(pair, (struct fake_path){0});
    pair_run(pair, 2000);
    ck_assert_uint_eq(side_describe(&pair->server).backlog_bytes, 0);
    ck_assert_uint_eq(pair->client.received[CHANNEL_RELIABLE], 1);
}

TEST_EACH(close_delivers_what_is_queued_and_then_the_reason, PAIR_KINDS) {
    struct pair *pair = pair_create_connected(row);
    side_send(&pair->server, CHANNEL_RELIABLE, 7, 3000);
    close_link(&pair->server, 42);
    ck_assert(!is_idle(&pair->server));
    pair_run(pair, 100);
    ck_assert_uint_eq(pair->client.received[CHANNEL_RELIABLE], 1);
    ck_assert(pair->client.closed == 1 && pair->server.closed == 0);
    ck_assert_uint_eq(pair->client.reason, 42);
    ck_assert(is_idle(&pair->server) && is_idle(&pair->client));
}

TEST_EACH(close_gives_up_after_two_seconds, PAIR_KINDS) {
    struct pair *pair = pair_create_connected(row);
    pair_set_path(pair, (struct fake_path){.is_cut = true});
    side_send(&pair->server, CHANNEL_RELIABLE, 7, 10);
    close_link(&pair->server, 42);
    pair_run(pair, 2000 - PAIR_STEP_MS);
    ck_assert(!is_idle(&pair->server));
    pair_run(pair, PAIR_STEP_MS);
    ck_assert(is_idle(&pair->server));
}

TEST_EACH(drop_forgets_the_link_at_once_and_sends_the_reason, PAIR_KINDS) {
    struct pair *pair = pair_create_connected(row);
    pair->server.transport->ops->drop(pair->server.transport, pair->server.link, 9);
    ck_assert(is_idle(&pair->server));
    pair_run(pair, 50);
    ck_assert_uint_eq(pair->client.reason, 9);
}

TEST_EACH(no_event_names_a_link_after_it_is_closed, PAIR_KINDS) {
    struct pair *pair = pair_create_connected(row);
    struct transport *client = pair->client.transport;
    side_send(&pair->client, CHANNEL_RELIABLE, 3, 10);
    side_send(&pair->client, CHANNEL_RELIABLE, 4, 10);
    client->ops->flush(client, pair->now_ms);
    pair_forward(pair);

    struct transport *server = pair->server.transport;
    struct transport_event event;
    server->ops->receive(server, pair->now_ms);
    ck_assert(server->ops->next_event(server, &event));
    close_link(&pair->server, 1);
    ck_assert(!server->ops->next_event(server, &event));
}

TEST_EACH(links_share_a_socket_until_none_is_free_and_are_then_reused, PAIR_KINDS) {
    struct pair *pair = pair_create(row);
    for (int i = 0; i < PAIR_LINKS; i++)
        pair_connect(pair);
    uint32_t link;
    struct transport *client = pair->client.transport;
    ck_assert(!client->ops->connect(client, &pair->endpoint, pair->now_ms, &link));
    close_link(&pair->client, 1);
    pair_run(pair, 50);
    pair_connect(pair);
    ck_assert_uint_eq(pair->server.closed, 1);
    ck_assert_uint_lt(pair->server.link, PAIR_LINKS);
}
