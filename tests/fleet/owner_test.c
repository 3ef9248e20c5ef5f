/* One owner for a profile, whatever the servers go through. */
#include <stdlib.h>
#include <string.h>

#include "server/core/admin.h"
#include "tests/fleet/cluster.h"

static uint32_t players_on(const struct harness *harness) {
    return harness_stats(harness).play.players;
}

static void lose_link(struct client *client) {
    fake_network_set_path(client->transport, CUT_PATH);
    RUN_UNTIL(first, client->is_closed);
}

static void expect_still_waiting(const struct client *client, uint32_t ticks) {
    harness_run(first, ticks);
    ck_assert(!client->welcome && !client->is_closed);
}

/* ---- Handing over */

TEST(a_profile_follows_its_player_at_once_after_a_clean_quit) {
    START_CLUSTER(PLAIN_EGGS);
    struct client *here = harness_join(first, PLAYER(0));
    struct test_item egg = harness_earn_egg(first, here);
    harness_leave(first, here);

    uint64_t left_tick = first->tick;
    struct client *there = harness_join(second, AGAIN(here));
    ck_assert_uint_lt(first->tick - left_tick, SECOND_TICKS / 2);
    ck_assert_ptr_nonnull(test_inventory_find(&there->inventory, egg.id));
    ck_assert_uint_eq(harness_stats(first).handovers, 0);
    cluster_stop();
}

TEST(logging_in_elsewhere_hands_over_even_what_was_not_yet_saved) {
    START_CLUSTER("store.save_seconds=8");
    struct client *here = harness_join(first, PLAYER(0));
    harness_walk_to_treadmill(first, here);
    RUN_UNTIL(first, here->inventory.progress.speed > harness_stored_progress(first, here).speed);

    struct client *there = harness_join(second, AGAIN(here));
    harness_expect_goodbye(first, here, REASON(TAKEN_OVER));
    ck_assert_int_ge(there->inventory.progress.speed, here->inventory.progress.speed);
    ck_assert(players_on(first) == 0 && harness_stats(first).handovers == 1);
    ck_assert_uint_eq(harness_stats(first).accounts.fencings, 0);
    cluster_stop();
}

TEST(a_handover_waits_for_an_egg_that_is_on_its_way_to_the_database) {
    START_CLUSTER(PLAIN_EGGS);
    struct client *here = harness_join(first, PLAYER(0));
    test_store_fail_commits(first->store, true);
    harness_deliver(first, here);
    struct client *there = cluster_send_join(second, AGAIN(here));
    expect_still_waiting(there, 4 * SECOND_TICKS);

    test_store_fail_commits(first->store, false);
    RUN_UNTIL(first, there->welcome);
    ck_assert_uint_eq(there->inventory.count, 1);
    cluster_stop();
}

TEST(another_server_is_no_way_out_of_a_wait) {
    START_CLUSTER("player.respawn_seconds=4");
    struct client *here = harness_join(first, PLAYER(0));
    ck_assert(admin_kill(first->server, here->welcome->profile->id));
    harness_run(first, 1);
    harness_leave(first, here);
    struct client *there = cluster_send_join(second, AGAIN(here));
    expect_still_waiting(there, 3 * SECOND_TICKS);
    RUN_UNTIL(first, there->welcome);
    cluster_stop();
}

TEST_SEEDS(two_devices_that_race_for_a_profile_leave_one_owner, 12) {
    START_CLUSTER(PLAIN_EGGS);
    struct client *old = harness_join(first, PLAYER(0));
    struct harness *rivals[] = {row % 2 ? first : third, second};
    struct client *clients[2];
    for (size_t i = 0; i < 2; i++)
        clients[i] = harness_connect(rivals[i], PLAYER(0));
    client_send_leave(old);
    harness_send_join(clients[1], AGAIN(old));
    harness_run(first, (uint32_t)row / 2);
    harness_send_join(clients[0], AGAIN(old));
    harness_run(first, 6 * SECOND_TICKS);

    ck_assert_uint_eq(players_on(first) + players_on(second) + players_on(third), 1);
    size_t winner = clients[0]->is_closed;
    ck_assert_uint_eq(clients[!winner]->goodbye_reason, REASON(TAKEN_OVER));
    harness_earn_egg(rivals[winner], clients[winner]);
    cluster_stop();
}

TEST_EACH(a_login_that_is_given_up_on_leaves_no_lease_behind, 3) {
    START_CLUSTER(NULL);
    struct client *guest = harness_join(first, PLAYER(0));
    harness_leave(first, guest);
    cluster_settle();
    struct client *hasty = cluster_send_join(second, AGAIN(guest));
    harness_run(first, (uint32_t)row);
    client_send_leave(hasty);
    cluster_settle();

    second->is_frozen = true;
    harness_join(third, AGAIN(guest));
    cluster_stop();
}

/* The Join waits in the socket, or else as a job for the store, and its client goes elsewhere. */
TEST_EACH(a_login_that_was_held_up_does_not_take_the_profile_from_a_later_one, 2) {
    START_CLUSTER(NULL);
    struct client *guest = harness_join(first, PLAYER(0));
    harness_leave(first, guest);
    cluster_settle();
    struct client *stale = cluster_send_join(second, AGAIN(guest));
    second->is_frozen = row == 0;
    test_store_stall(second->store, row == 1);
    harness_run(first, 4 * SECOND_TICKS);

    struct client *playing = harness_join(third, AGAIN(guest));
    second->is_frozen = false;
    test_store_stall(second->store, false);
    harness_expect_goodbye(first, stale, REASON(STORE_UNAVAILABLE));
    cluster_settle();
    ck_assert(!playing->is_closed && players_on(third) == 1);
    cluster_stop();
}

TEST(a_player_who_quits_while_commits_fail_is_released_afterwards) {
    START_CLUSTER(NULL);
    struct client *guest = harness_join(first, PLAYER(0));
    test_store_fail_commits(first->store, true);
    harness_leave(first, guest);
    harness_run(first, 4 * SECOND_TICKS);
    test_store_fail_commits(first->store, false);
    cluster_settle();
    ck_assert_uint_eq(cluster_find(guest).server, 0);
    cluster_stop();
}

TEST(a_lease_that_was_taken_unawares_goes_to_just_one_of_those_who_ask) {
    START_CLUSTER(NULL);
    struct client *guest = harness_join(third, PLAYER(0));
    harness_leave(third, guest);
    cluster_settle();
    for (struct client *unlucky = cluster_send_join(first, AGAIN(guest)); !unlucky->is_closed;
         harness_run(first, 1))
        test_store_lose_next_answer(first->store);
    harness_join(first, PLAYER(0));

    test_store_stall(first->store, true);
    cluster_send_join(second, AGAIN(guest));
    cluster_send_join(first, AGAIN(guest));
    cluster_settle();
    test_store_stall(first->store, false);
    uint64_t player = guest->welcome->profile->id;
    for (int tick = 0; tick < 4 * SECOND_TICKS; tick++) {
        harness_run(first, 1);
        ck_assert(!server_player_room(first->server, player) ||
                  cluster_read_player(player, "owner IS NOT NULL"));
    }
    ck_assert(!server_player_room(first->server, player) !=
              !server_player_room(second->server, player));
    cluster_stop();
}

TEST(a_login_that_shares_a_commit_with_a_release_does_not_play_without_the_lease) {
    START_CLUSTER(NULL);
    struct client *guest = harness_join(first, PLAYER(0));
    harness_leave(first, guest);
    cluster_settle();
    struct store_job unawares = {STORE_LOGIN, .login.credential = cluster_find(guest).credential};
    harness_ask_store(first, &unawares);
    profile_clear(&unawares.login.profile);

    test_store_fail_commits(first->store, true);
    struct client *here = cluster_send_join(first, AGAIN(guest));
    struct client *hasty = cluster_send_join(second, AGAIN(guest));
    harness_run(first, SECOND_TICKS + 10);
    client_send_leave(hasty);
    harness_run(first, 2);
    test_store_fail_commits(first->store, false);
    RUN_UNTIL(first, here->welcome);
    ck_assert(cluster_read_player(guest->welcome->profile->id, "owner IS NOT NULL"));
    cluster_stop();
}

/* ---- Coming back */

TEST(a_ticket_leads_back_to_the_character_and_its_egg) {
    START_CLUSTER(PLAIN_EGGS);
    struct client *lost = harness_join(first, PLAYER(0));
    ck_assert_uint_eq(lost->neighbour_count, 2);
    cluster_take_egg(first, lost);
    lose_link(lost);

    struct harness *at = second;
    struct client *back = cluster_join(&at, RESUMING(lost));
    ck_assert(at == first && back->welcome->resumed);
    ck_assert(client_self(back)->attributes[ATTRIBUTE_CARRYING]);
    cluster_stop();
}

TEST(a_login_that_waits_in_vain_for_a_heartbeat_is_told_of_the_database) {
    START_CLUSTER(NULL);
    struct client *old = harness_join(first, PLAYER(0));
    test_store_stall(first->store, true);
    harness_run(first, 5 * SECOND_TICKS);
    struct client *back = cluster_send_join(first, AGAIN(old));
    harness_expect_goodbye(first, back, REASON(STORE_UNAVAILABLE));
    ck_assert_ptr_nonnull(strstr(back->goodbye_text, "cannot reach its profiles"));
    cluster_stop();
}

TEST_EACH(a_device_that_was_taken_over_cannot_snatch_the_profile_back, 2) {
    START_CLUSTER(NULL);
    struct client *old = harness_join(first, PLAYER(0));
    lose_link(old);
    struct client *current = harness_join(second, AGAIN(old));

    struct client *knock = cluster_send_join(row ? first : third, RESUMING(old));
    ck_assert(cluster_await_redirect(knock, REASON(ELSEWHERE)) == second && knock->redirect.resume);
    harness_expect_refusal(second, RESUMING(old), REASON(TAKEN_OVER));
    cluster_settle();
    ck_assert(!current->is_closed);
    cluster_stop();
}

/* ---- Lapsing */

TEST(a_silent_server_keeps_its_players_until_its_lease_lapses) {
    START_CLUSTER(PLAIN_EGGS);
    struct client *stranded = harness_join(first, PLAYER(0));
    struct test_item egg = harness_earn_egg(first, stranded);
    cluster_freeze(first);
    struct client *early = cluster_send_join(second, RESUMING(stranded));
    expect_still_waiting(early, 6 * SECOND_TICKS);
    harness_expect_goodbye(second, early, REASON(STORE_UNAVAILABLE));

    cluster_expire_lease(first);
    struct client *back = harness_join(second, RESUMING(stranded));
    ck_assert(!back->welcome->resumed && test_inventory_find(&back->inventory, egg.id));
    cluster_stop();
}

TEST(a_lapse_alone_costs_nothing) {
    START_CLUSTER(PLAIN_EGGS);
    struct client *patient = harness_join(first, PLAYER(0));
    test_store_stall(first->store, true);
    harness_deliver(first, patient);
    cluster_expire_lease(first);

    first->is_frozen = false;
    test_store_stall(first->store, false);
    RUN_UNTIL(first, test_store_count_items(second->store) == 1);
    cluster_settle();
    ck_assert(players_on(first) == 1 && harness_stats(first).accounts.fencings == 0);
    cluster_stop();
}

TEST_EACH(a_server_that_thaws_cannot_write_over_its_successor, 2) {
    START_CLUSTER(PLAIN_EGGS);
    struct client *old = harness_join(first, PLAYER(0));
    struct test_item kept = harness_earn_egg(first, old);
    test_store_stall(first->store, true);
    if (row == 1)
        harness_deliver(first, old);
    cluster_expire_lease(first);

    struct client *current = harness_join(second, AGAIN(old));
    ck_assert_int_eq(harness_order(second, current, ORDER_SELL, kept.id, 0), OUTCOME_DONE);
    first->is_frozen = false;
    test_store_stall(first->store, false);
    RUN_UNTIL(first, players_on(first) == 0);
    ck_assert_uint_eq(harness_stats(first).accounts.fencings, 1);
    ck_assert_uint_eq(old->inventory.count, 1);

    harness_earn_egg(second, current);
    ck_assert_int_eq(test_store_count_items(second->store), 2);
    ck_assert_int_eq(harness_stored_progress(second, current).coins, EGG_PRICE);
    RUN_UNTIL(first, server_is_idle(first->server));
    cluster_stop();
}

TEST(the_fence_alone_stops_a_write_that_would_otherwise_be_the_next) {
    START_CLUSTER(PLAIN_EGGS);
    struct client *old = harness_join(first, PLAYER(0));
    test_store_stall(first->store, true);
    harness_deliver(first, old);
    cluster_expire_lease(first);
    struct client *current = harness_join(second, AGAIN(old));

    first->is_frozen = false;
    test_store_stall(first->store, false);
    RUN_UNTIL(first, server_is_idle(first->server));
    ck_assert_int_eq(test_store_count_items(second->store), 0);
    harness_earn_egg(second, current);
    cluster_stop();
}

TEST(a_server_that_thaws_shows_nobody_the_profile_that_it_remembers) {
    START_CLUSTER(PLAIN_EGGS);
    struct client *old = harness_join(first, PLAYER(0));
    cluster_expire_lease(first);
    struct client *between = harness_join(second, AGAIN(old));
    struct test_item egg = harness_earn_egg(second, between);

    test_store_stall(first->store, true);
    first->is_frozen = false;
    struct client *back = cluster_send_join(first, AGAIN(old));
    expect_still_waiting(back, SECOND_TICKS);
    test_store_stall(first->store, false);
    RUN_UNTIL(first, back->welcome);
    ck_assert_ptr_nonnull(test_inventory_find(&back->inventory, egg.id));
    harness_earn_egg(first, back);
    cluster_stop();
}

TEST(a_new_run_at_the_same_address_does_not_wait_for_the_dead_ones_lease) {
    START_CLUSTER(NULL);
    struct client *old = harness_join(first, PLAYER(.room = "den"));
    cluster_boot(first, NULL, 0);
    harness_run(first, 3);
    ck_assert_str_eq(harness_join(second, AGAIN(old, .room = "den"))->welcome->room, "den");
    cluster_stop();
}

/* ---- Stopping */

static uint8_t *suspend(struct harness *harness, size_t *size) {
    uint8_t *save = server_suspend(harness->server, size);
    harness_run(harness, 10);
    harness->is_frozen = true;
    return save;
}

TEST(a_restart_keeps_the_leases_the_rooms_and_the_egg_in_hand) {
    START_CLUSTER(PLAIN_EGGS);
    struct client *carrier = harness_join(first, PLAYER(.room = "den"));
    cluster_take_egg(first, carrier);
    size_t size;
    uint8_t *save = suspend(first, &size);
    struct client *friend = cluster_send_join(second, PLAYER(.room = "den"));
    expect_still_waiting(friend, SECOND_TICKS);

    ck_assert_int_eq(cluster_boot(first, save, size), SAVE_WHOLE);
    ck_assert_ptr_eq(cluster_await_redirect(friend, REASON(ELSEWHERE)), first);
    struct harness *at = third;
    struct client *back = cluster_join(&at, RESUMING(carrier, .room = "den"));
    ck_assert(at == first && client_self(back)->attributes[ATTRIBUTE_CARRYING]);
    harness_run(first, SECOND_TICKS);
    harness_walk_to(first, back, SPAWN_X);
    RUN_UNTIL(first, back->inventory.count == 1);
    free(save);
    cluster_stop();
}

TEST(a_save_is_void_for_whoever_was_taken_over_during_the_stop) {
    START_CLUSTER(PLAIN_EGGS);
    struct client *gone = harness_join(first, PLAYER(0));
    struct client *loyal = harness_join(first, PLAYER(0));
    test_store_fail_commits(first->store, true);
    harness_deliver(first, gone);
    harness_deliver(first, loyal);
    size_t size;
    uint8_t *save = suspend(first, &size);
    cluster_expire_lease(first);
    struct client *current = harness_join(second, AGAIN(gone));

    ck_assert_int_eq(cluster_boot(first, save, size), SAVE_WHOLE);
    ck_assert_uint_eq(harness_join(first, RESUMING(loyal))->inventory.count, 1);
    RUN_UNTIL(first, players_on(first) == 1);
    ck_assert_int_eq(test_store_count_items(first->store), 1);
    harness_earn_egg(second, current);
    free(save);
    cluster_stop();
}

TEST(a_copy_of_a_used_save_takes_nobody_from_the_run_that_used_it) {
    START_CLUSTER(PLAIN_EGGS);
    struct client *old = harness_join(first, PLAYER(0));
    size_t size;
    uint8_t *save = suspend(first, &size);
    ck_assert_int_eq(cluster_boot(first, save, size), SAVE_WHOLE);
    struct client *back = harness_join(first, RESUMING(old));
    cluster_settle();
    uint64_t holder = cluster_find(back).server;

    ck_assert_int_eq(cluster_boot(second, save, size), SAVE_WRITES_ONLY);
    cluster_settle();
    ck_assert_uint_eq(cluster_find(back).server, holder);
    harness_join(second, AGAIN(old));
    ck_assert(players_on(first) == 0 && harness_stats(first).handovers == 1);
    free(save);
    cluster_stop();
}

TEST(a_stop_that_keeps_no_rooms_frees_everything_once_it_is_saved) {
    START_CLUSTER(PLAIN_EGGS, "restart.keep_seconds=0");
    struct client *player = harness_join(first, PLAYER(.room = "den"));
    struct client *watcher = harness_join(third, PLAYER(0));
    test_store_fail_commits(first->store, true);
    harness_deliver(first, player);
    size_t size;
    free(server_suspend(first->server, &size));
    struct client *there = cluster_send_join(second, AGAIN(player, .room = "den"));
    expect_still_waiting(there, 2 * SECOND_TICKS);

    test_store_fail_commits(first->store, false);
    RUN_UNTIL(first, server_is_idle(first->server));
    first->is_frozen = true;
    RUN_UNTIL(second, there->welcome && watcher->neighbour_count == 1);
    ck_assert_uint_eq(there->inventory.count, 1);
    cluster_stop();
}
