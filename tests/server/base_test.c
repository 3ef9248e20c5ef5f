#include <stdio.h>

#include "tests/support/harness.h"

/* With one slot and an inventory of two, where an egg goes shows in how many can be brought. */
TEST_EACH(deliveries_fill_the_inventory_and_without_free_placement_the_slots_too, 2) {
    struct harness *harness = START(row ? "base.free_placement=false" : "base.free_placement=true",
                                    "base.slots=1", "base.inventory_size=2");
    struct client *thief = harness_join(harness, PLAYER(0));
    for (int trip = 0; trip < 2 + row; trip++) {
        harness_walk_to(harness, thief, SMALL_NEST_X);
        ck_assert_int_eq(harness_take(harness, thief, SMALL_NEST), OUTCOME_DONE);
        harness_walk_to(harness, thief, SPAWN_X);
        RUN_UNTIL(harness, thief->view.eggs[SMALL_NEST].state == EGG_NEST);
    }
    harness_walk_to(harness, thief, SMALL_NEST_X);
    ck_assert_int_eq(harness_take(harness, thief, SMALL_NEST), OUTCOME_INVENTORY_FULL);
    ck_assert_uint_eq(harness_stats(harness).play.deliveries, 2 + row);
    harness_stop(harness);
}

TEST(an_egg_is_named_after_its_room_and_number) {
    struct harness *harness = START(NULL);
    struct client *thief = harness_join(harness, PLAYER(0));
    char expected[ITEM_ID_TEXT_SIZE];
    snprintf(expected, sizeof expected, "%s-%u", thief->welcome->room_instance,
             thief->view.eggs[SMALL_NEST].id);
    struct test_item egg = harness_earn_egg(harness, thief);
    ck_assert_str_eq(egg.id, expected);
    ck_assert_int_eq(egg.place, ITEM_IN_INVENTORY);

    /* The same seed rolls the same egg, which is another item all the same. */
    harness_crash(harness);
    thief = harness_join(harness, AGAIN(thief));
    struct test_item second = harness_earn_egg(harness, thief);
    ck_assert_str_ne(second.id, egg.id);
    ck_assert_int_eq(test_store_count_items(harness->store), 2);
    harness_stop(harness);
}

static struct test_item earn_pet(struct harness *harness, struct client *client) {
    struct test_item egg = harness_earn_egg(harness, client);
    ck_assert_int_eq(harness_order(harness, client, ORDER_PLACE, egg.id, 0), OUTCOME_DONE);
    ck_assert_int_eq(harness_order(harness, client, ORDER_HATCH, egg.id, 0), OUTCOME_DONE);
    return egg;
}

TEST(an_egg_grows_while_its_owner_is_away_and_the_server_is_down) {
    struct harness *harness = START(PLAIN_EGGS, "base.grow_seconds=600");
    struct client *owner = harness_join(harness, PLAYER(0));
    struct test_item egg = harness_earn_egg(harness, owner);
    ck_assert_int_eq(harness_order(harness, owner, ORDER_PLACE, egg.id, 3), OUTCOME_DONE);
    ck_assert_int_eq(harness_order(harness, owner, ORDER_HATCH, egg.id, 0), OUTCOME_NOT_GROWN);

    harness_crash(harness);
    server_set_wall_clock(harness->server, START_UNIX_MS + 600 * 1000, 0);
    struct client *back = harness_join(harness, AGAIN(owner));
    const struct test_item *grown = test_inventory_find(&back->inventory, egg.id);
    ck_assert_uint_eq(grown->slot, 3);
    ck_assert_int_eq(grown->ready_unix_ms, owner->inventory.items[0].ready_unix_ms);
    ck_assert_int_le(grown->ready_unix_ms, back->welcome->unix_ms);
    ck_assert_int_eq(harness_order(harness, back, ORDER_HATCH, egg.id, 0), OUTCOME_DONE);
    ck_assert(grown->is_hatched);
    harness_stop(harness);
}

TEST_EACH(a_pet_earns_only_while_its_owner_plays, 2) {
    struct harness *harness = START(PLAIN_EGGS, "base.grow_seconds=0");
    struct client *owner = harness_join(harness, PLAYER(0));
    earn_pet(harness, owner);
    RUN_UNTIL(harness, owner->inventory.progress.coins == 10);

    if (row)
        owner->transport->ops->drop(owner->transport, owner->link, 0);
    else
        harness_leave(harness, owner);
    owner->is_paused = true;
    harness_run(harness, 20 * SECOND_TICKS);
    struct client *back = harness_join(harness, RESUMING(owner));
    ck_assert_int_eq(back->welcome->resumed, row);
    ck_assert_int_eq(back->inventory.progress.coins, 10);
    harness_run(harness, 5 * SECOND_TICKS);
    ck_assert_double_eq_tol(back->inventory.progress.coins, 15, 1.5);
    harness_stop(harness);
}

TEST(the_treadmill_makes_a_player_faster_and_a_level_makes_it_quicker) {
    struct harness *harness =
        START(PLAIN_EGGS, "treadmill.speed_per_second=3", "treadmill.price=15");
    struct client *runner = harness_join(harness, PLAYER(0));
    struct test_item egg = harness_earn_egg(harness, runner);
    const Nest__Progress *progress = &runner->inventory.progress;
    ck_assert_int_eq(progress->speed, 0);

    harness_walk_to_treadmill(harness, runner);
    harness_run(harness, 10 * SECOND_TICKS);
    ck_assert_double_eq_tol(progress->speed, 29, 2.5);
    ck_assert_double_gt(runner->body.speed_studs_s, 38);

    ck_assert_int_eq(harness_order(harness, runner, ORDER_UPGRADE, "", 1), OUTCOME_TOO_FEW_COINS);
    ck_assert_int_eq(harness_order(harness, runner, ORDER_SELL, egg.id, 0), OUTCOME_DONE);
    ck_assert_int_eq(harness_order(harness, runner, ORDER_UPGRADE, "", 1), OUTCOME_DONE);
    ck_assert_int_eq(progress->coins, EGG_PRICE - 15);
    harness_run(harness, 10 * SECOND_TICKS);
    ck_assert_double_eq_tol(progress->speed, 87, 4.5);
    harness_stop(harness);
}

TEST(the_last_inventory_place_is_kept_for_the_egg_in_hand) {
    struct harness *harness = START(PLAIN_EGGS, "base.grow_seconds=0", "base.inventory_size=1");
    struct client *thief = harness_join(harness, PLAYER(0));
    struct test_item pet = earn_pet(harness, thief);
    harness_walk_to(harness, thief, SMALL_NEST_X);
    ck_assert_int_eq(harness_take(harness, thief, SMALL_NEST), OUTCOME_DONE);
    ck_assert_int_eq(harness_order(harness, thief, ORDER_STOW, pet.id, 0), OUTCOME_INVENTORY_FULL);
    harness_walk_to(harness, thief, SPAWN_X);
    ck_assert_uint_eq(thief->inventory.count, 2);
    harness_stop(harness);
}

TEST(filling_the_inventory_in_the_middle_of_a_hold_ends_it) {
    struct harness *harness = START(PLAIN_EGGS, "base.grow_seconds=0", "base.inventory_size=1");
    struct client *thief = harness_join(harness, PLAYER(0));
    struct test_item pet = earn_pet(harness, thief);
    harness_walk_to(harness, thief, SMALL_NEST_X);
    const struct client_action *take =
        client_act(thief, ACTION_TAKE_EGG, thief->view.eggs[SMALL_NEST].id);
    harness_run(harness, SECOND_TICKS);
    ck_assert_int_eq(take->outcome, OUTCOME_HOLDING);
    ck_assert_int_eq(harness_order(harness, thief, ORDER_STOW, pet.id, 0), OUTCOME_DONE);
    ck_assert_int_eq(take->outcome, OUTCOME_INVENTORY_FULL);
    harness_stop(harness);
}

TEST(an_order_for_somebody_elses_egg_or_for_nonsense_is_refused) {
    struct harness *harness = START(NULL);
    struct client *owner = harness_join(harness, PLAYER(0));
    struct client *other = harness_join(harness, PLAYER(0));
    struct test_item egg = harness_earn_egg(harness, owner);
    ck_assert_int_eq(harness_order(harness, other, ORDER_SELL, egg.id, 0), OUTCOME_NO_SUCH_ITEM);
    ck_assert_int_eq(harness_order(harness, owner, ORDER_SELL, "%s-", 0), OUTCOME_NO_SUCH_ITEM);
    ck_assert_int_eq(harness_order(harness, owner, 99, egg.id, 0), OUTCOME_UNKNOWN_ACTION);
    ck_assert_uint_eq(owner->inventory.count, 1);
    harness_stop(harness);
}

static const Nest__Leaderboard *leaderboard(struct harness *harness, struct client *client) {
    uint32_t before = client->leaderboard_count;
    client_ask_for_leaderboard(client);
    RUN_UNTIL(harness, client->leaderboard_count > before);
    return client->leaderboard_message->leaderboard;
}

TEST(the_leaderboard_puts_the_fastest_first_whether_or_not_they_are_playing) {
    struct harness *harness = START("treadmill.speed_per_second=10");
    struct client *idler = harness_join(harness, PLAYER(.name = "Idler"));
    struct client *runner = harness_join(harness, PLAYER(.name = "Runner"));
    ck_assert_str_eq(leaderboard(harness, idler)->entries[0]->name, "Idler");

    harness_earn_egg(harness, runner);
    harness_walk_to_treadmill(harness, runner);
    harness_run(harness, 3 * SECOND_TICKS);
    harness_leave(harness, runner);
    harness_run(harness, 2 * SECOND_TICKS);

    const Nest__Leaderboard *board = leaderboard(harness, idler);
    ck_assert_uint_eq(board->n_entries, 2);
    ck_assert_str_eq(board->entries[0]->name, "Runner");
    ck_assert_uint_eq(board->entries[0]->player, runner->welcome->profile->id);
    ck_assert_int_eq(board->entries[0]->speed, 30);
    ck_assert_int_eq(board->entries[0]->eggs_delivered, 1);
    harness_stop(harness);
}

TEST(whoever_asks_for_the_leaderboard_too_often_is_answered_late) {
    struct harness *harness = START(NULL);
    struct client *client = harness_join(harness, PLAYER(0));
    uint64_t began = harness->tick;
    for (int i = 0; i < 4 + 3; i++)
        leaderboard(harness, client);
    ck_assert_uint_ge(harness->tick - began, 3 * SECOND_TICKS);
    harness_stop(harness);
}

TEST(a_leaderboard_that_comes_after_its_asker_has_gone_reaches_nobody_else) {
    struct harness *harness = START(NULL);
    struct client *asker = harness_join(harness, PLAYER(0));
    test_store_stall(harness->store, true);
    client_ask_for_leaderboard(asker);
    harness_leave(harness, asker);
    struct client *next = harness_connect(harness, PLAYER(0));
    test_store_stall(harness->store, false);
    harness_run(harness, SECOND_TICKS);
    ck_assert_uint_eq(next->leaderboard_count, 0);
    harness_stop(harness);
}
