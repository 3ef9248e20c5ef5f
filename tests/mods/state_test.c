/* Data, timers and speeds through reloads, restarts, crashes and new logins. */
#include <glib.h>

#include "tests/mods/modded.h"

static const struct room *room(void) {
    return newest_room(harness->server);
}

static bool is_fast(void) {
    return room()->players[0].body.speed_studs_s > 30;
}

enum interruption { NOTHING, RELOAD, RESTART, NEW_LOGIN, CRASH, INTERRUPTIONS };

static void interrupt(enum interruption how) {
    if (how == RELOAD) {
        test_server_load_mods(&harness->fixture);
    } else if (how == RESTART) {
        restart();
    } else if (how == CRASH) {
        crash();
    } else if (how == NEW_LOGIN) {
        harness_leave(harness, ann);
        harness_run(harness, 30 * SECOND_TICKS);
        ann = harness_join(harness, AGAIN(ann));
    }
}

static uint32_t fast_ticks, counted_tick;

static void count_fast_ticks(struct harness *running) {
    (void)running;
    bool has_stepped = harness->fixture.server && room() && room()->tick != counted_tick;
    fast_ticks += has_stepped && is_fast();
    counted_tick = has_stepped ? room()->tick : counted_tick;
}

TEST_EACH(a_speed_change_and_a_timer_keep_their_time_left, INTERRUPTIONS) {
    MODDED("nest.timer('over', function(p) p:grant{ coins = 1 } end)\n" TOOL(
               "player:change_speed(1.5, 20) player:after(20, 'over')"),
           "store.save_seconds=1");
    harness->before_each_tick = count_fast_ticks;
    use(ann, "go");
    harness_run(harness, 12 * SECOND_TICKS);
    interrupt((enum interruption)row);
    RUN_UNTIL(harness, is_fast());
    ck_assert_int_eq(ann_profile()->progress.coins, 0);
    RUN_UNTIL(harness, !is_fast());

    /* A crash gives back what had not been saved. */
    uint32_t slack = row == CRASH ? 3 * SECOND_TICKS : 1;
    ck_assert_msg(fast_ticks >= 20 * SECOND_TICKS - 2 && fast_ticks < 20 * SECOND_TICKS + slack,
                  "%u ticks", fast_ticks);
    settle();
    ck_assert_int_eq(ann_profile()->progress.coins, 1);
    crash();
    harness_run(harness, 21 * SECOND_TICKS);
    ck_assert(ann_profile()->progress.coins == 1 && !is_fast());
    modded_stop();
}

#define KEEPER                                                                                     \
    "local function fill(data) data.list = { 1, 2.5, 'é', false, { deep = {} } } end\n"           \
    "nest.timer('bell', function(room) room:notice('bell ' .. #room.data.list) end)\n"             \
    "nest.message{ id = 'show', on_receive = function(p)\n"                                        \
    "  p:send('mine', p.data) p:send('room', p.room.data) end }\n" TOOL(                           \
        "fill(player.data) fill(player.room.data) player.room:after(3, 'bell')")

#define KEPT " {\"list\":[1,2.5,\"é\",false,{\"deep\":{}}]}\n"

TEST_EACH(data_is_kept_as_it_was, INTERRUPTIONS) {
    MODDED(KEEPER, "store.save_seconds=1");
    use(ann, "go");
    harness_run(harness, 2 * SECOND_TICKS);
    interrupt((enum interruption)row);
    send_to_mod(ann, "show", "{}");
    harness_run(harness, 4 * SECOND_TICKS);
    ASSERT_HAS(ann->heard, "message mine" KEPT);
    ASSERT_HAS(ann->heard, row <= RESTART ? "message room" KEPT "notice bell 5\n" : "room {}\n");
    modded_stop();
}

TEST(an_effect_that_waits_for_the_next_step_goes_through_a_restart) {
    MODDED(TOOL("player:stun(60)"), NULL);
    client_act(ann, ACTION_MOD_TOOL, ann->welcome->mods->tools[0]->number);
    RUN_UNTIL(harness, test_mod_status()->calls == 1);
    ck_assert_uint_eq(room()->players[0].body.stunned_until, 0);
    restart();
    RUN_UNTIL(harness, room()->players[0].body.stunned_until > 0);
    modded_stop();
}

TEST(so_does_the_end_of_a_change_of_speed) {
    MODDED(TOOL("player:change_speed(player.data.was and 1 or 1.5, 60) player.data.was = true"),
           NULL);
    use(ann, "go");
    client_act(ann, ACTION_MOD_TOOL, ann->welcome->mods->tools[0]->number);
    RUN_UNTIL(harness, test_mod_status()->calls == 2);
    ck_assert(is_fast());
    restart();
    harness_run(harness, 2 * SECOND_TICKS);
    ck_assert(!is_fast());
    modded_stop();
}

TEST(what_a_mod_makes_of_a_delivery_is_stored_with_it) {
    MODDED("nest.on('delivery', function(p) p.data.count = 1 end)", NULL);
    harness_earn_egg(harness, ann);
    crash();
    ASSERT_HAS(ann_profile()->mod_state, "\"count\":1");
    modded_stop();
}

TEST(what_one_player_gives_another_is_stored_for_both_at_once) {
    MODDED(TOOL("player.data.gems = 0 player.room.players[2]:grant{ coins = 5 }"), NULL);
    struct client *bo = harness_join(harness, PLAYER(0));
    use(ann, "go");
    ck_assert_int_eq(bo->inventory.progress.coins, 5);
    crash();
    ASSERT_HAS(ann_profile()->mod_state, "\"gems\":0");
    modded_stop();
}

TEST(a_mod_that_is_taken_out_finds_its_state_when_it_is_put_back) {
    MODDED(KEEPER, NULL);
    use(ann, "go");
    write_mod("test.lua", NULL);
    reload();
    ASSERT_HAS(ann->heard, "mods\n");
    restart();
    write_mod("other.lua", "nest.every(1, function(r) r.data.n = 1 r.players[1].data.n = 1 end)");
    reload();
    harness_run(harness, 5 * SECOND_TICKS);
    write_mod("test.lua", KEEPER);
    reload();
    send_to_mod(ann, "show", "{}");
    settle();
    ASSERT_HAS(ann->heard, "notice bell 5\nmessage mine" KEPT "message room" KEPT);
    modded_stop();
}

TEST(timers_move_repeat_and_are_cancelled) {
    MODDED("nest.timer('tick', function(p) p.data.n = (p.data.n or 0) + 1 p:after(1, 'tick') end)\n"
           "nest.timer('never', error)\n"
           "nest.every(2, function(room) room:notice(('%g'):format(room.time)) end)\n"
           "nest.on('join', function(p) p:after(9, 'tick') p:after(1, 'tick') p:after(3, 'never')\n"
           "  assert(p:time_left('tick') == 1) end)\n" TOOL(
               "assert(player:time_left('never') < 3) player:cancel('never')\n"
               "assert(not player:time_left('never'))"),
           NULL);
    use(ann, "go");
    harness_run(harness, 5 * SECOND_TICKS);
    ASSERT_HAS(ann_profile()->mod_state, "\"n\":5");
    ck_assert_str_eq(ann->heard, "used\nnotice 2\nnotice 4\n");
    ck_assert_str_eq(logged(), "");
    modded_stop();
}

TEST(a_timer_that_fails_is_dropped_and_one_that_must_wait_holds_up_no_other) {
    MODDED(
        "nest.timer('bad', error)\n"
        "nest.timer('pay', function(p) p:grant{ coins = 1 } p:after(0, 'pay') end)\n"
        "nest.timer('count', function(p) p.data.n = p.data.n + 1 p:after(0.1, 'count') end)\n" TOOL(
            "player.data.n = 0 player:after(1, 'bad') player:after(1, 'pay')\n"
            "player:after(0.1, 'count')"),
        "store.queue_size=64");
    use(ann, "go");
    test_store_stall(harness->store, true);
    harness_run(harness, 10 * SECOND_TICKS - 4);
    ck_assert_uint_eq(test_mod_status()->failures, 1);
    ASSERT_LACKS(ann_profile()->mod_state, "bad");
    ASSERT_HAS(ann_profile()->mod_state, "\"n\":100}");
    modded_stop();
}

TEST(an_egg_that_is_earned_with_no_room_waits_through_a_crash_and_comes_once) {
    MODDED(
        "nest.on('delivery', function(p) p:grant{ coins = 5, egg = 'hare', reason = 'Yes' } end)",
        "base.inventory_size=1");
    struct test_item egg = harness_earn_egg(harness, ann);
    settle();
    const Nest__Grant *told = ann->grant_message->grant;
    ck_assert(ann->inventory.progress.coins == 5 && ann->inventory.count == 1);
    ck_assert(told->waiting && told->eggs == 1 && told->coins == 0);
    ck_assert_str_eq(told->reason, "Yes");
    crash();
    harness_order(harness, ann, ORDER_SELL, egg.id, 0);
    RUN_UNTIL(harness, ann->grant_count == 1);
    ck_assert_str_eq(ann->grant_message->grant->pet, "hare");
    crash();
    harness_order(harness, ann, ORDER_PLACE, ann->inventory.items[0].id, 0);
    harness_run(harness, 3 * SECOND_TICKS);
    ck_assert_uint_eq(ann_profile()->item_count, 1);
    modded_stop();
}

TEST(data_from_before_it_was_an_attribute_fails_no_call_that_leaves_it_alone) {
    MODDED(TOOL("player.data.score = 2.5"), NULL);
    use(ann, "go");
    write_mod("test.lua", "nest.attribute{ id = 'score' }" TOOL("player.data.other = 1"));
    reload();
    ck_assert_int_eq(use(ann, "go"), OUTCOME_DONE);
    modded_stop();
}

TEST(a_cooldown_goes_by_the_date) {
    MODDED("nest.tool{ id = 'go', name = 'Go', cooldown = 86400, on_use = function() end }", NULL);
    const struct context *context = server_context(harness->server);
    static const int64_t hours[] = {0, 23, 2, -1000};
    for (size_t i = 0; i < COUNT_OF(hours); i++) {
        server_set_wall_clock(harness->server, context_unix_ms(context) + hours[i] * 3600000,
                              context->now_ms);
        ck_assert_int_eq(use(ann, "go"), i == 1 ? OUTCOME_COOLING_DOWN : OUTCOME_DONE);
    }
    modded_stop();
}

TEST(a_mod_that_grants_without_end_does_not_fill_the_queue_of_a_stalled_store) {
    MODDED("nest.timer('pay', function(p) p:grant{ coins = 1 } p:after(0, 'pay') end)\n"
           "nest.on('join', function(p) p:after(0, 'pay') end)",
           "store.queue_size=64");
    test_store_stall(harness->store, true);
    harness_run(harness, 5 * SECOND_TICKS);
    ck_assert(!context_store_is_busy(server_context(harness->server)));
    int64_t coins = ann_profile()->progress.coins;
    test_store_stall(harness->store, false);
    RUN_UNTIL(harness, ann->inventory.progress.coins > coins);
    modded_stop();
}

TEST(a_player_has_only_so_much_for_all_mods_together) {
    for (char name[] = "a.lua"; name[0] <= 'h'; name[0]++)
        write_mod(name, "nest.on('join', function(p) p.data.s = ('x'):rep(8000) end)");
    MODDED(TOOL("player.data.s = ('x'):rep(8000)"), NULL);
    ck_assert_int_eq(use(ann, "go"), OUTCOME_MOD_FAILED);
    ASSERT_HAS(logged(), "over 64 kB for a player");
    modded_stop();
}

TEST(state_from_a_later_release_is_left_as_it_is) {
    static const char later[] = "{\"version\":2}";
    MODDED("nest.on('join', function(p) p.data.n = 1 end)" TOOL(""), NULL);
    struct account *account = account_by_player(server_accounts(harness->server), 1);
    account_set_mod_state(account, later, 0);
    harness_leave(harness, ann);
    harness_run(harness, 3 * SECOND_TICKS);
    crash();
    ASSERT_HAS(logged(), "player 1: what mods keep for them is damaged, or from a later release");
    ck_assert_int_eq(use(ann, "go"), OUTCOME_UNKNOWN_ACTION);
    harness_earn_egg(harness, ann);
    ck_assert_str_eq(ann_profile()->mod_state, later);
    modded_stop();
}
