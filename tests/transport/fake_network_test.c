#include "proto/wire.h"
#include "tests/support/test.h"
#include "tests/transport/rig.h"

TEST(a_message_takes_half_the_round_trip) {
    struct rig *rig = rig_create_connected(RIG_FAKE);
    struct transport *server = rig->server.transport;
    fake_network_set_link_path(server, rig->server.link, (struct fake_path){.round_trip_ms = 200});
    side_send(&rig->server, CHANNEL_SNAPSHOTS, 1, 4);
    server->ops->flush(server, rig->now_ms);
    rig_run(rig, 100 - RIG_STEP_MS);
    ck_assert_uint_eq(rig->client.received[CHANNEL_SNAPSHOTS], 0);
    rig_run(rig, RIG_STEP_MS);
    ck_assert_uint_eq(rig->client.received[CHANNEL_SNAPSHOTS], 1);
    ck_assert_uint_eq(side_describe(&rig->client).round_trip_ms, 200);
}

TEST(stalled_acks_let_messages_through_but_the_backlog_stays) {
    struct rig *rig = rig_create_connected(RIG_FAKE);
    rig_set_path(rig, (struct fake_path){.acks_stalled = true});
    side_send(&rig->server, CHANNEL_RELIABLE, 1, 500);
    rig_run(rig, 10000);
    ck_assert_uint_eq(rig->client.received[CHANNEL_RELIABLE], 1);
    ck_assert_uint_eq(side_describe(&rig->server).backlog_bytes, 500);
}

TEST(a_path_can_narrow_unreliable_messages) {
    struct rig *rig = rig_create_connected(RIG_FAKE);
    rig_set_path(rig, (struct fake_path){.unreliable_max_bytes = 548});
    ck_assert(side_send(&rig->server, CHANNEL_SNAPSHOTS, 1, 548));
    ck_assert(!side_send(&rig->server, CHANNEL_SNAPSHOTS, 1, 549));
}

TEST(a_caller_too_many_is_told_that_the_server_is_full) {
    struct rig *rig = rig_create(RIG_FAKE);
    struct transport *crowd = fake_network_add(rig->network, (struct address){1, 1}, RIG_LINKS);
    uint32_t link;
    for (int i = 0; i < RIG_LINKS; i++)
        ck_assert(crowd->ops->connect(crowd, rig->address, rig->now_ms, &link));
    struct transport *client = rig->client.transport;
    ck_assert(client->ops->connect(client, rig->address, rig->now_ms, &link));
    rig_run(rig, 100);
    ck_assert_uint_eq(rig->client.reason, NEST__GOODBYE__REASON__SERVER_FULL);
}
