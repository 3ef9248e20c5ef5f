/* What scripts see of the node: its properties and methods, and their help. */
#include <string.h>

#include "client/godot/src/node.h"
#include "client/godot/src/records.h"
#include "client/godot/src/signals.h"

/* Every member has this form. A getter has no arguments. */
#define MEMBER(name)                                                                               \
    static struct variant name(void *instance,                                                     \
                               __attribute__((unused)) const struct variant *arguments)

static struct nest_client *client_of(void *instance) {
    return ((struct node *)instance)->client;
}

/* NULL, with an error, unless the client is open. */
static struct nest_client *open_client(struct node *node, const char *method) {
    if (!node->is_open)
        report_error(method, "The client is closed. Call join() first.");
    return node->is_open ? node->client : NULL;
}

static struct variant from_key(const uint8_t *bytes) {
    char hex[HEX_SIZE];
    return from_text(bytes ? hex_write(bytes, hex) : "");
}

/* ---- Properties that are read-only. With no client, each is null, empty or 0. */

#define VALUE_GETTER(name, from, value, otherwise)                                                 \
    MEMBER(name) {                                                                                 \
        const struct node *node = instance;                                                        \
        return from(node->client ? (value) : (otherwise));                                         \
    }

#define RECORD_GETTER(name, copy, type, function)                                                  \
    MEMBER(name) {                                                                                 \
        struct node *node = instance;                                                              \
        if (node->client && is_nil(&node->copies[copy]))                                           \
            node->copies[copy] =                                                                   \
                record_copy(&(type), function(node->client), nest_client_map(node->client));       \
        return variant_copy(&node->copies[copy]);                                                  \
    }

#define LIST_GETTER(name, copy, type, function)                                                    \
    MEMBER(name) {                                                                                 \
        struct node *node = instance;                                                              \
        uint32_t count = 0;                                                                        \
        const void *list = node->client ? function(node->client, &count) : NULL;                   \
        size_t size = sizeof *function(NULL, NULL);                                                \
        if (is_nil(&node->copies[copy]))                                                           \
            node->copies[copy] = record_copy_list(&(type), list, count, size, NULL);               \
        return variant_copy(&node->copies[copy]);                                                  \
    }

VALUE_GETTER(get_entity, from_int, node->entity, 0)
VALUE_GETTER(get_room_name, from_text, nest_client_room(node->client), "")
VALUE_GETTER(get_room_instance, from_text, nest_client_room_instance(node->client), "")
VALUE_GETTER(get_server_address, from_text, nest_client_address(node->client), "")
VALUE_GETTER(get_unix_ms, from_int, nest_client_unix_ms(node->client), 0)
VALUE_GETTER(get_ban_seconds, from_int, nest_client_ban_seconds(node->client), 0)
VALUE_GETTER(get_guest_secret, from_key, nest_client_secret(node->client), NULL)
VALUE_GETTER(get_guest_file, from_text, node->guest.path, "")
VALUE_GETTER(get_proven_key, from_key, nest_client_server_key(node->client), NULL)
VALUE_GETTER(get_event_tick, from_int, node->event_tick, 0)
VALUE_GETTER(get_event_is_initial, from_bool, node->is_event_initial, false)

RECORD_GETTER(get_map, MAP, type_map, nest_client_map)
RECORD_GETTER(get_rules, RULES, type_rules, nest_client_rules)
RECORD_GETTER(get_profile, PROFILE, type_profile, nest_client_profile)
RECORD_GETTER(get_party, PARTY, type_party, nest_client_party)
RECORD_GETTER(get_mods, MODS, type_mods, nest_client_mods)

LIST_GETTER(get_players, PLAYERS, type_player, nest_client_players)
LIST_GETTER(get_eggs, EGGS, type_egg, nest_client_eggs)
LIST_GETTER(get_traps, TRAPS, type_trap, nest_client_traps)
LIST_GETTER(get_chassis, CHASSIS, type_chassis, nest_client_chassis)
LIST_GETTER(get_leaderboard, LEADERBOARD, type_leader, nest_client_leaderboard)

MEMBER(get_view) {
    struct node *node = instance;
    node_finish_frame(node);
    return variant_copy(&node->copies[VIEW]);
}

MEMBER(get_conflict) {
    const struct nest_client *client = client_of(instance);
    return record_copy(&type_conflict, client ? nest_client_conflict(client) : NULL, NULL);
}

static struct nest_status status_of(const struct node *node) {
    struct nest_status status = {.state = NEST_CLOSED};
    if (node->client)
        nest_client_status(node->client, &status);
    return status;
}

MEMBER(get_status) {
    struct nest_status status = status_of(instance);
    return record_copy(&type_status, &status, NULL);
}

MEMBER(get_state) {
    return from_int(status_of(instance).state);
}

/* ---- Methods */

MEMBER(join) {
    return from_int(node_join(instance));
}

MEMBER(leave) {
    node_leave(instance);
    return NIL;
}

MEMBER(on_process_frame) {
    node_run_frame(instance);
    return NIL;
}

MEMBER(act) {
    struct nest_client *client = open_client(instance, __func__);
    uint32_t action = to_uint32(&arguments[0]);
    return from_int(client && action <= INT32_MAX ? nest_client_act(client, action, 0) : 0);
}

MEMBER(take_egg) {
    struct nest_client *client = open_client(instance, __func__);
    uint32_t egg = to_uint32(&arguments[0]);
    return from_int(client ? nest_client_act(client, NEST_ACTION_TAKE_EGG, egg) : 0);
}

static struct variant send_order(struct nest_client *client, enum nest_order order,
                                 const struct variant *item, uint32_t number) {
    return from_int(client ? nest_client_order(client, order, to_text(item).bytes, number) : 0);
}

MEMBER(place) {
    return send_order(open_client(instance, __func__), NEST_ORDER_PLACE, &arguments[0],
                      to_uint32(&arguments[1]));
}

MEMBER(stow) {
    return send_order(open_client(instance, __func__), NEST_ORDER_STOW, &arguments[0], 0);
}

MEMBER(hatch) {
    return send_order(open_client(instance, __func__), NEST_ORDER_HATCH, &arguments[0], 0);
}

MEMBER(sell) {
    return send_order(open_client(instance, __func__), NEST_ORDER_SELL, &arguments[0], 0);
}

MEMBER(upgrade) {
    struct nest_client *client = open_client(instance, __func__);
    const struct nest_profile *profile = client ? nest_client_profile(client) : NULL;
    if (!profile)
        return from_int(0);
    uint32_t level = profile->progress.treadmill_level + 1;
    return from_int(nest_client_order(client, NEST_ORDER_UPGRADE, NULL, level));
}

MEMBER(buy_slot) {
    struct nest_client *client = open_client(instance, __func__);
    const struct nest_profile *profile = client ? nest_client_profile(client) : NULL;
    if (!profile)
        return from_int(0);
    uint32_t bought = profile->slots_bought + 1;
    return from_int(nest_client_order(client, NEST_ORDER_BUY_SLOT, NULL, bought));
}

static struct variant send_block(struct nest_client *client, const struct variant *player,
                                 enum nest_order order) {
    uint64_t id = (uint64_t)to_int(player);
    return from_int(client ? nest_client_block(client, id, order == NEST_ORDER_BLOCK) : 0);
}

MEMBER(block) {
    return send_block(open_client(instance, __func__), &arguments[0], NEST_ORDER_BLOCK);
}

MEMBER(unblock) {
    return send_block(open_client(instance, __func__), &arguments[0], NEST_ORDER_UNBLOCK);
}

MEMBER(say_phrase) {
    struct nest_client *client = open_client(instance, __func__);
    const struct nest_map *map = client ? nest_client_map(client) : NULL;
    struct text id = to_text(&arguments[0]);
    for (uint32_t i = 0; map && i < map->phrase_count; i++)
        if (strcmp(map->phrases[i].id, id.bytes) == 0)
            return from_bool(nest_client_say_phrase(client, i));
    return from_bool(false);
}

MEMBER(say) {
    struct nest_client *client = open_client(instance, __func__);
    return from_bool(client && nest_client_say(client, to_text(&arguments[0]).bytes));
}

MEMBER(use_tool) {
    struct nest_client *client = open_client(instance, __func__);
    return from_int(client ? nest_client_use_tool(client, to_text(&arguments[0]).bytes) : 0);
}

MEMBER(get_tool_seconds) {
    const struct node *node = instance;
    struct text id = to_text(&arguments[0]);
    return from_float(node->client ? nest_client_tool_seconds(node->client, id.bytes, node->now_ms)
                                   : 0);
}

MEMBER(buy) {
    struct nest_client *client = open_client(instance, __func__);
    return from_int(client ? nest_client_buy(client, to_text(&arguments[0]).bytes) : 0);
}

MEMBER(send_to_mod) {
    struct nest_client *client = open_client(instance, __func__);
    return from_bool(client && nest_client_send_to_mod(client, to_text(&arguments[0]).bytes,
                                                       to_json(&arguments[1]).bytes));
}

MEMBER(request_leaderboard) {
    struct nest_client *client = open_client(instance, __func__);
    return from_bool(client && nest_client_request_leaderboard(client));
}

MEMBER(renew_token) {
    struct node *node = instance;
    struct nest_client *client = open_client(node, __func__);
    if (!client)
        return from_int(ERR_UNCONFIGURED);
    if (nest_client_renew_token(client, to_text(&arguments[0]).bytes) != NEST_OK) {
        report_error(__func__, "The client joined as a guest, or the token is empty or too long.");
        return from_int(ERR_INVALID_PARAMETER);
    }
    variant_assign(&node->settings[TOKEN], variant_copy(&arguments[0]));
    return from_int(OK);
}

MEMBER(find_player) {
    const struct nest_client *client = client_of(instance);
    uint32_t entity = to_uint32(&arguments[0]);
    return record_copy(&type_player, client ? nest_client_find_player(client, entity) : NULL, NULL);
}

MEMBER(find_base) {
    const struct nest_client *client = client_of(instance);
    uint32_t entity = to_uint32(&arguments[0]);
    return record_copy(&type_base, client ? nest_client_find_base(client, entity) : NULL, NULL);
}

MEMBER(get_attribute) {
    const struct nest_client *client = client_of(instance);
    struct text name = to_text(&arguments[1]);
    return from_int(client ? nest_client_attribute(client, to_uint32(&arguments[0]), name.bytes)
                           : 0);
}

MEMBER(has_entitlement) {
    const struct nest_client *client = client_of(instance);
    return from_bool(client && nest_client_has_entitlement(client, to_text(&arguments[0]).bytes));
}

MEMBER(is_special_event_running) {
    const struct nest_client *client = client_of(instance);
    return from_bool(client && nest_client_special_event_runs(client, to_uint32(&arguments[0])));
}

/* ---- The class */

static void *create(void *type) {
    struct node *node = allocate(sizeof *node);
    for (size_t i = 0; i < SETTING_COUNT; i++)
        node->settings[i] = variant_new(type_node.fields[i].type->variant_type, NO_ARGUMENTS);
    variant_assign(&node->settings[ADDRESS], from_text("127.0.0.1:27450"));
    node->settings[REMEMBER_GUEST] = node->settings[COUNTDOWN] = from_bool(true);
    node->object = class_instantiate(type, node);
    return node->object;
}

/* clang-format off */
#define EXPORTED(name, type_name, help) {name, &type_##type_name, help, .is_exported = true}
#define PARAMETER(name_, type_name) {.name = (name_), .type = &type_##type_name}
#define RETURNS(type_name) .result = {.type = &type_##type_name}
#define GETTER(name, type_name, help_) \
    {#name, get_##name, {.type = &type_##type_name}, .help = (help_)}
#define ARRAY(name, type_name, help_) \
    {#name, get_##name, {.type = &type_##type_name, .shape = LIST}, .help = (help_)}
#define ORDER_HELP " Returns the id that [signal order_answered] will carry, or 0 if not sent."

static const struct field settings[SETTING_COUNT + 1] = {
    [ADDRESS] = EXPORTED("address", string,
        "The server, as [code]HOST:PORT[/code] or, for IPv6, with the host in brackets."),
    [PLAYER_NAME] = EXPORTED("player_name", string,
        "At most 96 bytes. If it is empty, the server picks one."),
    [ROOM] = EXPORTED("room", string,
        "The room to join, up to 32 letters, digits, - and _. If it is empty, any public room."),
    [PARTY_CODE] = EXPORTED("party_code", string,
        "In place of [member room]: a friend's [member NestParty.code], as typed."),
    [PARTY_SIZE] = EXPORTED("party_size", int,
        "In place of [member room] and [member party_code]: start a party of so many, from 2 to "
        "16. Seats are held for them for a while. [signal party_changed] brings its code."),
    [PRIVATE_ROOM] = EXPORTED("private_room", bool,
        "With [member party_size]: only the party's code leads to its room."),
    [UNSOCIAL] = EXPORTED("unsocial", bool,
        "Asks for no bases, no chat and no [member party]. Not with [member party_size]."),
    [REMEMBER_GUEST] = EXPORTED("remember_guest", bool,
        "Keeps the guest's secret and the server's key in [member guest_file], so that the player "
        "has the same profile next time. It does nothing with [member secret], or with "
        "[member token] except to [member link]."),
    [COUNTDOWN] = EXPORTED("countdown", bool,
        "If the server restarts while you carry an egg, the room stands still for a moment. Show "
        "[member NestView.countdown_seconds]. Turn it off for a bot."),
    [SERVER_KEY] = EXPORTED("server_key", string,
        "The 64 hex digits on the [code]public key[/code] line of the server's log. If it is "
        "empty, the remembered key is required, or else the first that is met is trusted."),
    [TOKEN] = {"token", &type_string,
        .help = "Who the player is, from your account service. If it is empty, they are a guest."},
    [SECRET] = {"secret", &type_string,
        .help = "A [member guest_secret] to join with, for a game that stores it itself."},
    [LINK] = {"link", &type_bool,
        .help = "The guest becomes the account of [member token], and keeps everything. [signal "
        "linked] follows [signal joined], or else see [member conflict]. If [member "
        "remember_guest] has no guest, you simply join with the token."},
    [KEEP] = {"keep", &type_int,
        .help = "With [member link]: the id of [member NestConflict.guest], if the player has "
        "chosen that profile. The two change places, so the guest then has the account's."},
    [MAYBE_LINKED] = {"maybe_linked", &type_bool,
        .help = "[member secret] has been sent with [member link] before, so it may lead nowhere "
        "by now. If the server says so, you join without it. [member guest_file] has its own."},
    [MOVE] = {"move", &type_vector3,
        .help = "The way to walk, until you change it. A length below 1 is slower, and Y is "
        "ignored. You stand while the node is paused, and while taking an egg."},
    [LOOK] = {"look", &type_vector3,
        .help = "The way you look and swing. If it is zero, you look the way you face."},
};

static const struct method getters[] = {
    GETTER(view, view,
        "Where to draw all that moves on this frame. It is null until the first snapshot after "
        "each [signal joined], and once closed. Reading it sends [member move] and [member look], "
        "so set those first."),
    GETTER(map, map, "What never moves. It is null until [signal joined]."),
    GETTER(rules, rules, "The numbers that the server plays by. Null until [signal joined]."),
    GETTER(profile, profile, "Your coins, Speed, eggs and pets. Null until [signal joined]."),
    GETTER(party, party,
        "Null if you are in none. You stay in it through lost links, drains and restarts."),
    GETTER(mods, mods,
        "The tools, shop items and attributes of the server's mods. Null until [signal joined]."),
    ARRAY(players, player, "Everyone in the room, you too."),
    ARRAY(eggs, egg, "One for each of [member NestMap.nests]."),
    ARRAY(traps, trap, "The traps that are set."),
    ARRAY(chassis, chassis, "The shells that creatures can wear."),
    ARRAY(leaderboard, leader, "The last one that came, best first."),
    GETTER(state, state, "How the connection stands. It is [constant CLOSED] before a join."),
    GETTER(status, status, "The connection's state, round trip and counts."),
    GETTER(entity, int, "You. It may differ after each [signal joined]."),
    GETTER(room_name, string, "The name that friends give as [member room] to join you."),
    GETTER(room_instance, string, "Tells this room from any other, on whatever server."),
    GETTER(server_address, string, "The server that the client is on, which a fleet may change."),
    GETTER(unix_ms, int, "The server's wall clock, for [member NestItem.ready_unix_ms]."),
    GETTER(ban_seconds, int,
        "After [constant GOODBYE_BANNED], the time that the ban had left, or -1 if it has no end."),
    GETTER(conflict, conflict,
        "After [constant GOODBYE_ACCOUNT_HAS_PROGRESS], the two profiles. Otherwise null."),
    GETTER(guest_secret, string, "64 hex digits. Whoever has them can play as this guest."),
    GETTER(guest_file, string, "Where [member remember_guest] keeps this guest, or empty."),
    GETTER(proven_key, string,
        "The key that the server showed. After [constant ERROR_WRONG_KEY], set [member server_key] "
        "to it only if the operator confirms that it has changed."),
    GETTER(event_tick, int, "During a signal, the tick at which that happened."),
    GETTER(event_is_initial, bool,
        "During a signal, true if it only tells how the room stood when you joined. Play no "
        "effects for those."),
    {0},
};

static const struct method methods[] = {
    {"join", join, RETURNS(error),
        .help = "Starts to join the server at [member address]. [signal joined] or [signal closed] "
        "follows, even if this returns an error, unless the node is open already or outside the "
        "tree. Looking up a host name blocks."},
    {"leave", leave,
        .help = "Starts to leave, if the client is open. [signal closed] follows within two "
        "seconds. Freeing the node leaves too, without waiting to learn that the server heard."},
    {"take_egg", take_egg, RETURNS(int), {PARAMETER("egg_id", int)},
        "Begins the hold that takes an egg, usually [member NestView.prompt]. You stand until it "
        "ends, or until [constant ACTION_CANCEL_TAKE]. Returns an id, as [method act] does."},
    {"act", act, RETURNS(int), {PARAMETER("action", action)},
        "Does something with the next input. Returns the id that [signal action_answered] will "
        "carry, or 0 if you are not playing or eight actions are unanswered."},
    {"use_tool", use_tool, RETURNS(int), {PARAMETER("tool_id", string)},
        "As [method act], with one of [member NestMods.tools]. Returns 0 too if there is none."},
    {"get_tool_seconds", get_tool_seconds, RETURNS(float), {PARAMETER("tool_id", string)},
        "How long until that tool's cooldown is over."},
    {"buy", buy, RETURNS(int), {PARAMETER("shop_item_id", string)},
        "Buys one of [member NestMods.shop_items], unless another purchase is unanswered. No lost "
        "link makes you pay twice." ORDER_HELP},
    {"send_to_mod", send_to_mod, RETURNS(bool),
        {PARAMETER("id", string), PARAMETER("fields", dictionary)},
        "For the mod that takes messages with that id. A refusal comes as [signal "
        "mod_message_received]. Returns false if you are not playing, the id is unfit, or the "
        "fields are over 512 bytes as JSON."},
    {"place", place, RETURNS(int), {PARAMETER("item_id", string), PARAMETER("slot", int)},
        "Puts an item into a slot of your base, where an egg starts to grow." ORDER_HELP},
    {"stow", stow, RETURNS(int), {PARAMETER("item_id", string)},
        "Moves a pet from its slot to the inventory." ORDER_HELP},
    {"hatch", hatch, RETURNS(int), {PARAMETER("item_id", string)},
        "Turns a grown egg into its pet." ORDER_HELP},
    {"sell", sell, RETURNS(int), {PARAMETER("item_id", string)},
        "Sells an egg or a pet." ORDER_HELP},
    {"upgrade", upgrade, RETURNS(int),
        .help = "Raises the treadmill to its next level." ORDER_HELP},
    {"buy_slot", buy_slot, RETURNS(int),
        .help = "Buys one more slot, for [member NestProfile.slot_price]." ORDER_HELP},
    {"block", block, RETURNS(int), {PARAMETER("player", int)},
        "You hear nothing more from that [member NestBase.player], on any visit." ORDER_HELP},
    {"unblock", unblock, RETURNS(int), {PARAMETER("player", int)},
        "You hear that player again." ORDER_HELP},
    {"say_phrase", say_phrase, RETURNS(bool), {PARAMETER("phrase_id", string)},
        "Sends one of [member NestMap.phrases]. [signal chat_received] follows, with what the room "
        "hears or with a refusal, unless you flood. Returns false if you are not playing or there "
        "is no such phrase."},
    {"say", say, RETURNS(bool), {PARAMETER("text", string)},
        "As [method say_phrase], for one line of 1 to [member NestRules.chat_max_characters] "
        "characters. Returns false for any other text."},
    {"request_leaderboard", request_leaderboard, RETURNS(bool),
        .help = "[signal leaderboard_received] follows, at most once a second. Returns false if "
        "you are not playing."},
    {"renew_token", renew_token, RETURNS(error), {PARAMETER("token", string)},
        "Replaces [member token] while playing. In a fleet, do so before each one expires."},
    {"find_player", find_player, RETURNS(player), {PARAMETER("entity", int)},
        "Returns null if that entity is no player in the room."},
    {"find_base", find_base, RETURNS(base), {PARAMETER("entity", int)},
        "Returns null until that player's first [signal base_changed], and once they have left."},
    {"get_attribute", get_attribute, RETURNS(int),
        {PARAMETER("entity", int), PARAMETER("attribute", string)},
        "A player's attribute, such as [code]SAE_Chased[/code], or 0 if they have no such one."},
    {"has_entitlement", has_entitlement, RETURNS(bool), {PARAMETER("entitlement", string)},
        "Whether you hold the one of [member NestProfile.entitlements] with that name now."},
    {"is_special_event_running", is_special_event_running, RETURNS(bool), {PARAMETER("index", int)},
        "[param index] is a place in [member NestMap.special_events]."},
    {.name = FRAME_METHOD, .call = on_process_frame},
    {0},
};
/* clang-format on */

const struct type type_node = {
    .name = NODE_CLASS,
    .parent = "Node",
    .brief = "A player on a nestd server.",
    .help = "Call [method join]. Then on each frame set [member move], and draw [member view]. The "
            "node encrypts, predicts, reconnects and follows redirects by itself, and keeps its "
            "connection while the tree is paused. Use it from the main thread.\n"
            "The properties are always up to date, so signals are for sounds, effects and "
            "messages. Names and messages come from the server: show them as text, never as "
            "BBCode.\n"
            "Units are studs and seconds. An entity is a player, a guardian or a creature, and "
            "entity 0 is nobody.",
    .fields = settings,
    .destroy = node_destroy,
    .create = create,
    .notify = node_notify,
    .methods = methods,
    .getters = getters,
    .signals = node_signals,
    .enums = enum_types,
};
