/* What transport.h promises. Every test runs on the simulated network and on ENet. */
#include "proto/wire.h"
#include "tests/support/test.h"
#include "tests/transport/rig.h"

static bool is_idle(const struct side *side) {
    return side->transport->ops->is_idle(side->transport);
}

static void close_link(struct side *side, uint32_t reason) {
    side->transport->ops->close(side->transport, side->link, reason);
}

TEST_EACH(a_connection_request_opens_a_link_at_both_ends, RIG_KINDS) {
    struct rig *rig = rig_create(row);
    ck_assert(is_idle(&rig->server) && is_idle(&rig->client));
    rig_connect(rig);
    ck_assert(!is_idle(&rig->server) && !is_idle(&rig->client));
    ck_assert_uint_eq(side_describe(&rig->client).address.port, rig->address.port);
    ck_assert_uint_eq(side_describe(&rig->server).address.host, INADDR_LOOPBACK);
}

TEST_EACH(each_channel_carries_its_own_messages, RIG_KINDS) {
    struct rig *rig = rig_create_connected(row);
    for (unsigned channel = 0; channel < CHANNEL_COUNT; channel++)
        ck_assert(side_send(&rig->client, channel, 10 + channel, 100));
    rig_run(rig, 50);
    for (unsigned channel = 0; channel < CHANNEL_COUNT; channel++) {
        ck_assert_uint_eq(rig->server.received[channel], 1);
        ck_assert_uint_eq(rig->server.numbers[channel][0], 10 + channel);
    }
    ck_assert_uint_ge(rig->client.transport->stats.bytes_sent, 300);
    ck_assert_uint_ge(rig->server.transport->stats.bytes_received, 300);
}

TEST_EACH(the_longest_messages_arrive_and_longer_ones_are_refused, RIG_KINDS) {
    struct rig *rig = rig_create_connected(row);
    size_t limit = side_describe(&rig->server).unreliable_max_bytes;
    ck_assert_uint_eq(limit, FAKE_UNRELIABLE_MAX_BYTES);
    ck_assert(!side_send(&rig->server, CHANNEL_SNAPSHOTS, 1, limit + 1));
    ck_assert(side_send(&rig->server, CHANNEL_SNAPSHOTS, 1, limit));
    rig_run(rig, 50);
    ck_assert_uint_eq(rig->client.last_size, limit);

    ck_assert(!side_send(&rig->server, CHANNEL_RELIABLE, 1, SERVER_MESSAGE_MAX_BYTES + 1));
    ck_assert(side_send(&rig->server, CHANNEL_RELIABLE, 1, SERVER_MESSAGE_MAX_BYTES));
    rig_run(rig, 1000);
    ck_assert_uint_eq(rig->client.last_size, SERVER_MESSAGE_MAX_BYTES);
}

TEST_EACH(a_bad_path_keeps_order_and_loses_only_unreliable_messages, RIG_KINDS) {
    enum { SENT = 2000 };
    struct rig *rig = rig_create_connected(row);
    rig_set_path(rig,
                 (struct fake_path){.round_trip_ms = 150, .jitter_ms = 40, .loss_percent = 10});
    for (uint32_t i = 0; i < SENT; i++) {
        side_send(&rig->server, CHANNEL_RELIABLE, i, 20);
        side_send(&rig->server, CHANNEL_SNAPSHOTS, i, FAKE_UNRELIABLE_MAX_BYTES);
        rig_run(rig, 30);
    }
    rig_run(rig, 4000);

    const struct side *client = &rig->client;
    ck_assert_uint_eq(client->closed + rig->server.closed, 0);
    ck_assert_uint_eq(client->received[CHANNEL_RELIABLE], SENT);
    for (uint32_t i = 0; i < SENT; i++)
        ck_assert_uint_eq(client->numbers[CHANNEL_RELIABLE][i], i);
    const uint32_t *snapshots = client->numbers[CHANNEL_SNAPSHOTS];
    for (uint32_t i = 1; i < client->received[CHANNEL_SNAPSHOTS]; i++)
        ck_assert_uint_gt(snapshots[i], snapshots[i - 1]);
    ck_assert_double_eq_tol(client->received[CHANNEL_SNAPSHOTS], SENT * 0.9, SENT * 0.05);
    ck_assert_double_eq_tol(side_describe(&rig->server).round_trip_ms, 160, 25);
}

TEST_EACH(a_quiet_link_survives_twenty_minutes_of_loss, RIG_KINDS) {
    struct rig *rig = rig_create_connected(row);
    rig_set_path(rig, (struct fake_path){.round_trip_ms = 150, .loss_percent = 10});
    for (int i = 0; i < 20 * 60 * 20; i++) {
        rig->now_ms += 50 - RIG_STEP_MS;
        rig_run(rig, RIG_STEP_MS);
    }
    ck_assert_uint_eq(rig->client.closed + rig->server.closed, 0);
}

TEST_EACH(a_dead_link_is_noticed_in_about_five_seconds, RIG_KINDS) {
    struct rig *rig = rig_create_connected(row);
    rig_set_path(rig, (struct fake_path){.is_cut = true});
    rig_run(rig, 4000);
    ck_assert_uint_eq(rig->client.closed + rig->server.closed, 0);
    rig_run(rig, 1700);
    ck_assert(rig->client.closed == 1 && rig->server.closed == 1);
    ck_assert_uint_eq(rig->client.reason, 0);
    ck_assert(is_idle(&rig->server) && is_idle(&rig->client));
}

TEST_EACH(an_unanswered_request_ends_in_about_five_seconds, RIG_KINDS) {
    struct rig *rig = rig_create(row);
    rig_set_path(rig, (struct fake_path){.is_cut = true});
    struct transport *client = rig->client.transport;
    ck_assert(client->ops->connect(client, rig->address, rig->now_ms, &rig->client.link));
    ck_assert(!side_send(&rig->client, CHANNEL_RELIABLE, 1, 4));
    rig_run(rig, 5700);
    ck_assert(rig->client.opened == 0 && rig->client.closed == 1);
}

TEST_EACH(the_backlog_is_what_has_not_been_acknowledged, RIG_KINDS) {
    struct rig *rig = rig_create_connected(row);
    rig_set_path(rig, (struct fake_path){.is_cut = true});
    side_send(&rig->server, CHANNEL_RELIABLE, 1, 5000);
    side_send(&rig->server, CHANNEL_SNAPSHOTS, 1, 100);
    rig_run(rig, 2000);
    ck_assert_uint_eq(side_describe(&rig->server).backlog_bytes, 5000);
    rig_set_path(rig, (struct fake_path){0});
    rig_run(rig, 2000);
    ck_assert_uint_eq(side_describe(&rig->server).backlog_bytes, 0);
    ck_assert_uint_eq(rig->client.received[CHANNEL_RELIABLE], 1);
}

TEST_EACH(close_delivers_what_is_queued_and_then_the_reason, RIG_KINDS) {
    struct rig *rig = rig_create_connected(row);
    side_send(&rig->server, CHANNEL_RELIABLE, 7, 3000);
    close_link(&rig->server, 42);
    ck_assert(!is_idle(&rig->server));
    rig_run(rig, 100);
    ck_assert_uint_eq(rig->client.received[CHANNEL_RELIABLE], 1);
    ck_assert(rig->client.closed == 1 && rig->server.closed == 0);
    ck_assert_uint_eq(rig->client.reason, 42);
    ck_assert(is_idle(&rig->server) && is_idle(&rig->client));
}

TEST_EACH(close_gives_up_after_two_seconds, RIG_KINDS) {
    struct rig *rig = rig_create_connected(row);
    rig_set_path(rig, (struct fake_path){.is_cut = true});
    side_send(&rig->server, CHANNEL_RELIABLE, 7, 10);
    close_link(&rig->server, 42);
    rig_run(rig, 2000 - RIG_STEP_MS);
    ck_assert(!is_idle(&rig->server));
    rig_run(rig, RIG_STEP_MS);
    ck_assert(is_idle(&rig->server));
}

TEST_EACH(drop_forgets_the_link_at_once_and_sends_the_reason, RIG_KINDS) {
    struct rig *rig = rig_create_connected(row);
    rig->server.transport->ops->drop(rig->server.transport, rig->server.link, 9);
    ck_assert(is_idle(&rig->server));
    rig_run(rig, 50);
    ck_assert_uint_eq(rig->client.reason, 9);
}

TEST_EACH(no_event_names_a_link_after_it_is_closed, RIG_KINDS) {
    struct rig *rig = rig_create_connected(row);
    struct transport *client = rig->client.transport;
    side_send(&rig->client, CHANNEL_RELIABLE, 3, 10);
    side_send(&rig->client, CHANNEL_RELIABLE, 4, 10);
    client->ops->flush(client, rig->now_ms);
    rig_forward(rig);

    struct transport *server = rig->server.transport;
    struct transport_event event;
    server->ops->receive(server, rig->now_ms);
    ck_assert(server->ops->next_event(server, &event));
    close_link(&rig->server, 1);
    ck_assert(!server->ops->next_event(server, &event));
}

TEST_EACH(links_share_a_socket_until_none_is_free_and_are_then_reused, RIG_KINDS) {
    struct rig *rig = rig_create(row);
    for (int i = 0; i < RIG_LINKS; i++)
        rig_connect(rig);
    uint32_t link;
    struct transport *client = rig->client.transport;
    ck_assert(!client->ops->connect(client, rig->address, rig->now_ms, &link));
    close_link(&rig->client, 1);
    rig_run(rig, 50);
    rig_connect(rig);
    ck_assert_uint_eq(rig->server.closed, 1);
    ck_assert_uint_lt(rig->server.link, RIG_LINKS);
}
