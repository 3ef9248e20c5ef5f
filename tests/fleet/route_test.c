/* Which server a login ends up on. */
#include "tests/fleet/trio.h"

static void expect_together(const struct client *one, const struct client *other) {
    ck_assert_str_eq(one->welcome->room_instance, other->welcome->room_instance);
}

TEST_SEEDS(friends_meet_whichever_server_each_reached, 9) {
    TRIO(NULL);
    struct harness *servers[] = {first, second, third};
    struct harness *hosts = servers[row / 3];
    struct harness *friends = servers[row % 3];
    struct client *host = trio_join(&hosts, VISITOR(.room = "den"));
    expect_together(host, trio_join(&friends, VISITOR(.room = "den")));
    ck_assert(hosts == servers[row / 3] && friends == hosts);
    ck_assert_int_eq(test_store_count_players(first->store), 2);
    trio_stop();
}

TEST(friends_who_arrive_in_the_same_tick_meet) {
    TRIO(NULL);
    struct client *one = harness_connect(first, VISITOR(0));
    struct client *other = harness_connect(second, VISITOR(0));
    harness_send_join(one, VISITOR(.room = "den"));
    harness_send_join(other, VISITOR(.room = "den"));
    ck_assert_ptr_eq(trio_await_redirect(other, REASON(ELSEWHERE)), first);
    expect_together(harness_join(first, VISITOR(.room = "den")), one);
    trio_stop();
}

TEST(a_claim_holds_while_its_player_waits_for_their_profile) {
    TRIO(NULL);
    struct client *old = harness_join(third, VISITOR(0));
    third->is_frozen = true;
    struct client *slow = trio_call(first, AGAIN(old, .room = "den"));
    harness_join(first, VISITOR(0));
    trio_settle();
    ck_assert(!slow->welcome);
    struct client *friend = trio_call(second, VISITOR(.room = "den"));
    ck_assert_ptr_eq(trio_await_redirect(friend, REASON(ELSEWHERE)), first);
    trio_stop();
}

TEST(a_public_room_can_be_named_on_any_server_as_soon_as_it_is_open) {
    TRIO(NULL);
    struct client *stranger = harness_join(second, VISITOR(0));
    struct client *host = harness_join(first, VISITOR(0));
    ck_assert_str_ne(host->welcome->room, stranger->welcome->room);
    struct harness *at = second;
    expect_together(host, trio_join(&at, VISITOR(.room = host->welcome->room)));
    trio_stop();
}

TEST_EACH(a_name_is_free_once_its_room_has_closed_or_never_opened, 2) {
    TRIO(NULL);
    if (row == 0)
        harness_leave(first, harness_join(first, VISITOR(.room = "den")));
    else
        harness_expect_refusal(first, VISITOR(.room = "den", .secret = (uint8_t[SECRET_BYTES]){1}),
                               REASON(WRONG_SECRET));
    trio_settle();
    harness_join(second, VISITOR(.room = "den"));
    trio_stop();
}

TEST(a_room_whose_name_was_taken_during_a_lapse_gets_no_newcomers_until_it_is_free_again) {
    TRIO(NULL);
    struct client *old = harness_join(first, VISITOR(.room = "den"));
    trio_freeze(first);
    struct client *usurper = trio_call(second, VISITOR(.room = "den"));
    harness_run(second, SECOND_TICKS);
    ck_assert(!usurper->welcome && !usurper->is_closed);
    trio_lapse(first);
    RUN_UNTIL(second, usurper->welcome);

    first->is_frozen = false;
    struct harness *at = first;
    struct client *newcomer = trio_join(&at, VISITOR(.room = "den"));
    expect_together(usurper, newcomer);
    harness_leave(second, usurper);
    harness_leave(second, newcomer);
    trio_settle();
    at = third;
    expect_together(old, trio_join(&at, VISITOR(.room = "den")));
    trio_stop();
}

TEST(full_servers_share_out_newcomers_until_the_fleet_is_full) {
    TRIO("server.max_players=2");
    for (int i = 0; i < 6; i++) {
        struct harness *at = first;
        trio_join(&at, VISITOR(0));
    }
    ck_assert(harness_stats(second).players == 2 && harness_stats(third).players == 2);
    ck_assert_uint_eq(harness_stats(first).redirects, 4);
    trio_settle();

    struct client *last = trio_call(first, VISITOR(0));
    harness_expect_goodbye(first, last, REASON(SERVER_FULL));
    ck_assert_uint_eq(last->redirect.to.host, 0);
    ck_assert_int_eq(test_store_count_players(first->store), 6);
    trio_stop();
}

TEST_EACH(a_full_server_does_not_pass_on_who_would_only_come_back, 2) {
    TRIO("server.max_players=1");
    harness_join(first, VISITOR(.room = "den"));
    struct client *late = trio_call(first, row ? VISITOR(.room = "den") : VISITOR(.redirects = 3));
    harness_expect_goodbye(first, late, REASON(SERVER_FULL));
    ck_assert_uint_eq(late->redirect.to.host, 0);
    trio_stop();
}

TEST(a_full_server_still_knows_where_a_room_is_and_claims_none) {
    TRIO("server.max_players=2");
    struct client *host = harness_join(third, VISITOR(.room = "den"));
    server_set_overloaded(first->server, true);
    trio_settle();
    struct harness *at = first;
    expect_together(host, trio_join(&at, VISITOR(.room = "den")));
    at = first;
    trio_join(&at, VISITOR(.room = "lair"));
    ck_assert_ptr_eq(at, second);
    trio_stop();
}

TEST(nobody_is_sent_to_a_server_that_is_overloaded_or_silent) {
    TRIO(NULL);
    server_set_overloaded(first->server, true);
    server_set_overloaded(second->server, true);
    trio_freeze(third);
    trio_settle();
    struct client *client = trio_call(first, VISITOR(0));
    harness_expect_goodbye(first, client, REASON(SERVER_FULL));
    ck_assert_uint_eq(client->redirect.to.host, 0);
    trio_stop();
}

TEST(nobody_is_sent_to_a_server_that_gives_this_ones_address_as_its_own) {
    TRIO(NULL);
    server_set_public_address(second->server, (struct address){INADDR_LOOPBACK, 1});
    server_set_overloaded(first->server, true);
    trio_settle();
    trio_settle();
    for (int i = 0; i < 2; i++)
        ck_assert_ptr_eq(trio_await_redirect(trio_call(first, VISITOR(0)), REASON(SERVER_FULL)),
                         third);
    trio_stop();
}
