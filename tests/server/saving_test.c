#include "tests/support/harness.h"

/* The two ways in which a store stops saving. */
static void break_store(struct harness *harness, int how, bool is_broken) {
    (how ? test_store_fail_commits : test_store_stall)(harness->store, is_broken);
}

static uint32_t jobs_waiting(struct harness *harness) {
    return store_jobs_waiting(test_store_get(harness->store));
}

/* ---- Nothing early */

TEST_EACH(an_egg_is_confirmed_only_once_it_is_stored, 2) {
    struct harness *harness = START(NULL);
    struct client *thief = harness_join(harness, PLAYER(0));
    break_store(harness, row, true);
    harness_deliver(harness, thief);
    harness_run(harness, 5 * SECOND_TICKS);
    ck_assert_uint_eq(harness_stats(harness).play.deliveries, 1);
    ck_assert_uint_eq(thief->inventory.count, 0);

    harness_leave(harness, thief);
    harness_run(harness, SECOND_TICKS);
    struct client *back = harness_join(harness, AGAIN(thief));
    ck_assert_uint_eq(back->inventory.count, 0);
    ck_assert_int_eq(back->inventory.progress.eggs_delivered, 0);

    break_store(harness, row, false);
    RUN_UNTIL(harness, back->inventory.count == 1);
    ck_assert_int_eq(test_store_count_items(harness->store), 1);
    ck_assert_uint_eq(harness_stats(harness).accounts.confirmations, 1);
    harness_stop(harness);
}

TEST_EACH(nothing_of_a_sale_or_a_purchase_shows_before_it_is_stored, 2) {
    struct harness *harness = START(PLAIN_EGGS, "treadmill.price=15");
    struct client *seller = harness_join(harness, PLAYER(0));
    struct test_item egg = harness_earn_egg(harness, seller);
    harness_walk_to_treadmill(harness, seller);
    break_store(harness, row, true);
    const struct client_order *sale = client_order(seller, ORDER_SELL, egg.id, 0);
    const struct client_order *purchase = client_order(seller, ORDER_UPGRADE, "", 1);
    harness_run(harness, 3 * SECOND_TICKS);
    ck_assert(!sale->is_answered && !purchase->is_answered);
    ck_assert_int_eq(seller->inventory.progress.coins, 0);

    struct client *back = harness_join(harness, RESUMING(seller));
    ck_assert_uint_eq(back->inventory.count, 1);
    ck_assert_int_eq(back->inventory.progress.coins, 0);
    ck_assert_uint_eq(back->inventory.progress.treadmill_level, 0);
    sale = client_order(back, ORDER_SELL, egg.id, 0);
    purchase = client_order(back, ORDER_UPGRADE, "", 1);
    harness_run(harness, SECOND_TICKS);
    ck_assert(!sale->is_answered && !purchase->is_answered);

    break_store(harness, row, false);
    RUN_UNTIL(harness, purchase->is_answered);
    ck_assert(back->orders[0].is_answered);
    ck_assert_int_eq(sale->outcome, OUTCOME_NO_SUCH_ITEM);
    ck_assert_int_eq(purchase->outcome, OUTCOME_DONE);
    ck_assert_uint_eq(back->inventory.count, 0);
    ck_assert_int_eq(back->inventory.progress.coins, EGG_PRICE - 15);
    ck_assert_int_eq(harness_stored_progress(harness, back).coins, EGG_PRICE - 15);
    harness_stop(harness);
}

TEST(a_sale_cut_short_by_a_crash_leaves_the_egg_and_no_coins) {
    struct harness *harness = START(PLAIN_EGGS);
    struct client *seller = harness_join(harness, PLAYER(0));
    struct test_item egg = harness_earn_egg(harness, seller);
    test_store_fail_commits(harness->store, true);
    client_order(seller, ORDER_SELL, egg.id, 0);
    harness_run(harness, SECOND_TICKS);
    harness_crash(harness);
    test_store_fail_commits(harness->store, false);

    struct client *back = harness_join(harness, RESUMING(seller));
    ck_assert_int_eq(back->inventory.progress.coins, 0);
    ck_assert_int_eq(harness_order(harness, back, ORDER_SELL, egg.id, 0), OUTCOME_DONE);
    ck_assert_int_eq(back->inventory.progress.coins, EGG_PRICE);
    harness_stop(harness);
}

TEST(a_commit_whose_answer_is_lost_counts_once) {
    struct harness *harness = START(PLAIN_EGGS);
    struct client *thief = harness_join(harness, PLAYER(0));
    test_store_lose_next_answer(harness->store);
    struct test_item egg = harness_earn_egg(harness, thief);
    test_store_lose_next_answer(harness->store);
    ck_assert_int_eq(harness_order(harness, thief, ORDER_SELL, egg.id, 0), OUTCOME_DONE);

    struct store_stats stats;
    store_read_stats(test_store_get(harness->store), &stats);
    ck_assert_uint_eq(stats.failed_commits, 2);
    ck_assert_int_eq(stats.eggs_delivered, 1);
    ck_assert_int_eq(test_store_count_items(harness->store), 1);
    ck_assert_int_eq(harness_stored_progress(harness, thief).coins, EGG_PRICE);
    harness_stop(harness);
}

/* ---- The bound on the queue */

TEST_EACH(a_full_queue_refuses_anything_new_but_takes_the_egg_in_hand, 2) {
    enum { QUEUE_SIZE = 16 };
    struct harness *harness = START(PLAIN_EGGS, "store.queue_size=16");
    struct client *thief = harness_join(harness, PLAYER(0));
    struct client *late = harness_join(harness, PLAYER(0));
    break_store(harness, row, true);
    for (int trip = 0; trip < QUEUE_SIZE - 1; trip++)
        harness_deliver(harness, thief);
    harness_walk_to(harness, late, BIG_NEST_X - 17);
    harness_walk_to(harness, thief, SMALL_NEST_X);
    ck_assert_int_eq(harness_take(harness, thief, SMALL_NEST), OUTCOME_DONE);
    ck_assert_int_eq(harness_take(harness, late, BIG_NEST), OUTCOME_DONE);
    client_steer(thief, -1, 0);
    harness_walk_to(harness, late, SPAWN_X);
    ck_assert_uint_eq(jobs_waiting(harness), QUEUE_SIZE + 1);

    harness_walk_to(harness, thief, SMALL_NEST_X);
    ck_assert_int_eq(harness_take(harness, thief, SMALL_NEST), OUTCOME_STORE_BUSY);
    ck_assert_int_eq(harness_order(harness, late, ORDER_UPGRADE, "", 0), OUTCOME_STORE_BUSY);
    harness_expect_refusal(harness, PLAYER(0), REASON(STORE_UNAVAILABLE));
    ck_assert_uint_eq(jobs_waiting(harness), QUEUE_SIZE + 1);
    ck_assert_uint_eq(thief->inventory.count + late->inventory.count, 0);

    break_store(harness, row, false);
    RUN_UNTIL(harness, thief->inventory.count == QUEUE_SIZE && late->inventory.count == 1);
    ck_assert_int_eq(test_store_count_items(harness->store), QUEUE_SIZE + 1);
    ck_assert_int_eq(harness_take(harness, thief, SMALL_NEST), OUTCOME_DONE);
    harness_stop(harness);
}

TEST(a_disk_that_takes_a_second_over_each_commit_holds_up_no_input_and_grows_no_queue) {
    enum { PLAYERS = 16 };
    struct harness *harness = START("treadmill.speed_per_second=30", "store.save_seconds=1");
    for (int i = 0; i < PLAYERS; i++)
        harness_walk_to_treadmill(harness, harness_join(harness, PLAYER(0)));
    struct client *runner = harness->clients[0];
    for (int tick = 0; tick < 30 * SECOND_TICKS; tick++) {
        test_store_stall(harness->store, tick % SECOND_TICKS != 0);
        harness_run(harness, 1);
        ck_assert_uint_eq(runner->input_sequence, runner->sequence);
        ck_assert_uint_le(jobs_waiting(harness), PLAYERS);
    }
    test_store_stall(harness->store, false);
    ck_assert_int_ge(harness_stored_progress(harness, runner).speed, 25 * SECOND_TICKS);
    harness_stop(harness);
}

TEST(one_player_cannot_fill_the_queue_with_orders_or_earnings) {
    struct harness *harness = START("store.queue_size=40");
    struct client *pest = harness_join(harness, PLAYER(0));
    struct client *thief = harness_join(harness, PLAYER(0));
    harness_walk_to_treadmill(harness, pest);
    test_store_stall(harness->store, true);
    harness_run(harness, 30 * SECOND_TICKS);
    ck_assert_uint_eq(jobs_waiting(harness), 1);
    for (int i = 0; i < 100; i++)
        client_order(pest, ORDER_UPGRADE, "", 0);
    harness_deliver(harness, thief);
    ck_assert_int_eq(pest->orders[100].outcome, OUTCOME_STORE_BUSY);
    ck_assert_uint_lt(jobs_waiting(harness), 40);
    harness_stop(harness);
}

/* ---- Coins and Speed */

/* They earn one Speed a tick. */
static struct client *start_running(struct harness *harness) {
    struct client *runner = harness_join(harness, PLAYER(0));
    harness_walk_to_treadmill(harness, runner);
    return runner;
}

#define ONE_A_TICK "treadmill.speed_per_second=30"
#define SELDOM_SAVED "store.save_seconds=8"

TEST_EACH(what_is_stored_is_never_ten_seconds_behind_even_for_one_who_keeps_reconnecting, 2) {
    struct harness *harness =
        START(ONE_A_TICK, SELDOM_SAVED, "limits.player_logins_per_minute=120");
    struct client *runner = start_running(harness);
    uint64_t began = harness->tick;
    for (int i = 0; i < 50; i++) {
        harness_run(harness, SECOND_TICKS / 2);
        if (row)
            runner = harness_join(harness, RESUMING(runner));
        int64_t stored = harness_stored_progress(harness, runner).speed;
        ck_assert_int_le((int64_t)(harness->tick - began) - stored, 10 * SECOND_TICKS);
    }
    harness_stop(harness);
}

TEST(a_pets_coins_survive_a_crash) {
    struct harness *harness = START(PLAIN_EGGS, "base.free_placement=false", "base.grow_seconds=0");
    struct client *owner = harness_join(harness, PLAYER(0));
    struct test_item egg = harness_earn_egg(harness, owner);
    ck_assert_int_eq(harness_order(harness, owner, ORDER_HATCH, egg.id, 0), OUTCOME_DONE);
    RUN_UNTIL(harness, owner->inventory.progress.coins == 25);
    harness_crash(harness);
    struct client *back = harness_join(harness, RESUMING(owner));
    ck_assert_int_ge(back->inventory.progress.coins, 25 - 10);
    ck_assert_double_eq(back->inventory.progress.coins_per_second, 1);
    harness_stop(harness);
}

enum { BY_LEAVING, BY_LOSING_THE_LINK, BY_STOPPING, BY_STOPPING_ON_A_FULL_DISK, ENDINGS };

TEST_EACH(the_last_seconds_are_saved_however_play_ends, ENDINGS) {
    struct harness *harness = START(ONE_A_TICK, SELDOM_SAVED, "server.grace_seconds=60");
    struct client *runner = start_running(harness);
    harness_run(harness, 100);
    test_store_fail_commits(harness->store, row == BY_STOPPING_ON_A_FULL_DISK);
    runner->is_paused = true;
    if (row == BY_LEAVING)
        client_send_leave(runner);
    else if (row == BY_LOSING_THE_LINK)
        runner->transport->ops->drop(runner->transport, runner->link, 0);
    else
        server_stop(harness->server);

    harness_run(harness, (row == BY_LOSING_THE_LINK ? 7 : 2) * SECOND_TICKS);
    if (row == BY_STOPPING_ON_A_FULL_DISK) {
        ck_assert(!server_is_idle(harness->server));
        test_store_fail_commits(harness->store, false);
        RUN_UNTIL(harness, server_is_idle(harness->server));
    }
    harness_crash(harness);
    ck_assert_double_eq_tol(harness_stored_progress(harness, runner).speed, 101, 1.5);
    harness_stop(harness);
}

/* ---- A profile that goes */

static void delete_player(struct harness *harness, const struct client *client) {
    struct store_job job = {STORE_DELETE, .deletion.player = client->welcome->profile->id};
    harness_ask_store(harness, &job);
    ck_assert_int_eq(job.status, STORE_OK);
}

TEST(a_write_that_the_store_rejects_is_not_confirmed_and_ends_only_that_players_play) {
    struct harness *harness = START(PLAIN_EGGS);
    struct client *gone = harness_join(harness, PLAYER(0));
    struct client *other = harness_join(harness, PLAYER(0));
    delete_player(harness, gone);
    test_store_stall(harness->store, true);
    harness_deliver(harness, gone);
    harness_deliver(harness, other);
    harness_deliver(harness, gone);
    test_store_stall(harness->store, false);

    harness_expect_goodbye(harness, gone, REASON(PROFILE_GONE));
    ck_assert_uint_eq(gone->inventory.count, 0);
    RUN_UNTIL(harness, other->inventory.count == 1);
    ck_assert_int_eq(test_store_count_items(harness->store), 1);
    harness_stop(harness);
}

TEST(a_forgotten_player_leaves_and_neither_ticket_nor_secret_brings_them_back) {
    struct harness *harness = START(ONE_A_TICK);
    struct client *gone = start_running(harness);
    uint64_t player = gone->welcome->profile->id;
    ck_assert_str_eq(server_player_room(harness->server, player), gone->welcome->room);
    delete_player(harness, gone);
    server_forget_player(harness->server, player);
    ck_assert_ptr_null(server_player_room(harness->server, player));

    harness_expect_goodbye(harness, gone, REASON(PROFILE_GONE));
    harness_expect_refusal(harness, RESUMING(gone), REASON(WRONG_SECRET));
    RUN_UNTIL(harness, server_is_idle(harness->server));
    ck_assert_int_eq(test_store_count_players(harness->store), 0);
    harness_stop(harness);
}

TEST(a_forgotten_profile_is_not_loaded_again_ahead_of_its_last_writes) {
    struct harness *harness = START(NULL);
    struct client *thief = harness_join(harness, PLAYER(0));
    test_store_fail_commits(harness->store, true);
    harness_deliver(harness, thief);
    server_forget_player(harness->server, thief->welcome->profile->id);
    harness_expect_refusal(harness, AGAIN(thief), REASON(STORE_UNAVAILABLE));

    test_store_fail_commits(harness->store, false);
    RUN_UNTIL(harness, jobs_waiting(harness) == 0);
    harness_earn_egg(harness, harness_join(harness, AGAIN(thief)));
    ck_assert_int_eq(test_store_count_items(harness->store), 2);
    harness_stop(harness);
}

static bool report_chat(struct harness *harness, const char *phrase, const char *text) {
    return account_report_chat(account_by_player(server_accounts(harness->server), 1), "yard",
                               phrase, text);
}

TEST(a_block_a_hatching_and_chat_that_a_stop_left_unwritten_land_after_it) {
    static struct feed_page page = {.first_position = 1, .limit = FEED_PAGE_MAX};
    struct harness *harness = START("feed.enabled=true", "base.grow_seconds=0");
    struct client *ann = harness_join(harness, PLAYER(0));
    struct test_item egg = harness_earn_egg(harness, ann);
    harness_order(harness, ann, ORDER_PLACE, egg.id, 0);
    test_store_stall(harness->store, true);
    client_order(ann, ORDER_HATCH, egg.id, 0);
    client_order(ann, ORDER_BLOCK, "", 77);
    harness_run(harness, 2);
    char text[CHAT_TEXT_SIZE] = "";
    memset(text, 'a', sizeof text - 1);
    ck_assert(report_chat(harness, NULL, text) && report_chat(harness, "wave", NULL));
    text[0] = 'b';

    harness_restart_stalled(harness);
    RUN_UNTIL(harness, store_jobs_waiting(test_store_get(harness->store)) == 0);
    harness_ask_store(harness, &(struct store_job){STORE_READ_FEED, .feed = &page});
    ck_assert(strstr(page.rows[page.count - 2].details, "\"room\":\"yard\",\"text\":\"aaa"));
    ck_assert(strstr(page.rows[page.count - 1].details, "\"phrase\":\"wave\"}"));
    feed_page_clear(&page);

    harness_crash(harness);
    const Nest__Profile *profile = harness_join(harness, AGAIN(ann))->welcome->profile;
    ck_assert(profile->n_blocked == 1 && profile->blocked[0] == 77 && profile->n_collection == 1);
    ck_assert_str_eq(profile->collection[0], profile->items[0]->pet);
    harness_stop(harness);
}

TEST(chat_that_the_feed_cannot_take_is_refused_before_it_holds_up_orders) {
    struct harness *harness = START("feed.enabled=true");
    struct client *ann = harness_join(harness, PLAYER(0));
    ck_assert(!report_chat(harness, NULL, "\xff") && !report_chat(harness, NULL, "\x1b[2J"));
    test_store_stall(harness->store, true);
    int taken = 0;
    for (int i = 0; i < 100; i++)
        taken += report_chat(harness, "wave", NULL);
    ck_assert(taken >= 10 && taken <= 16);
    const struct client_order *order = client_order(ann, ORDER_BLOCK, "", 2);
    harness_run(harness, 2);
    test_store_stall(harness->store, false);
    RUN_UNTIL(harness, order->is_answered);
    ck_assert(order->outcome == OUTCOME_DONE && report_chat(harness, "wave", NULL));
    harness_stop(harness);
}
