/* What a mod hears, reads and does, as docs/mod-api.md has it. A mod's own assertions show in the
 * log, which must stay empty. */
#include <glib.h>

#include "tests/mods/modded.h"

static void finish(void) {
    ck_assert_str_eq(logged(), "");
    modded_stop();
}

static const struct player *ann_body(void) {
    return &newest_room(harness->server)->players[0];
}

static void steal_big_egg(void) {
    harness_walk_to(harness, ann, BIG_NEST_X);
    ck_assert_int_eq(harness_take(harness, ann, BIG_NEST), OUTCOME_DONE);
    RUN_UNTIL(harness, ann_body()->chased_by != 0);
}

TEST(it_hears_each_event_once_with_what_it_is_about) {
    MODDED("local function tell(event, about) nest.on(event, function(player, ...)\n"
           "  player.room:notice(event .. ' ' .. player.name .. ' ' .. about(...)) end) end\n"
           "local function item(it) return it.pet .. ' ' .. it.price .. ' ' .. it.weight end\n"
           "tell('join', function() return '' end) tell('leave', function() return '' end)\n"
           "tell('pickup', function(egg) return egg.pet_name .. ' ' .. egg.state end)\n"
           "tell('catch', function(by) return by.kind .. ' ' .. by.id .. ' ' .. by.name end)\n"
           "tell('delivery', item) tell('sale', function(it) return it.pet end)\n"
           "tell('hatch', function(it) return tostring(it.is_hatched) end)\n"
           "tell('chat', function(text, phrase) return text .. ' ' .. phrase end)\n",
           "base.grow_seconds=1");
    struct client *bo = harness_join(harness, PLAYER(.name = "Bo"));
    harness_leave(harness, bo);
    struct test_item egg = harness_earn_egg(harness, ann);
    harness_order(harness, ann, ORDER_PLACE, egg.id, 0);
    harness_run(harness, 10 * SECOND_TICKS);
    for (enum order_kind kind = ORDER_HATCH; kind <= ORDER_SELL; kind++)
        for (int repeat = 0; repeat < 2; repeat++)
            harness_order(harness, ann, kind, egg.id, 0);
    Nest__Say say = NEST__SAY__INIT;
    WIRE_SET_BODY(&say, NEST__SAY__BODY_PHRASE, phrase, 0);
    Nest__ClientMessage message = NEST__CLIENT_MESSAGE__INIT;
    WIRE_SET_BODY(&message, NEST__CLIENT_MESSAGE__BODY_SAY, say, &say);
    client_send(ann, CHANNEL_RELIABLE, &message.base);
    steal_big_egg();
    RUN_UNTIL(harness, !ann_body()->carrying);
    settle();
    ck_assert_str_eq(ann->heard, "notice join Ann \nnotice join Bo \nnotice leave Bo \n"
                                 "notice pickup Ann Chick carried\n"
                                 "notice delivery Ann chick 20 1.0\nnotice hatch Ann true\n"
                                 "notice sale Ann chick\nnotice chat Ann Hello! hello\n"
                                 "notice pickup Ann Chick carried\n"
                                 "notice catch Ann guardian goose Goose\n");
    finish();
}

TEST(it_reads_the_room_and_the_profile) {
    MODDED(TOOL("local room, goose = player.room, player.chaser\n"
                "assert(player.id == '1' and player.kind == 'player' and player.coins == 7)\n"
                "assert(player.speed == 3 and player.eggs_delivered == 1 and player.has_room)\n"
                "assert(player.is_alive and not player.is_safe and not player.is_stunned)\n"
                "assert(#player.items == 1 and player.items[1].rarity == 'Common')\n"
                "assert(player.egg.is_guarded and player:distance(player.egg) == 0)\n"
                "assert(player.facing.x == 1 and player:distance({ x = 0, z = 0 }) > 50)\n"
                "assert(goose == room.guardians[1] and goose.thief == player and goose ~= player)\n"
                "assert(goose.state == 'chasing' and player:distance(goose) < 25)\n"
                "assert(room:find_player(player.id) == player and not room:find_player('2'))\n"
                "assert(#room.players == 1 and #room.creatures == 0 and #room.eggs == 2)\n"
                "assert(room.time > 5 and not room:is_running('fair') and not player:has('vip'))\n"
                "assert(nest.time() - 1800000000 - room.time < 1 and tostring(player) == 'Ann')"),
           NULL);
    harness_earn_egg(harness, ann);
    steal_big_egg();
    GIVE(harness, ann, .coins = 7, .speed = 3);
    use(ann, "go");
    ck_assert_uint_eq(test_mod_status()->calls, 1);
    finish();
}

TEST(it_stuns_throws_slows_and_blinds) {
    MODDED("local function tool(id, f) nest.tool{ id = id, name = id, on_use = f } end\n"
           "tool('leap', function(p) p:throw(-8, 6) end)\n"
           "tool('nap', function(p) p:stun(2) end)\n"
           "tool('tar', function(p) p.chaser:change_speed(0.1, 60) end)\n"
           "tool('smoke', function(p) p.chaser:lose_sight(2) end)\n",
           NULL);
    use(ann, "leap");
    harness_run(harness, SECOND_TICKS);
    ck_assert(vec2_within(ann->body.position, (struct vec2){SPAWN_X - 8, 6}, 0.1));
    use(ann, "nap");
    ck_assert_int_eq(use(ann, "leap"), OUTCOME_STUNNED);
    harness_run(harness, 2 * SECOND_TICKS);
    newest_room(harness->server)->players[0].body.position.z = 0;

    steal_big_egg();
    use(ann, "tar");
    const struct guardian *goose = &newest_room(harness->server)->guardians[0];
    double x = goose->body.position.x;
    harness_run(harness, SECOND_TICKS);
    ck_assert_double_eq_tol(x - goose->body.position.x, 2, 0.1);
    use(ann, "smoke");
    ck_assert_uint_eq(ann_body()->chased_by, 0);
    harness_run(harness, 2 * SECOND_TICKS);
    ck_assert_uint_ne(ann_body()->chased_by, 0);
    finish();
}

TEST(a_tool_cools_down_through_a_new_login_and_the_room_sees_it_used) {
    MODDED("nest.tool{ id = 'go', name = 'Go', cooldown = 10, on_use = function() end }", NULL);
    struct client *bo = harness_join(harness, PLAYER(0));
    ck_assert_int_eq(use(ann, "gone"), OUTCOME_UNKNOWN_ACTION);
    ck_assert_int_eq(use(ann, "go"), OUTCOME_DONE);
    ck_assert_int_eq(use(ann, "go"), OUTCOME_COOLING_DOWN);
    ck_assert_str_eq(bo->heard, "used\n");
    harness_leave(harness, ann);
    harness_run(harness, 5 * SECOND_TICKS);
    ann = harness_join(harness, AGAIN(ann));
    uint32_t wait_ms = ann->welcome->mods->tools[0]->wait_ms;
    ck_assert(wait_ms > 4000 && wait_ms < 5000);
    ck_assert_int_eq(use(ann, "go"), OUTCOME_COOLING_DOWN);
    harness_run(harness, 5 * SECOND_TICKS);
    ck_assert_int_eq(use(ann, "go"), OUTCOME_DONE);
    finish();
}

TEST(everybody_is_streamed_attributes_and_a_newcomer_has_them_in_the_welcome) {
    MODDED("nest.attribute{ id = 'level' } nest.attribute{ id = 'lit', type = 'boolean' }\n" TOOL(
               "player.data.level = (player.data.level or 0) + 1.0 player.data.lit = true"),
           NULL);
    use(ann, "go");
    struct client *bo = harness_join(harness, PLAYER(0));
    use(ann, "go");
    ck_assert_str_eq(ann->heard, "used\nlevel=1\nlit=true\nused\nlevel=2\n");
    ck_assert_str_eq(bo->heard, "level=1\nlit=true\nused\nlevel=2\n");
    harness_leave(harness, ann);
    bo->heard[0] = '\0';
    ann = harness_join(harness, AGAIN(ann));
    settle();
    ck_assert_str_eq(ann->heard, "level=2\nlit=true\n");
    ck_assert_str_eq(bo->heard, ann->heard);
    finish();
}

TEST(grants_and_debits_add_up_to_one_write) {
    MODDED(TOOL("assert(not player:debit{ coins = 1 })\n"
                "player:grant{ coins = 10, speed = 4, slots = 1, egg = 'hare' }\n"
                "player:grant{ entitlement = 'vip', seconds = 60, reason = 'Prize' }\n"
                "assert(player:debit{ coins = 3, speed = 4 } and not player:debit{ speed = 1 })\n"
                "assert(player.coins == 7 and player:has('vip'))"),
           NULL);
    uint64_t before = ann_profile()->sequence;
    ck_assert_int_eq(use(ann, "go"), OUTCOME_DONE);
    ck_assert_uint_eq(ann_profile()->sequence, before + 1);
    const Nest__Grant *told = ann->grant_message->grant;
    ck_assert(ann->grant_count == 1 && told->coins == 7 && told->speed == 0 && told->slots == 1);
    ck_assert_str_eq(told->pet, "hare");
    ck_assert_str_eq(told->reason, "Prize");
    ck_assert_str_eq(told->entitlement->name, "vip");
    ck_assert(ann->inventory.count == 1 && ann->inventory.progress.coins == 7);
    finish();
}

#define SHOP                                                                                       \
    "nest.shop_item{ id = 'egg', name = 'Egg', price = 10, on_buy = function(player)\n"            \
    "  player.data.left = player.coins player:grant{ egg = 'chick' } player:notice('Thanks')\n"    \
    "end }\n"                                                                                      \
    "nest.shop_item{ id = 'no', name = 'No', price = 1, on_buy = function() return nil, 'Shut.' "  \
    "end }\n"                                                                                      \
    "nest.shop_item{ id = 'bad', name = 'Bad', price = 1, on_buy = function() error() end }\n"

TEST(a_purchase_is_charged_only_with_its_goods) {
    MODDED(SHOP, "base.inventory_size=2");
    ck_assert_int_eq(buy(ann, "egg", 10), OUTCOME_TOO_FEW_COINS);
    GIVE(harness, ann, .coins = 35);
    ck_assert_int_eq(buy(ann, "egg", 9), OUTCOME_NOT_ON_SALE);
    ck_assert_int_eq(buy(ann, "hat", 10), OUTCOME_NOT_ON_SALE);
    ck_assert_int_eq(buy(ann, "no", 1), OUTCOME_REFUSED);
    ck_assert_int_eq(buy(ann, "bad", 1), OUTCOME_MOD_FAILED);
    ASSERT_HAS(ann->heard, "refused Shut.\n");
    ck_assert_int_eq(buy(ann, "egg", 10), OUTCOME_DONE);
    ck_assert_int_eq(harness_order(harness, ann, ORDER_BUY, "egg", 1), OUTCOME_DONE);
    ck_assert_int_eq(buy(ann, "egg", 10), OUTCOME_DONE);
    ck_assert_int_eq(buy(ann, "egg", 10), OUTCOME_INVENTORY_FULL);
    ck_assert(ann_profile()->progress.coins == 15 && ann_profile()->item_count == 2);
    ASSERT_HAS(ann_profile()->mod_state, "\"left\":15");
    modded_stop();
}

TEST(nobody_is_told_of_a_purchase_until_it_is_durable) {
    MODDED(SHOP, NULL);
    GIVE(harness, ann, .coins = 10);
    settle();
    test_store_stall(harness->store, true);
    ann->price = 10;
    const struct client_order *order = client_order(ann, ORDER_BUY, "egg", 1);
    harness_run(harness, SECOND_TICKS);
    ck_assert(ann_profile()->item_count == 1 && !order->is_answered && ann->heard[0] == '\0');
    crash();
    ck_assert(ann_profile()->progress.coins == 10 && ann_profile()->item_count == 0 &&
              !ann_profile()->mod_state);
    finish();
}

TEST(it_starts_an_event_but_neither_shortens_one_nor_overrules_a_stop) {
    MODDED("nest.message{ id = 'fair', fields = { seconds = 'number' },\n"
           "  on_receive = function(_, it) nest.start_event('fair', it.seconds) end }",
           NULL);
    struct client *elsewhere = harness_join(harness, PLAYER(.room = "other"));
    send_to_mod(ann, "fair", "{\"seconds\": 3}");
    send_to_mod(ann, "fair", "{\"seconds\": 1}");
    harness_run(harness, 2 * SECOND_TICKS);
    ck_assert_uint_eq(elsewhere->view.special_events, 1);
    harness_run(harness, 2 * SECOND_TICKS);
    ck_assert_uint_eq(elsewhere->view.special_events, 0);

    server_director(harness->server)->orders[0].is_running = false;
    server_director(harness->server)->orders[0].until_unix_ms = NEVER_UNIX_MS;
    send_to_mod(ann, "fair", "{\"seconds\": 3}");
    settle();
    ck_assert_uint_eq(elsewhere->view.special_events, 0);
    finish();
}

TEST(any_text_makes_a_notice) {
    MODDED(TOOL("player:notice(' ') player:notice('a\\nb\\xff\\u{2028}c')\n"
                "player:notice('x' .. ('é'):rep(200))"),
           NULL);
    use(ann, "go");
    ASSERT_HAS(ann->heard, "used\nnotice a b\ufffd c\nnotice xé");
    ck_assert(g_utf8_validate(ann->heard, -1, NULL));
    ck_assert_uint_eq(strlen(strstr(ann->heard, "xé")), 199 + strlen("\n"));
    finish();
}

#define VOTE                                                                                       \
    "nest.message{ id = 'vote', fields = { n = { min = 1, max = 3 }, t = 'text', b = 'boolean' "   \
    "},\n on_receive = function(player, it)\n"                                                     \
    "  if it.b then return false, 'No.' end player:send('echo', it) end }"

static const char *const votes[][2] = {
    {"{\"n\": 2.0, \"t\": \" a  é\", \"b\": false}",
     "message echo {\"b\":false,\"n\":2,\"t\":\"a é\"}"},
    {"{\"n\": 1, \"t\": \"\", \"b\": true}", "refused No."},
    {"{\"n\": 4, \"t\": \"\", \"b\": true}", "\"n\" must be a whole number from 1 to 3."},
    {"{\"n\": 1.5, \"t\": \"\", \"b\": true}", "\"n\" must be"},
    {"{\"n\": 1, \"t\": \"a\\nb\", \"b\": true}", "\"t\" must be one line"},
    {"{\"n\": 1, \"t\": \"\", \"b\": 1}", "\"b\" must be true or false."},
    {"{\"n\": 1, \"t\": \"\", \"c\": true}", "\"b\" must be"},
    {"{\"n\": 1, \"t\": \"\", \"b\": true, \"c\": 1}", "a field that the mod does not take"},
    {"{\"n\": 1, \"n\": 2}", "A message is a JSON object"},
    {"[1]", "A message is a JSON object"},
    {"", "A message is a JSON object"},
};

TEST(a_message_reaches_a_mod_only_as_it_was_declared) {
    MODDED(VOTE, NULL);
    for (size_t i = 0; i < COUNT_OF(votes); i++) {
        ann->heard[0] = '\0';
        send_to_mod(ann, "vote", votes[i][0]);
        harness_run(harness, 10);
        ASSERT_HAS(ann->heard, votes[i][1]);
    }
    char *padded = g_strdup_printf("%*s", MOD_JSON_UP_MAX + 1, votes[0][0]);
    send_to_mod(ann, "vote", padded);
    send_to_mod(ann, "other", "{}");
    harness_run(harness, 2 * SECOND_TICKS);
    ASSERT_HAS(ann->heard, "No mod takes that message.");
    ck_assert_uint_eq(test_mod_status()->calls, 2);

    for (int i = 0; i < 12; i++)
        send_to_mod(ann, "vote", padded + 1);
    settle();
    g_free(padded);
    ASSERT_HAS(ann->heard, "too fast");
    ck_assert_uint_eq(test_mod_status()->calls, 2 + 10);
    finish();
}

TEST(a_server_with_no_mods_refuses_all_that_is_for_one) {
    harness = START(NULL);
    ann = harness_join(harness, PLAYER(0));
    send_to_mod(ann, "vote", "{}");
    ck_assert_int_eq(use(ann, "go"), OUTCOME_UNKNOWN_ACTION);
    ck_assert_int_eq(buy(ann, "egg", 0), OUTCOME_NOT_ON_SALE);
    ASSERT_HAS(ann->heard, "No mod takes that message.");
    ck_assert(!ann->welcome->mods);
    ck_assert(!match_info(lobby_match(server_lobby(harness->server), 0))->scripting);
    harness_stop(harness);
}
