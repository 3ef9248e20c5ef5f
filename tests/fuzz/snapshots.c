/* The client library, told anything at all by its server: a Welcome, snapshots and every other
 * message. A player uses it meanwhile, and follows each index that it hands out. The seeds are what
 * a real server said. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "client/socket_transport.h"
#include "server/core/admin.h"
#include "tests/fuzz/fuzz_server.h"
#include "tests/fuzz/script.h"

/* If the rest of the first step's kind is odd, the link is sealed. */
enum verb {
    SEND_MESSAGE,
    SEND_SNAPSHOT, /* and a tick passes */
    SEND_UNSEALED, /* in place of the answer to a handshake, if it comes first */
    HANG_UP,
    WAIT,
    ACT, /* the player's turn: the number is an action, an order, or something else to ask */
    VERB_COUNT,
};

static const ProtobufCMessageDescriptor *const types[VERB_COUNT] = {
    [SEND_MESSAGE] = &nest__server_message__descriptor,
    [SEND_SNAPSHOT] = &nest__snapshot__descriptor,
    [SEND_UNSEALED] = &nest__server_message__descriptor,
};

enum {
    ACTS_FROM_ORDERS = 8,
    ACT_ASK_FOR_LEADERBOARD = 15,
    ACT_SAY,
    ACT_BLOCK,
    ACT_USE_MODS,
    ACT_LEAVE,
    ACT_COUNT
};
enum { SERVER_HOST = 0x7f000001, CLIENT_HOST, PORT = 1, TICK_MS = 33, BARE_SLOTS = 8 };

struct session {
    struct fake_network *network;
    struct nest_socket *socket;
    struct nest_client *client;
    struct client *end; /* the server's, of the newest link */
    bool has_hello;
    uint8_t hello[NOISE_HELLO_BYTES];
    uint64_t now_ms;
    uint32_t bare_tick;
    struct slot_history bare_slots[BARE_SLOTS];
};

static struct noise_key_pair key;

/* ---- The player */

static void expect_text(const char *text) {
    ck_assert(text && strnlen(text, SERVER_MESSAGE_MAX_BYTES) < SERVER_MESSAGE_MAX_BYTES);
}

static void expect_place(struct nest_point point) {
    ck_assert(isfinite(point.x) && isfinite(point.z));
}

static void look_at_egg(const struct nest_map *map, const struct nest_egg *egg) {
    ck_assert(egg->nest < map->nest_count && egg->mark <= map->mark_count);
    ck_assert(egg->state == NEST_EGG_GONE || egg->pet < map->pet_count);
    expect_place(egg->position);
}

static void look_at_map(const struct nest_map *map) {
    for (uint32_t i = 0; i < map->nest_count; i++)
        ck_assert_uint_lt(map->nests[i].biome, map->biome_count);
    for (uint32_t i = 0; i < map->guardian_count; i++)
        ck_assert(map->guardians[i].nest < map->nest_count &&
                  map->guardians[i].biome < map->biome_count &&
                  nest_map_find_guardian(map, map->guardians[i].entity));
    for (uint32_t i = 0; i < map->creature_count; i++)
        ck_assert(map->creatures[i].biome < map->biome_count &&
                  nest_map_find_creature(map, map->creatures[i].entity));
}

static void look_at_room(const struct nest_client *client, const struct nest_map *map) {
    uint32_t count;
    const struct nest_egg *eggs = nest_client_eggs(client, &count);
    for (uint32_t i = 0; i < count; i++)
        look_at_egg(map, &eggs[i]);
    const struct nest_player *players = nest_client_players(client, &count);
    for (uint32_t i = 0; i < count; i++)
        expect_text(players[i].name);
    const struct nest_trap *traps = nest_client_traps(client, &count);
    for (uint32_t i = 0; i < count; i++)
        expect_place(traps[i].position);
    const struct nest_chassis *chassis = nest_client_chassis(client, &count);
    for (uint32_t i = 0; i < count; i++)
        expect_place(chassis[i].position);
    const struct nest_leader *leaders = nest_client_leaderboard(client, &count);
    for (uint32_t i = 0; i < count; i++)
        expect_text(leaders[i].name);

    struct nest_self self;
    struct nest_body body;
    if (nest_client_self(client, &self))
        expect_place(self.position);
    if (nest_client_chaser(client, &body))
        expect_place(body.position);
    for (uint32_t slot = 0; slot < nest_client_slot_count(client); slot++)
        if (nest_client_body(client, slot, &body) &&
            nest_client_find_body(client, body.entity, &body))
            expect_place(body.position);
    for (uint32_t i = 0; i <= map->special_event_count; i++)
        nest_client_special_event_runs(client, i);
    nest_client_unix_ms(client);
}

static void look_at_company(const struct nest_client *client) {
    uint32_t count;
    const struct nest_player *players = nest_client_players(client, &count);
    for (uint32_t i = 0; i < count; i++) {
        const struct nest_base *base = nest_client_find_base(client, players[i].entity);
        for (uint32_t j = 0; base && j < base->slot_count; j++)
            ck_assert(base->slots[j].rarity <= NEST_RARITY_EVENT && !strchr(base->look, '/'));
    }
    const struct nest_party *party = nest_client_party(client);
    for (uint32_t i = 0; party && i < party->member_count; i++)
        nest_client_find_player(client, party->members[i]);
    const struct nest_profile *profile = nest_client_profile(client);
    for (uint32_t i = 0; i < profile->collected_pet_count; i++)
        expect_text(profile->collected_pets[i]);
    ck_assert_uint_le(profile->blocked_player_count, BLOCKED_MAX);
}

static void look_at_mods(const struct nest_client *client) {
    const struct nest_mods *mods = nest_client_mods(client);
    for (uint32_t i = 0; i < mods->tool_count; i++) {
        expect_text(mods->tools[i].description);
        ck_assert(nest_client_tool_seconds(client, mods->tools[i].id, 0) >= 0);
    }
    for (uint32_t i = 0; i < mods->shop_item_count; i++) {
        expect_text(mods->shop_items[i].description);
        ck_assert_int_ge(mods->shop_items[i].price, 0);
    }
    for (uint32_t i = 0; i < mods->attribute_count; i++)
        expect_text(mods->attributes[i].name);
}

static void look_at_view(const struct nest_view *view, const struct nest_map *map) {
    ck_assert(isfinite(view->drawn_tick) && view->hold_progress >= 0 && view->hold_progress <= 1);
    for (uint32_t i = 0; i < view->figure_count; i++) {
        expect_text(view->figures[i].name);
        expect_place(view->figures[i].position);
        if (view->figures[i].egg)
            look_at_egg(map, view->figures[i].egg);
    }
}

static void play(struct session *session) {
    struct nest_client *client = session->client;
    const struct nest_map *map = nest_client_map(client);
    for (struct nest_event event; nest_client_next_event(client, &event);) {
        expect_text(event.text);
        expect_text(event.mod_message.json);
        expect_text(event.mod_message.refusal);
        if (event.kind == NEST_EVENT_JOINED)
            look_at_map(map);
        if (event.kind == NEST_EVENT_CHAT)
            ck_assert(strstr(event.text, event.chat.words) && strstr(event.text, event.chat.name) &&
                      event.chat.mark <= map->mark_count);
    }
    struct nest_status status;
    nest_client_status(client, &status);
    expect_text(status.text);
    if (!map)
        return;

    look_at_room(client, map);
    look_at_company(client);
    look_at_mods(client);
    const struct nest_view *view = nest_client_view(client, session->now_ms);
    if (view)
        look_at_view(view, map);
    for (uint32_t due = nest_client_inputs_due(client, session->now_ms); due > 0; due--)
        nest_client_send_input(client, &(struct nest_input){.move_x = 1, .throttle = 1});
}

static void use_mods(struct nest_client *client) {
    nest_client_use_tool(client, "a");
    nest_client_buy(client, "a");
    nest_client_send_to_mod(client, "a", "{}");
}

static void act(struct nest_client *client, uint32_t number) {
    uint32_t which = number % ACT_COUNT, egg_count;
    const struct nest_egg *eggs = nest_client_eggs(client, &egg_count);
    const struct nest_profile *profile = nest_client_profile(client);
    if (which < ACTS_FROM_ORDERS)
        nest_client_act(client, which, egg_count > 0 ? eggs[0].id : 0);
    else if (which < ACT_ASK_FOR_LEADERBOARD)
        nest_client_order(client, which - ACTS_FROM_ORDERS,
                          profile && profile->item_count > 0 ? profile->items[0].id : "",
                          number / ACT_COUNT);
    else if (which == ACT_ASK_FOR_LEADERBOARD)
        nest_client_request_leaderboard(client);
    else if (which == ACT_SAY)
        nest_client_say_phrase(client, number / ACT_COUNT);
    else if (which == ACT_BLOCK)
        nest_client_block(client, number / ACT_COUNT / 2, number / ACT_COUNT % 2 == 0);
    else if (which == ACT_USE_MODS)
        use_mods(client);
    else
        nest_client_leave(client);
}

/* ---- Its server */

static void note_hello(struct session *session, const struct transport_event *packet) {
    Nest__ClientMessage *message = nest__client_message__unpack(NULL, packet->size, packet->bytes);
    ck_assert_ptr_nonnull(message);
    session->has_hello = message->body_case == NEST__CLIENT_MESSAGE__BODY_HANDSHAKE;
    if (session->has_hello)
        memcpy(session->hello, message->handshake->noise.data, NOISE_HELLO_BYTES);
    nest__client_message__free_unpacked(message, NULL);
}

static void hear(struct session *session) {
    struct client *end = session->end;
    struct transport *transport = end->transport;
    transport->ops->receive(transport, session->now_ms);
    for (struct transport_event event; transport->ops->next_event(transport, &event);) {
        if (event.kind == LINK_OPENED) {
            end->link = event.link;
            end->is_open = true;
            end->is_sealed = session->has_hello = false;
        } else if (event.link != end->link) {
            continue;
        } else if (event.kind == LINK_CLOSED) {
            end->is_open = false;
        } else if (event.channel == CHANNEL_RELIABLE && !end->is_sealed) {
            note_hello(session, &event);
        }
    }
}

static void pass_time(struct session *session, uint64_t ms) {
    session->now_ms += ms;
    session->end->transport->ops->flush(session->end->transport, session->now_ms);
    nest_socket_receive(session->socket, session->now_ms);
    play(session);
    nest_socket_flush(session->socket, session->now_ms);
    hear(session);
}

static void answer_hello(struct session *session) {
    uint8_t reply[NOISE_REPLY_BYTES];
    ck_assert(noise_answer(&key, &key, session->hello, reply, &session->end->seal));
    Nest__Handshake handshake = NEST__HANDSHAKE__INIT;
    handshake.noise = (ProtobufCBinaryData){sizeof reply, reply};
    Nest__ServerMessage message = NEST__SERVER_MESSAGE__INIT;
    WIRE_SET_BODY(&message, NEST__SERVER_MESSAGE__BODY_HANDSHAKE, handshake, &handshake);
    client_send(session->end, CHANNEL_RELIABLE, &message.base);
    session->end->is_sealed = true;
    session->has_hello = false;
}

static void send_step(struct session *session, enum channel channel, const struct step *step) {
    if (session->has_hello && session->end->is_open)
        answer_hello(session);
    fuzz_client_send(&(struct fuzz_client){.client = session->end}, channel, step->bytes,
                     step->size);
}

/* The decoder by itself, which must change nothing when it refuses. */
static void decode_bare(struct session *session, const struct step *step) {
    Nest__Snapshot *snapshot = nest__snapshot__unpack(NULL, step->size, step->bytes);
    if (snapshot && snapshot->tick > session->bare_tick) {
        struct slot_history before[BARE_SLOTS];
        memcpy(before, session->bare_slots, sizeof before);
        if (snapshot_read(snapshot, session->bare_slots, BARE_SLOTS))
            session->bare_tick = snapshot->tick;
        else
            ck_assert(memcmp(before, session->bare_slots, sizeof before) == 0);
    }
    nest__snapshot__free_unpacked(snapshot, NULL);
}

static void take_step(struct session *session, const struct step *step) {
    struct client *end = session->end;
    switch ((enum verb)(step->kind % VERB_COUNT)) {
    case SEND_MESSAGE:
        send_step(session, CHANNEL_RELIABLE, step);
        break;
    case SEND_SNAPSHOT:
        decode_bare(session, step);
        send_step(session, CHANNEL_SNAPSHOTS, step);
        pass_time(session, TICK_MS);
        break;
    case SEND_UNSEALED:
        if (end->is_open)
            end->transport->ops->send(end->transport, end->link,
                                      step->kind / VERB_COUNT % CHANNEL_COUNT, step->bytes,
                                      step->size);
        break;
    case HANG_UP:
        if (end->is_open)
            end->transport->ops->close(end->transport, end->link, step_number(step));
        end->is_open = false;
        break;
    case WAIT:
        pass_time(session, (uint64_t)step_number(step) * step_number(step));
        break;
    default:
        act(session->client, step_number(step));
    }
}

/* Returns why the client closed, if it did. */
static enum nest_error run_session(const uint8_t *bytes, size_t size) {
    static struct client end;
    struct session session = {.network = fake_network_create(1), .end = &end};
    end = (struct client){.transport = fake_network_add(
                              session.network, (struct address){ip_from_v4(SERVER_HOST), PORT}, 4)};
    session.socket = nest_socket_adopt(
        fake_network_add(session.network, (struct address){ip_from_v4(CLIENT_HOST), PORT}, 1));
    struct nest_options options = {.server = {SERVER_HOST, PORT},
                                   .plain = bytes[0] / VERB_COUNT % 2 == 0};
    ck_assert(nest_client_connect(session.socket, &options, 0, &session.client) == NEST_OK);
    for (int i = 0; i < 3; i++)
        pass_time(&session, 1);
    ck_assert(end.is_open);

    for (struct step step; script_next(&bytes, &size, &step);)
        take_step(&session, &step);
    pass_time(&session, TICK_MS);
    struct nest_status status;
    nest_client_status(session.client, &status);
    nest_socket_destroy(session.socket);
    fake_network_destroy(session.network);
    return status.error;
}

static void run(const uint8_t *bytes, size_t size) {
    if (size > 0)
        run_session(bytes, size);
}

static size_t mutate(uint8_t *bytes, size_t size, size_t max_bytes) {
    return script_mutate(types, VERB_COUNT, bytes, size, max_bytes);
}

/* ---- Seeds */

static void record(const struct transport_event *packet) {
    script_add(packet->channel == CHANNEL_RELIABLE ? SEND_MESSAGE : SEND_SNAPSHOT, packet->bytes,
               packet->size);
}

/* What the client does, the library is asked to do at the same point of the seed. */
static void do_action(struct fuzz_server *fuzzed, enum action_kind kind, int move_x,
                      uint32_t ticks) {
    if (kind != ACTION_UNKNOWN)
        script_add_number(ACT, kind);
    fuzz_client_play(fuzzed, fuzzed->peers, fuzz_move(kind, move_x, ticks));
}

static void do_order(struct fuzz_server *fuzzed, enum order_kind kind, uint32_t number) {
    script_add_number(ACT, ACTS_FROM_ORDERS + kind + number * ACT_COUNT);
    client_order(fuzzed->peers->client, kind, fuzzed->peers->items[0], number);
    fuzz_server_run(fuzzed, 2);
}

static void take_egg(struct fuzz_server *fuzzed) {
    do_action(fuzzed, ACTION_UNKNOWN, 1, 4);
    do_action(fuzzed, ACTION_TAKE_EGG, 0, 6);
}

static void trade(struct fuzz_server *fuzzed) {
    take_egg(fuzzed);
    do_action(fuzzed, ACTION_UNKNOWN, -1, 9);
    do_order(fuzzed, ORDER_PLACE, 0);
    do_order(fuzzed, ORDER_HATCH, 0);
    do_order(fuzzed, ORDER_SELL, 0);
    do_order(fuzzed, ORDER_UPGRADE, 1);
}

static void get_caught(struct fuzz_server *fuzzed) {
    do_action(fuzzed, ACTION_UNKNOWN, 1, 12);
    do_action(fuzzed, ACTION_TAKE_EGG, 1, 6);
    do_action(fuzzed, ACTION_TRAP, -1, 2);
    do_action(fuzzed, ACTION_BAT, 0, 30);
    do_action(fuzzed, ACTION_RESET, 0, 10);
}

static void add_gift(void) {
    Nest__Item item = NEST__ITEM__INIT;
    item.id = wire_text("0-1");
    item.pet = wire_text("dragon");
    item.gift = true;
    Nest__Progress progress = NEST__PROGRESS__INIT;
    Nest__Gift gift = NEST__GIFT__INIT;
    gift.item = &item;
    gift.progress = &progress;
    Nest__ServerMessage message = NEST__SERVER_MESSAGE__INIT;
    WIRE_SET_BODY(&message, NEST__SERVER_MESSAGE__BODY_GIFT, gift, &gift);
    script_add_message(SEND_MESSAGE, &message.base);
}

static void add_grant(uint32_t entity) {
    Nest__Entitlement entitlement = NEST__ENTITLEMENT__INIT;
    entitlement.name = wire_text("vip");
    Nest__Grant grant = NEST__GRANT__INIT;
    grant.reason = wire_text("Thank you");
    grant.coins = -5;
    grant.entitlement = &entitlement;
    Nest__Renamed renamed = NEST__RENAMED__INIT;
    renamed.name = wire_text("Cy");
    Nest__ServerMessage message = NEST__SERVER_MESSAGE__INIT;
    WIRE_SET_BODY(&message, NEST__SERVER_MESSAGE__BODY_GRANT, grant, &grant);
    script_add_message(SEND_MESSAGE, &message.base);
    renamed.entity = entity;
    WIRE_SET_BODY(&message, NEST__SERVER_MESSAGE__BODY_RENAMED, renamed, &renamed);
    script_add_message(SEND_MESSAGE, &message.base);
}

/* It is of every kind that the small world can bear out. */
static void add_chat(uint32_t entity) {
    Nest__Chat chat = NEST__CHAT__INIT;
    chat.entity = entity;
    chat.text = wire_text("Hello");
    Nest__ServerMessage message = NEST__SERVER_MESSAGE__INIT;
    WIRE_SET_BODY(&message, NEST__SERVER_MESSAGE__BODY_CHAT, chat, &chat);
    static const Nest__Chat__Kind kinds[] = {NEST__CHAT__KIND__CATCH,
                                             NEST__CHAT__KIND__RARE_DELIVERY,
                                             NEST__CHAT__KIND__TEXT, NEST__CHAT__KIND__REFUSED};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        chat.kind = kinds[i];
        script_add_message(SEND_MESSAGE, &message.base);
    }
}

static void hear_news(struct fuzz_server *fuzzed) {
    add_gift();
    add_grant(member_info(admin_member(fuzzed->harness->server, 1))->player->id);
    struct server *server = fuzzed->harness->server;
    struct fuzz_client *other = fuzz_server_join(fuzzed, PLAYER(.name = "Bea"));
    script_add_number(ACT, ACT_ASK_FOR_LEADERBOARD);
    client_ask_for_leaderboard(fuzzed->peers->client);
    admin_say(server, NULL, "Good morning.");
    fuzz_server_run(fuzzed, 2);
    struct settings settings = *server_settings(server);
    settings.bat.range++;
    ck_assert(server_reconfigure(server, &settings, NULL, fuzzed->harness->escapes));
    client_send_leave(other->client);
    fuzz_server_run(fuzzed, 16);
    server_stop(server);
    fuzz_server_run(fuzzed, 1);
}

/* The link is lost with a sale unanswered. The recording goes on with the next link. */
static void come_back(struct fuzz_server *fuzzed) {
    take_egg(fuzzed);
    do_action(fuzzed, ACTION_UNKNOWN, -1, 9);
    script_add_number(ACT, ACTS_FROM_ORDERS + ORDER_SELL);
    script_add_number(HANG_UP, 0);
    for (int i = 0; i < 4; i++)
        script_add_number(WAIT, 1);
    struct fuzz_client *old = fuzzed->peers;
    fuzzed->tapped = old + 1;
    fuzz_server_join(fuzzed, AGAIN(old->client, .ticket = old->ticket));
    fuzz_server_run(fuzzed, 2);
}

static void add_neighbours(Nest__Server *server) {
    Nest__Server *servers[] = {server, server};
    Nest__Neighbours neighbours = NEST__NEIGHBOURS__INIT;
    neighbours.n_servers = COUNT_OF(servers);
    neighbours.servers = servers;
    Nest__ServerMessage message = NEST__SERVER_MESSAGE__INIT;
    WIRE_SET_BODY(&message, NEST__SERVER_MESSAGE__BODY_NEIGHBOURS, neighbours, &neighbours);
    script_add_message(SEND_MESSAGE, &message.base);
}

static void add_redirect(Nest__Server *server) {
    Nest__Redirect redirect = NEST__REDIRECT__INIT;
    redirect.to = server;
    Nest__Goodbye goodbye = NEST__GOODBYE__INIT;
    goodbye.reason = NEST__GOODBYE__REASON__DRAINING;
    goodbye.redirect = &redirect;
    Nest__ServerMessage message = NEST__SERVER_MESSAGE__INIT;
    WIRE_SET_BODY(&message, NEST__SERVER_MESSAGE__BODY_GOODBYE, goodbye, &goodbye);
    script_add_message(SEND_MESSAGE, &message.base);
}

/* The server names itself, so that there is somebody to go on with. */
static void be_moved(struct fuzz_server *fuzzed) {
    Nest__Server server = NEST__SERVER__INIT;
    server.address = wire_text("127.0.0.1:1");
    server.public_key = (ProtobufCBinaryData){NOISE_KEY_BYTES, key.public};
    add_neighbours(&server);
    add_redirect(&server);
    for (int i = 0; i < 4; i++)
        script_add_number(WAIT, 1);
    fuzzed->tapped = fuzzed->peers + 1;
    fuzz_server_join(fuzzed, AGAIN(fuzzed->peers->client, .ticket = fuzzed->peers->ticket));
    fuzz_server_run(fuzzed, 2);
}

static void keep_company(struct fuzz_server *fuzzed) {
    fuzz_server_join(fuzzed, PLAYER(.name = "Bea", .social = true));
    add_chat(member_info(admin_member(fuzzed->harness->server, 1))->player->id);
    script_add_number(ACT, ACT_BLOCK);
    script_add_number(ACT, ACT_SAY);
    fuzz_server_run(fuzzed, 4);
}

/* A tool, a shop item and an attribute that are all called "a", and then none. */
static void play_with_mods(struct fuzz_server *fuzzed) {
    Nest__Mods__Tool tool = NEST__MODS__TOOL__INIT, *tools = &tool;
    Nest__Mods__ShopItem item = NEST__MODS__SHOP_ITEM__INIT, *items = &item;
    Nest__Mods__Attribute attribute = NEST__MODS__ATTRIBUTE__INIT, *attributes = &attribute;
    Nest__ModMessage news = NEST__MOD_MESSAGE__INIT;
    tool.id = item.id = attribute.id = news.id = news.json = wire_text("a");
    tool.number = tool.cooldown_ms = 1;
    Nest__Mods none = NEST__MODS__INIT, mods = {none.base, 1, &tools, 1, &items, 1, &attributes};
    Nest__ActionResult result = NEST__ACTION_RESULT__INIT;
    result.id = 1;
    Nest__ToolUsed use = NEST__TOOL_USED__INIT;
    use.tool = tool.number;
    Nest__Event event = NEST__EVENT__INIT, *events = &event;
    WIRE_SET_BODY(&event, NEST__EVENT__BODY_TOOL_USED, tool_used, &use);
    Nest__Update update = NEST__UPDATE__INIT;
    update.n_events = 1;
    update.events = &events;

    fuzz_server_run(fuzzed, 2);
    script_add_message(SEND_MESSAGE, SERVER_MESSAGE(MODS, mods, &mods));
    fuzz_server_run(fuzzed, 2);
    script_add_number(ACT, ACT_USE_MODS);
    script_add_message(SEND_MESSAGE, SERVER_MESSAGE(RESULT, result, &result));
    script_add_message(SEND_MESSAGE, SERVER_MESSAGE(UPDATE, update, &update));
    script_add_message(SEND_MESSAGE, SERVER_MESSAGE(MOD_MESSAGE, mod_message, &news));
    fuzz_server_run(fuzzed, 2);
    script_add_message(SEND_MESSAGE, SERVER_MESSAGE(MODS, mods, &none));
}

static void stand(struct fuzz_server *fuzzed) {
    do_action(fuzzed, ACTION_UNKNOWN, 0, 2);
}

static void prepare(void) {
    static void (*const stories[])(struct fuzz_server *) = {
        be_moved, stand, trade, get_caught, hear_news, come_back, keep_company, play_with_mods};
    struct fuzz_config *setup = FUZZ_CONFIG("server.room_size=2");
    noise_key_pair_generate(&key);
    for (size_t i = 0; i <= COUNT_OF(stories); i++) {
        struct fuzz_server fuzzed;
        fuzz_server_open(&fuzzed, setup);
        fuzzed.on_packet = record;
        fuzzed.tapped = fuzzed.peers;
        script_add_number(WAIT + (i == COUNT_OF(stories) ? VERB_COUNT : 0), 0);
        fuzz_server_join(&fuzzed,
                         PLAYER(.name = "Ada", .social = true, .party_size = i % 2 ? 0 : 2));
        stories[i % COUNT_OF(stories)](&fuzzed);
        size_t size;
        const uint8_t *seed = script_seed(&size);
        enum nest_error error = run_session(seed, size);
        ck_assert_msg(!error || error == NEST_ERROR_GOODBYE, "seed %zu: %s", i,
                      nest_error_text(error));
        script_finish();
        fuzz_add_word(fuzzed.peers->items[0]);
        fuzz_server_close(&fuzzed);
    }
    fuzz_config_free(setup);
    for (enum attribute i = 0; i < ATTRIBUTE_COUNT; i++)
        fuzz_add_word(attribute_name(i));
}

const struct fuzz_target fuzz_target = {
    .max_bytes = SCRIPT_MAX_BYTES / 2,
    .brief_runs = 1000,
    .prepare = prepare,
    .run = run,
    .mutate = mutate,
};
