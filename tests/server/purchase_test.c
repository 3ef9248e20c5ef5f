/* P12. What is stored for mods, with the test in a mod's place: purchases, grants and mod state. */
#include "server/match/member.h"
#include "tests/support/harness.h"

enum { PRICE = 250 };

static struct harness *harness;
static struct client *ann;

static void start(void) {
    harness = START("feed.enabled=true", "base.grow_seconds=100", PLAIN_EGGS);
    ann = harness_join(harness, PLAYER(0));
    GIVE(harness, ann, .coins = 2 * PRICE + 1);
    RUN_UNTIL(harness, ann->grant_count == 1);
}

static struct account *account(void) {
    return account_by_player(server_accounts(harness->server), 1);
}

static struct inventory *inventory(void) {
    return (struct inventory *)&member_info(account_info(account())->member)->inventory;
}

static void finish_writes(void) {
    RUN_UNTIL(harness, accounts_counters(server_accounts(harness->server))->writes_waiting == 0);
    harness_run(harness, 2);
}

static Nest__Order order_for(uint32_t level) {
    Nest__Order order = NEST__ORDER__INIT;
    order.id = ++ann->order_count;
    order.kind = NEST__ORDER__KIND__BUY;
    order.item = wire_text("potion");
    order.level = level;
    order.price = PRICE;
    return order;
}

static enum outcome refusal_of(uint32_t level, int64_t price) {
    Nest__Order order = order_for(level);
    enum outcome outcome;
    ck_assert(!inventory_may_buy(inventory(), &order, price, &outcome));
    return outcome;
}

static const struct client_order *buy(uint32_t level, const char *mod_state, struct grant goods) {
    Nest__Order order = order_for(level);
    ck_assert(inventory_may_buy(inventory(), &order, PRICE, &(enum outcome){0}));
    account_set_mod_state(account(), mod_state, level);
    strcpy(goods.caller, "shop");
    inventory_write_for_mod(inventory(), &goods, &order);
    return &ann->orders[order.id];
}

static struct grant egg(void) {
    const struct pet *pet = &server_world(harness->server)->pets[0];
    return (struct grant){.asked.eggs = 1,
                          .item = base_make_egg(server_settings(harness->server), pet, 7)};
}

/* As a new server finds it. */
static const struct profile *after_crash(void) {
    harness_crash(harness);
    test_store_stall(harness->store, false);
    ann = harness_join(harness, AGAIN(ann));
    return &account_info(account())->durable;
}

static void expect_one_event(const char *type, const char *details) {
    static struct feed_page page = {.first_position = 1, .limit = FEED_PAGE_MAX};
    harness_ask_store(harness, &(struct store_job){STORE_READ_FEED, .feed = &page});
    int count = 0;
    for (const struct feed_row *it = page.rows; it < page.rows + page.count; it++) {
        count += strcmp(it->type, type) == 0;
        ck_assert_msg(strcmp(it->type, type) != 0 || strstr(it->details, details), "%s",
                      it->details);
    }
    ck_assert_int_eq(count, 1);
    feed_page_clear(&page);
}

TEST_EACH(price_goods_and_state_are_stored_together_and_shown_only_then, 2) {
    start();
    test_store_stall(harness->store, true);
    const struct client_order *order = buy(1, "{\"potions\":1}", egg());
    harness_run(harness, SECOND_TICKS);
    ck_assert_int_eq(account_coins_shown(account()), 2 * PRICE + 1);
    ck_assert(!order->is_answered && ann->inventory.count == 0);
    if (row) {
        test_store_lose_next_answer(harness->store);
        test_store_stall(harness->store, false);
        RUN_UNTIL(harness, order->is_answered);
        ck_assert(order->outcome == OUTCOME_DONE && ann->inventory.count == 1);
        ck_assert(ann->inventory.progress.coins == PRICE + 1 &&
                  ann->inventory.progress.purchases == 1);
        expect_one_event("purchase", "\"price\":250,\"mod\":\"shop\",\"shop_item\":\"potion\","
                                     "\"applied\":{\"coins\":0,\"speed\":0,\"slots\":0,\"eggs\":1");
    }
    const struct profile *stored = after_crash();
    ck_assert_int_eq(stored->progress.coins, row ? PRICE + 1 : 2 * PRICE + 1);
    ck_assert(stored->item_count == (uint32_t)row && stored->progress.mod_clock_ms == row);
    ck_assert_pstr_eq(stored->mod_state, row ? "{\"potions\":1}" : NULL);
    ck_assert_uint_eq(ann->inventory.progress.purchases, row);
    harness_stop(harness);
}

TEST(a_repeat_is_answered_after_the_first_though_the_item_has_gone_off_sale) {
    start();
    test_store_stall(harness->store, true);
    const struct client_order *first = buy(1, NULL, (struct grant){0});
    ck_assert_int_eq(refusal_of(1, -1), OUTCOME_DONE);
    harness_run(harness, 5);
    ck_assert(!first[0].is_answered && !first[1].is_answered);
    test_store_stall(harness->store, false);
    RUN_UNTIL(harness, first[1].is_answered);
    ck_assert(first[0].is_answered && first[1].outcome == OUTCOME_DONE);
    ck_assert_int_eq(harness_order(harness, ann, ORDER_BUY, "potion", 1), OUTCOME_DONE);
    ck_assert_int_eq(harness_stored_progress(harness, ann).coins, PRICE + 1);
    expect_one_event("purchase", "");
    harness_stop(harness);
}

TEST(a_purchase_needs_the_next_number_the_price_the_coins_and_a_store_that_keeps_up) {
    start();
    ck_assert(refusal_of(0, PRICE) == OUTCOME_NOT_ON_SALE &&
              refusal_of(2, PRICE) == OUTCOME_NOT_ON_SALE);
    ck_assert(refusal_of(1, PRICE - 1) == OUTCOME_NOT_ON_SALE &&
              refusal_of(1, -1) == OUTCOME_NOT_ON_SALE);
    struct test_item owned = harness_earn_egg(harness, ann);
    ck_assert_int_eq(harness_order(harness, ann, ORDER_BUY, owned.id, 1), OUTCOME_NOT_ON_SALE);

    test_store_stall(harness->store, true);
    buy(1, NULL, (struct grant){0});
    buy(2, NULL, (struct grant){0});
    ck_assert_int_eq(refusal_of(3, PRICE), OUTCOME_TOO_FEW_COINS);
    while (inventory_can_write(inventory()))
        refusal_of(1, PRICE);
    ck_assert_int_eq(refusal_of(3, PRICE), OUTCOME_STORE_BUSY);

    /* But they must not be told that one which was made has failed. */
    ck_assert_int_eq(refusal_of(2, PRICE), OUTCOME_DONE);
    ck_assert_int_eq(refusal_of(2, PRICE), OUTCOME_STORE_BUSY);
    harness_stop(harness);
}

TEST(a_mods_grant_may_give_and_take_and_its_entitlement_lasts_and_speeds_up_eggs) {
    start();
    struct test_item planted = harness_earn_egg(harness, ann);
    harness_order(harness, ann, ORDER_PLACE, planted.id, 0);
    int64_t ready_unix_ms = ann->inventory.items[0].ready_unix_ms;
    struct grant grant = {.caller = "quest",
                          .asked = {.coins = -1, .speed = 9, .for_good = 1},
                          .entitlement = "double_growth",
                          .text = "Well \"done\""};
    inventory_write_for_mod(inventory(), &grant, NULL);
    finish_writes();
    ck_assert(ann->inventory.progress.coins == 2 * PRICE && ann->inventory.progress.speed == 9);
    ck_assert_int_lt(ann->inventory.items[0].ready_unix_ms, ready_unix_ms - 40000);

    session_tell_grant(member_info(account_info(account())->member)->session, &grant, false);
    RUN_UNTIL(harness, ann->grant_count == 2);
    const Nest__Grant *told = ann->grant_message->grant;
    ck_assert(told->coins == -1 && told->speed == 9 && told->entitlement->for_good);
    expect_one_event("mod_grant", "\"mod\":\"quest\",\"reason\":\"Well \\\"done\\\"\",\"entitle");
    ck_assert_uint_eq(after_crash()->entitlement_count, 1);
    harness_stop(harness);
}

static void count_states(void *count, const struct profile_write *write, struct write_cause cause) {
    (void)cause;
    *(int *)count += write->mod_state != NULL;
}

TEST(the_next_write_of_any_kind_carries_a_changed_state_and_no_other_does) {
    start();
    account_set_mod_state(account(), "[1]", 0);
    harness_order(harness, ann, ORDER_BLOCK, "", 2);
    ck_assert_str_eq(after_crash()->mod_state, "[1]");

    test_store_stall(harness->store, true);
    const char *states[] = {NULL, "[1]", "[2]", "[2]", ""};
    for (size_t i = 0; i < COUNT_OF(states); i++) {
        account_set_mod_state(account(), states[i], 0);
        account_report(account(), FEED_JOIN);
    }
    int count = 0;
    account_visit_writes(account(), count_states, &count);
    ck_assert_int_eq(count, 2);
    test_store_stall(harness->store, false);
    finish_writes();
    ck_assert_ptr_null(after_crash()->mod_state);
    harness_stop(harness);
}

TEST(leaving_saves_the_state_and_the_clock) {
    harness = START(NULL);
    ann = harness_join(harness, PLAYER(0));
    for (int i = 0; i < 2; i++) {
        account_set_mod_state(account(), i == 0 ? "[1]" : NULL, i);
        harness_leave(harness, ann);
        RUN_UNTIL(harness, server_is_idle(harness->server));
        const struct profile *stored = after_crash();
        ck_assert(profile_has_mod_state(stored, "[1]") && stored->progress.mod_clock_ms == i);
    }
    harness_stop(harness);
}

TEST(a_purchase_and_a_state_that_a_stop_left_unwritten_land_after_it) {
    start();
    test_store_stall(harness->store, true);
    struct grant goods = egg();
    goods.asked.for_good = 1;
    strcpy(goods.entitlement, "hat");
    strcpy(goods.text, "A hat");
    buy(1, "[1]", goods);
    account_set_mod_state(account(), "[2]", 77);

    harness_restart_stalled(harness);
    finish_writes();
    expect_one_event("purchase", "\"mod\":\"shop\",\"shop_item\":\"potion\",\"reason\":\"A hat\"");
    const struct profile *stored = after_crash();
    ck_assert(stored->progress.coins == PRICE + 1 && stored->progress.purchases == 1);
    ck_assert(stored->item_count == 1 && stored->entitlement_count == 1);
    ck_assert(profile_has_mod_state(stored, "[2]") && stored->progress.mod_clock_ms == 77);
    harness_stop(harness);
}

static struct order_effect effect_of(Nest__Order__Kind kind, const char *item) {
    Nest__Order order = order_for(0);
    order.kind = kind;
    order.item = wire_text(item);
    struct order_effect effect;
    inventory_order(inventory(), &order, &effect);
    return effect;
}

TEST(a_hatch_and_a_sale_are_each_reported_once_with_the_feed_off) {
    harness = START("base.grow_seconds=0");
    ann = harness_join(harness, PLAYER(0));
    struct test_item item = harness_earn_egg(harness, ann);
    harness_order(harness, ann, ORDER_PLACE, item.id, 0);
    struct order_effect hatch = effect_of(NEST__ORDER__KIND__HATCH, item.id);
    ck_assert(hatch.type == FEED_HATCH && hatch.item.is_hatched);
    ck_assert_int_eq(effect_of(NEST__ORDER__KIND__HATCH, item.id).type, FEED_NOTHING);
    struct order_effect sale = effect_of(NEST__ORDER__KIND__SELL, item.id);
    ck_assert(sale.type == FEED_SALE && sale.item.place == ITEM_SOLD);
    ck_assert_int_eq(effect_of(NEST__ORDER__KIND__SELL, item.id).type, FEED_NOTHING);
    harness_stop(harness);
}
