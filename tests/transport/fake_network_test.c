#include "proto/wire.h"
#include "tests/support/test.h"
#include "tests/transport/pair.h"

TEST(a_message_takes_half_the_round_trip) {
    struct pair *pair = pair_create_connected(PAIR_FAKE);
    struct transport *server = pair->server.transport;
    fake_network_set_link_path(server, pair->server.link, (struct fake_path){.round_trip_ms = 200});
    side_send(&pair->server, CHANNEL_SNAPSHOTS, 1, 4);
    server->ops->flush(server, pair->now_ms);
    pair_run(pair, 100 - PAIR_STEP_MS);
    ck_assert_uint_eq(pair->client.received[CHANNEL_SNAPSHOTS], 0);
    pair_run(pair, PAIR_STEP_MS);
    ck_assert_uint_eq(pair->client.received[CHANNEL_SNAPSHOTS], 1);
    ck_assert_uint_eq(side_describe(&pair->client).round_trip_ms, 200);
}

TEST(stalled_acks_let_messages_through_but_the_backlog_stays) {
    struct pair *pair = pair_create_connected(PAIR_FAKE);
    pair_set_path(pair, (struct fake_path){.acks_stalled = true});
    side_send(&pair->server, CHANNEL_RELIABLE, 1, 500);
    pair_run(pair, 10000);
    ck_assert_uint_eq(pair->client.received[CHANNEL_RELIABLE], 1);
    ck_assert_uint_eq(side_describe(&pair->server).backlog_bytes, 500);
}

TEST(a_path_can_narrow_unreliable_messages) {
    struct pair *pair = pair_create_connected(PAIR_FAKE);
    pair_set_path(pair, (struct fake_path){.unreliable_max_bytes = 548});
    ck_assert(side_send(&pair->server, CHANNEL_SNAPSHOTS, 1, 548));
    ck_assert(!side_send(&pair->server, CHANNEL_SNAPSHOTS, 1, 549));
}

TEST(a_caller_too_many_is_told_that_the_server_is_full) {
    struct pair *pair = pair_create(PAIR_FAKE);
    struct transport *crowd =
        fake_network_add(pair->network, (struct address){ip_from_v4(1), 1}, PAIR_LINKS);
    uint32_t link;
    for (int i = 0; i < PAIR_LINKS; i++)
        ck_assert(crowd->ops->connect(crowd, &pair->endpoint, pair->now_ms, &link));
    struct transport *client = pair->client.transport;
    ck_assert(client->ops->connect(client, &pair->endpoint, pair->now_ms, &link));
    pair_run(pair, 100);
    ck_assert_uint_eq(pair->client.reason, NEST__GOODBYE__REASON__SERVER_FULL);
}
