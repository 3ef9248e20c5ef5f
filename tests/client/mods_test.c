/* Mods' tools, shop, attributes and messages, as a scripted server tells of them, honestly or not.
 */
#include <stdio.h>
#include <string.h>

#include "tests/client/fake_server.h"

#define MODS(...) MESSAGE(Nest__Mods, mods, __VA_ARGS__)
#define MOD_MESSAGE(...) MESSAGE(Nest__ModMessage, mod_message, __VA_ARGS__)
#define OUTCOME(which) NEST__ACTION_RESULT__OUTCOME__##which

enum { SMOKE = 77 };

static struct fake_server servers[1];
static Nest__Mods__Tool tool, *tools[MOD_TOOLS_MAX + 1];
static Nest__Mods__ShopItem item, *items[SHOP_ITEMS_MAX + 1];
static Nest__Mods__Attribute attribute, *attributes[MOD_ATTRIBUTES_MAX + 1];
static Nest__Mods mods;

/* One of each, and a player who has made four purchases. */
static void start(void) {
    fake_servers_start(servers, COUNT_OF(servers));
    tool = *MESSAGE(Nest__Mods__Tool, mods__tool, "smoke", "Smoke bomb", "Hide.", SMOKE, 30000);
    item = *MESSAGE(Nest__Mods__ShopItem, mods__shop_item, "potion", "Potion", "Run.", 250);
    attribute = *MESSAGE(Nest__Mods__Attribute, mods__attribute, "lucky", "Lucky", true);
    for (size_t i = 0; i < COUNT_OF(items); i++) {
        tools[i % COUNT_OF(tools)] = &tool;
        items[i] = &item;
        attributes[i % COUNT_OF(attributes)] = &attribute;
    }
    mods = *MODS(1, tools, 1, items, 1, attributes);
    fake_servers_welcome()->mods = &mods;
    fake_servers_welcome()->profile->progress->purchases = 4;
}

static struct device *join(void) {
    return device_join((struct nest_options){.plain = true});
}

static void *last_sent(struct device *device, enum channel channel) {
    static _Alignas(max_align_t) uint8_t memory[16384];
    struct transport_event packet = packet_log_last(&device->tap->sent, channel);
    return wire_unpack(
        channel == CHANNEL_INPUTS ? &nest__inputs__descriptor : &nest__client_message__descriptor,
        &(struct arena){.memory = memory, .size = sizeof memory}, packet.bytes, packet.size);
}

static void tell_event(Nest__Event *event) {
    TELL(UPDATE, update, MESSAGE(Nest__Update, update, .n_events = 1, .events = &event));
}

static char *letters(size_t count) {
    static char text[MOD_JSON_DOWN_MAX + 2];
    text[count] = '\0';
    return memset(text, 'a', count);
}

/* ---- Definitions */

TEST(definitions_come_with_each_welcome_and_with_a_reload) {
    start();
    struct device *device = device_connect((struct nest_options){0});
    ck_assert_ptr_null(nest_client_mods(device->client));
    await(device, NEST_EVENT_JOINED);
    const struct nest_mods *known = nest_client_mods(device->client);
    ck_assert(known->tool_count == 1 && known->tools->cooldown_seconds == 30);
    ck_assert_str_eq(known->tools->name, "Smoke bomb");
    ck_assert(known->shop_item_count == 1 && known->shop_items->price == 250);
    ck_assert_str_eq(known->shop_items->description, "Run.");
    ck_assert(known->attribute_count == 1 && known->attributes->flag);
    ck_assert_str_eq(known->attributes->id, "lucky");

    TELL(MODS, mods, MODS(0, NULL, SHOP_ITEMS_MAX, items));
    await(device, NEST_EVENT_MODS);
    known = nest_client_mods(device->client);
    ck_assert(known->tool_count == 0 && known->shop_item_count == SHOP_ITEMS_MAX);
    ck_assert_uint_eq(nest_client_use_tool(device->client, "smoke"), 0);

    fake_servers_welcome()->mods = NULL;
    device->tap->is_deaf = true;
    await(device, NEST_EVENT_JOINED);
    ck_assert_uint_eq(nest_client_mods(device->client)->shop_item_count, 0);
    ck_assert_uint_eq(device->counts[NEST_EVENT_MODS], 1);
    devices_finish();
}

TEST_EACH(bad_definitions_are_refused_and_leave_the_last_as_they_were, 11) {
    start();
    struct device *device = join();
    mods.n_tools = row == 0 ? MOD_TOOLS_MAX + 1 : 2;
    mods.n_shop += row == 1 ? SHOP_ITEMS_MAX : 0;
    mods.n_attributes += row == 2 ? MOD_ATTRIBUTES_MAX : 0;
    tool.id = row == 3 ? "" : row == 4 ? letters(MOD_ID_SIZE) : "smoke";
    tool.number = row == 5 ? 0 : SMOKE;
    tool.name = row == 6 ? "\x1b[2J" : "";
    item.description = row == 7 ? letters(MOD_TEXT_SIZE) : "";
    item.price = -(row == 8);
    attribute.id = row == 9 ? "a-b" : "lucky";
    attribute.name = row == 10 ? "\xff" : "";
    if (row % 2)
        TELL(MODS, mods, &mods);
    else
        device->tap->is_deaf = true;
    await_closing(device, NEST_ERROR_BAD_MESSAGE, NEST_GOODBYE_NONE);
    ck_assert_uint_eq(nest_client_mods(device->client)->tool_count, 1);
    devices_finish();
}

/* With no end of names, more than the library would hold at once. */
TEST(attributes_that_a_reload_replaces_take_no_room) {
    start();
    struct device *device = join();
    uint32_t us = player_of(device)->entity;
    char ids[MOD_ATTRIBUTES_MAX][MOD_ID_SIZE];
    Nest__Mods__Attribute defined[MOD_ATTRIBUTES_MAX];
    for (int reload = 0; reload < 5 * ROOM_SIZE_MAX; reload++) {
        for (int i = 0; i < MOD_ATTRIBUTES_MAX; i++) {
            snprintf(ids[i], sizeof ids[i], "a%d_%d", i, i == 0 ? 0 : reload);
            defined[i] = *MESSAGE(Nest__Mods__Attribute, mods__attribute, ids[i]);
            attributes[i] = &defined[i];
        }
        TELL(MODS, mods, MODS(.n_attributes = MOD_ATTRIBUTES_MAX, .attributes = attributes));
        for (int i = reload > 0; i < MOD_ATTRIBUTES_MAX; i++)
            tell_event(MESSAGE(Nest__Event, event, NEST__EVENT__BODY_ATTRIBUTE,
                               .attribute = MESSAGE(Nest__Attribute, attribute, us, ids[i],
                                                    .value_case = NEST__ATTRIBUTE__VALUE_NUMBER,
                                                    .number = 1 + i)));
        play_tick();
    }
    PLAY_UNTIL(nest_client_attribute(device->client, us, ids[15]) == 16);
    ck_assert_int_eq(nest_client_attribute(device->client, us, "a0_0"), 1);
    ck_assert_int_eq(nest_client_attribute(device->client, us, "a1_0"), 0);
    devices_finish();
}

/* ---- Tools */

static double smoke_seconds(struct device *device) {
    return nest_client_tool_seconds(device->client, "smoke", fixture.now_ms);
}

static void use_smoke(struct device *device, Nest__ActionResult__Outcome outcome) {
    uint32_t id = nest_client_use_tool(device->client, "smoke");
    play_tick();
    const Nest__Action *sent = ((Nest__Inputs *)last_sent(device, CHANNEL_INPUTS))->actions[0];
    ck_assert(sent->kind == NEST__ACTION__KIND__modTool && sent->tool == SMOKE);
    TELL(RESULT, result, MESSAGE(Nest__ActionResult, action_result, id, .outcome = outcome));
    struct nest_result result = await(device, NEST_EVENT_RESULT).result;
    ck_assert(result.id == id && result.action == NEST_ACTION_MOD_TOOL);
    ck_assert_uint_eq(result.outcome, outcome);
}

TEST(a_cooldown_comes_with_the_welcome_and_begins_when_a_use_is_done) {
    start();
    tool.wait_ms = 2000;
    struct device *device = join();
    ck_assert_double_eq_tol(smoke_seconds(device), 2, 0.2);
    play_seconds(2.1);
    use_smoke(device, OUTCOME(REFUSED));
    ck_assert_double_eq(smoke_seconds(device), 0);
    use_smoke(device, OUTCOME(DONE));
    ck_assert_double_eq(smoke_seconds(device), 30);

    ck_assert_uint_eq(nest_client_act(device->client, NEST_ACTION_MOD_TOOL, SMOKE), 0);
    ck_assert_uint_eq(nest_client_use_tool(device->client, NULL), 0);
    ck_assert_double_eq(nest_client_tool_seconds(device->client, "other", 0), 0);
    devices_finish();
}

TEST_EACH(a_program_that_has_asked_for_the_abi_hears_of_tools_that_it_knows, 2) {
    start();
    struct device *device = join();
    nest_socket_use_abi(device->socket, (uint32_t)row);
    for (uint32_t number = SMOKE; number <= SMOKE + 1; number++)
        tell_event(MESSAGE(Nest__Event, event, NEST__EVENT__BODY_TOOL_USED,
                           .tool_used = MESSAGE(Nest__ToolUsed, tool_used, 5, number)));
    TELL(MODS, mods, &mods);
    TELL(MOD_MESSAGE, mod_message, MOD_MESSAGE("score", "{}"));
    play_seconds(1);
    ck_assert_uint_eq(status_of(device).state, NEST_PLAYING);
    for (int kind = NEST_EVENT_MODS; kind <= NEST_EVENT_MOD_MESSAGE; kind++)
        ck_assert_uint_eq(device->counts[kind], row);
    if (row) {
        ck_assert_uint_eq(device->last[NEST_EVENT_TOOL].entity, 5);
        ck_assert_str_eq(device->last[NEST_EVENT_TOOL].text, "smoke");
    }
    devices_finish();
}

/* ---- The shop */

static void expect_order(struct device *device, uint32_t level, int64_t price) {
    const Nest__Order *order = ((Nest__ClientMessage *)last_sent(device, CHANNEL_RELIABLE))->order;
    ck_assert(order->kind == NEST__ORDER__KIND__BUY && strcmp(order->item, "potion") == 0);
    ck_assert_uint_eq(order->level, level);
    ck_assert_int_eq(order->price, price);
}

static struct nest_result answer(struct device *device, uint32_t id,
                                 Nest__ActionResult__Outcome outcome, uint32_t purchases) {
    TELL(ORDER_RESULT, order_result,
         MESSAGE(Nest__OrderResult, order_result, id, outcome,
                 .progress = MESSAGE(Nest__Progress, progress, .purchases = purchases)));
    return await(device, NEST_EVENT_ORDER).result;
}

/* The Welcome shows it as stored, or does not yet. */
TEST_EACH(a_purchase_is_repeated_as_it_was_and_the_next_follows_on, 2) {
    start();
    struct device *device = join();
    ck_assert_uint_eq(nest_client_buy(device->client, "smoke"), 0);
    ck_assert_uint_eq(nest_client_order(device->client, NEST_ORDER_BUY, "potion", 5), 0);
    answer(device, nest_client_buy(device->client, "potion"), OUTCOME(REFUSED), 0);
    uint32_t id = nest_client_buy(device->client, "potion");
    expect_order(device, 5, 250);
    ck_assert_uint_eq(nest_client_buy(device->client, "potion"), 0);

    fake_servers_welcome()->profile->progress->purchases += (uint32_t)row;
    item.price = 900;
    device->tap->is_deaf = true;
    await(device, NEST_EVENT_JOINED);
    expect_order(device, 5, 250);
    struct nest_result result = answer(device, id, OUTCOME(DONE), 5);
    ck_assert(result.id == id && result.action == NEST_ORDER_BUY);
    PLAY_UNTIL(nest_client_buy(device->client, "potion"));
    expect_order(device, 6, 900);
    devices_finish();
}

/* ---- Messages */

TEST(messages_go_both_ways_within_their_limits) {
    start();
    struct device *device = join();
    ck_assert(nest_client_send_to_mod(device->client, "vote", letters(MOD_JSON_UP_MAX)));
    ck_assert(nest_client_send_to_mod(device->client, "vote", "{\n}"));
    ck_assert(!nest_client_send_to_mod(device->client, "vote", letters(MOD_JSON_UP_MAX + 1)));
    ck_assert(!nest_client_send_to_mod(device->client, "vote", "\xff"));
    ck_assert(!nest_client_send_to_mod(device->client, "a vote", "{}"));
    ck_assert(!nest_client_send_to_mod(device->client, NULL, NULL));
    const Nest__ClientMessage *sent = last_sent(device, CHANNEL_RELIABLE);
    ck_assert_str_eq(sent->mod_message->id, "vote");
    ck_assert_str_eq(sent->mod_message->json, "{\n}");

    /* JSON need not escape every control character. */
    TELL(MOD_MESSAGE, mod_message, MOD_MESSAGE("score", "{\"a\":\"\x7f\"}"));
    struct nest_event event = await(device, NEST_EVENT_MOD_MESSAGE);
    ck_assert(strcmp(event.text, "score") == 0 && !event.mod_message.refusal[0]);
    ck_assert_str_eq(event.mod_message.json, "{\"a\":\"\x7f\"}");
    TELL(MOD_MESSAGE, mod_message, MOD_MESSAGE("score", letters(MOD_JSON_DOWN_MAX)));
    await(device, NEST_EVENT_MOD_MESSAGE);
    TELL(MOD_MESSAGE, mod_message, MOD_MESSAGE("vote", .refusal = "Too late."));
    event = await(device, NEST_EVENT_MOD_MESSAGE);
    ck_assert(strcmp(event.mod_message.refusal, "Too late.") == 0 && !event.mod_message.json[0]);
    devices_finish();
}

TEST_EACH(a_bad_message_from_a_mod_is_refused, 6) {
    start();
    struct device *device = join();
    Nest__ModMessage *bad[] = {
        MOD_MESSAGE("", "{}"),    MOD_MESSAGE("a", letters(MOD_JSON_DOWN_MAX + 1)),
        MOD_MESSAGE("a", "\xff"), MOD_MESSAGE("a", .refusal = "\n"),
        MOD_MESSAGE("a"),         MOD_MESSAGE("a", "{}", "No."),
    };
    TELL(MOD_MESSAGE, mod_message, bad[row]);
    await_closing(device, NEST_ERROR_BAD_MESSAGE, NEST_GOODBYE_NONE);
    devices_finish();
}
