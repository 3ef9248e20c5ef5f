/* Which server a login ends up on. */
#include "tests/fleet/cluster.h"

static void expect_together(const struct client *one, const struct client *other) {
    ck_assert_str_eq(one->welcome->room_instance, other->welcome->room_instance);
}

TEST_SEEDS(friends_meet_whichever_server_each_reached, 9) {
    START_CLUSTER(NULL);
    struct harness *servers[] = {first, second, third};
    struct harness *hosts = servers[row / 3];
    struct harness *friends = servers[row % 3];
    struct client *host = cluster_join(&hosts, PLAYER(.room = "den"));
    expect_together(host, cluster_join(&friends, PLAYER(.room = "den")));
    ck_assert(hosts == servers[row / 3] && friends == hosts);
    ck_assert_int_eq(test_store_count_players(first->store), 2);
    cluster_stop();
}

TEST(friends_who_arrive_in_the_same_tick_meet) {
    START_CLUSTER(NULL);
    struct client *one = harness_connect(first, PLAYER(0));
    struct client *other = harness_connect(second, PLAYER(0));
    harness_send_join(one, PLAYER(.room = "den"));
    harness_send_join(other, PLAYER(.room = "den"));
    ck_assert_ptr_eq(cluster_await_redirect(other, REASON(ELSEWHERE)), first);
    expect_together(harness_join(first, PLAYER(.room = "den")), one);
    cluster_stop();
}

TEST(one_who_waits_for_their_profile_claims_no_room_and_follows_a_friend_who_does) {
    START_CLUSTER(NULL);
    struct client *old = harness_join(third, PLAYER(0));
    third->is_frozen = true;
    struct client *slow = cluster_send_join(first, AGAIN(old, .room = "den"));
    harness_join(first, PLAYER(0));
    cluster_settle();
    ck_assert(!slow->welcome);
    harness_join(second, PLAYER(.room = "den"));
    third->is_frozen = false;
    ck_assert_ptr_eq(cluster_await_redirect(slow, REASON(ELSEWHERE)), second);
    cluster_stop();
}

TEST(a_public_room_can_be_named_on_any_server_as_soon_as_it_is_open) {
    START_CLUSTER(NULL);
    struct client *stranger = harness_join(second, PLAYER(0));
    struct client *host = harness_join(first, PLAYER(0));
    ck_assert_str_ne(host->welcome->room, stranger->welcome->room);
    struct harness *at = second;
    expect_together(host, cluster_join(&at, PLAYER(.room = host->welcome->room)));
    cluster_stop();
}

TEST_EACH(a_name_is_free_once_its_room_has_closed_or_never_opened, 2) {
    START_CLUSTER(NULL);
    if (row == 0)
        harness_leave(first, harness_join(first, PLAYER(.room = "den")));
    else
        harness_expect_refusal(first, PLAYER(.room = "den", .secret = (uint8_t[SECRET_BYTES]){1}),
                               REASON(WRONG_SECRET));
    cluster_settle();
    harness_join(second, PLAYER(.room = "den"));
    cluster_stop();
}

TEST(a_room_whose_name_was_taken_during_a_lapse_gets_no_newcomers_until_it_is_free_again) {
    START_CLUSTER(NULL);
    struct client *old = harness_join(first, PLAYER(.room = "den"));
    cluster_freeze(first);
    struct client *usurper = cluster_send_join(second, PLAYER(.room = "den"));
    harness_run(second, SECOND_TICKS);
    ck_assert(!usurper->welcome && !usurper->is_closed);
    cluster_expire_lease(first);
    RUN_UNTIL(second, usurper->welcome);

    first->is_frozen = false;
    struct harness *at = first;
    struct client *newcomer = cluster_join(&at, PLAYER(.room = "den"));
    expect_together(usurper, newcomer);
    harness_leave(second, usurper);
    harness_leave(second, newcomer);
    cluster_settle();
    at = third;
    expect_together(old, cluster_join(&at, PLAYER(.room = "den")));
    cluster_stop();
}

TEST(full_servers_share_out_newcomers_until_the_fleet_is_full) {
    START_CLUSTER("server.max_players=2");
    for (int i = 0; i < 6; i++) {
        struct harness *at = first;
        cluster_join(&at, PLAYER(0));
    }
    ck_assert(harness_stats(second).play.players == 2 && harness_stats(third).play.players == 2);
    ck_assert_uint_eq(harness_stats(first).redirects, 4);
    cluster_settle();

    struct client *last = cluster_send_join(first, PLAYER(0));
    harness_expect_goodbye(first, last, REASON(SERVER_FULL));
    ck_assert_uint_eq(last->redirect.to.port, 0);
    ck_assert_int_eq(test_store_count_players(first->store), 6);
    cluster_stop();
}

TEST_EACH(a_full_server_does_not_pass_on_who_would_only_come_back, 2) {
    START_CLUSTER("server.max_players=1");
    harness_join(first, PLAYER(.room = "den"));
    struct client *late =
        cluster_send_join(first, row ? PLAYER(.room = "den") : PLAYER(.redirects = 3));
    harness_expect_goodbye(first, late, REASON(SERVER_FULL));
    ck_assert_uint_eq(late->redirect.to.port, 0);
    cluster_stop();
}

TEST(a_full_server_still_knows_where_a_room_is_and_claims_none) {
    START_CLUSTER("server.max_players=2");
    struct client *host = harness_join(third, PLAYER(.room = "den"));
    server_set_overloaded(first->server, true);
    cluster_settle();
    struct harness *at = first;
    expect_together(host, cluster_join(&at, PLAYER(.room = "den")));
    at = first;
    cluster_join(&at, PLAYER(.room = "lair"));
    ck_assert_ptr_eq(at, second);
    cluster_stop();
}

TEST(nobody_is_sent_to_a_server_that_is_overloaded_or_silent) {
    START_CLUSTER(NULL);
    server_set_overloaded(first->server, true);
    server_set_overloaded(second->server, true);
    cluster_freeze(third);
    cluster_settle();
    struct client *client = cluster_send_join(first, PLAYER(0));
    harness_expect_goodbye(first, client, REASON(SERVER_FULL));
    ck_assert_uint_eq(client->redirect.to.port, 0);
    cluster_stop();
}

TEST(nobody_is_sent_to_a_server_that_gives_this_ones_address_as_its_own) {
    START_CLUSTER(NULL);
    server_set_public_address(second->server, (struct address){ip_from_v4(INADDR_LOOPBACK), 1});
    server_set_overloaded(first->server, true);
    cluster_settle();
    cluster_settle();
    for (int i = 0; i < 2; i++)
        ck_assert_ptr_eq(
            cluster_await_redirect(cluster_send_join(first, PLAYER(0)), REASON(SERVER_FULL)),
            third);
    cluster_stop();
}
