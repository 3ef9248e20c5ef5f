#include "tests/fuzz/fuzz_server.h"

#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/small_world.h"

enum { MOVE_TICKS_MAX = 32 };

const char fuzz_config_text[] =
    "server = { room_size = 4; grace_seconds = 1; listen = \"127.0.0.1:0\"; };\n"
    "http = { listen = \"127.0.0.1:0\"; hosts = \"nest.example\"; };\n"
    "log = { heists = true; };\n"
    "auth = { require_sealing = false; };\n"
    "limits = { join_seconds = 1; bad_messages = 10; messages_per_second = 60; };\n"
    "movement = { base_walk_speed = 60; knockback_seconds = 0.2; };\n"
    "player = { respawn_seconds = 0.2; };\n"
    "eggs = { big_egg_nest_index = 2; hold_seconds = 0.1; pickup_cooldown = 0.1;\n"
    "         restock_seconds = 0.1; };\n"
    "guardian = { awake_delay = 0.1; flop_seconds = 0.2; stun_seconds = 0.2; };\n"
    "bat = { cooldown = 0.2; hits_players = true; stun_seconds = 0.2; };\n"
    "trap = { cooldown = 0.1; arm_seconds = 0.1; requires_chased = false; };\n"
    "base = { slots = 2; inventory_size = 3; grow_seconds = 0; };\n"
    "treadmill = { price = 1; max_level = 3; };\n"
    "world = {\n" SMALL_WORLD_GROUND YARD_ADDITIONS "};\n";

/* ---- SQLite is not ours to fuzz, and making a schema on ASan's heap is half the cost of an input.
 */

void *__libc_malloc(size_t size); /* NOLINT(*-reserved-identifier) */
void __libc_free(void *memory);   /* NOLINT(*-reserved-identifier) */

static void *plain_allocate(int size) {
    int64_t *block = __libc_malloc(sizeof *block + (size_t)size);
    ck_assert_ptr_nonnull(block);
    *block = size;
    return block + 1;
}

static void plain_free(void *memory) {
    __libc_free((int64_t *)memory - 1);
}

static int plain_size(void *memory) {
    return (int)((int64_t *)memory)[-1];
}

static void *plain_resize(void *memory, int size) {
    void *copy = plain_allocate(size);
    memcpy(copy, memory, (size_t)(size < plain_size(memory) ? size : plain_size(memory)));
    plain_free(memory);
    return copy;
}

static int plain_round_up(int size) {
    return (size + 7) & ~7;
}

static int plain_start(void *context) {
    (void)context;
    return SQLITE_OK;
}

__attribute__((constructor)) static void give_sqlite_a_plain_heap(void) {
    static const sqlite3_mem_methods heap = {plain_allocate, plain_free,  plain_resize, plain_size,
                                             plain_round_up, plain_start, NULL,         NULL};
    ck_assert_int_eq(sqlite3_config(SQLITE_CONFIG_MALLOC, &heap), SQLITE_OK);
    ck_assert_int_eq(sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0), SQLITE_OK);
}

/* ---- Setting up */

struct fuzz_config *fuzz_config_load(const char *const *overrides) {
    struct fuzz_config *setup = calloc(1, sizeof *setup);
    struct config *config = setup->config = test_config_load(fuzz_config_text, overrides);
    ck_assert(balance_find_escapes(config->world, &config->settings, setup->escapes));
    return setup;
}

void fuzz_config_free(struct fuzz_config *setup) {
    config_free(setup->config);
    free(setup);
}

void fuzz_server_open(struct fuzz_server *fuzzed, const struct fuzz_config *setup) {
    *fuzzed =
        (struct fuzz_server){.harness = harness_start_borrowing(1, setup->config, setup->escapes)};
}

void fuzz_server_close(struct fuzz_server *fuzzed) {
    for (uint32_t i = 0; i < fuzzed->peer_count; i++)
        client_destroy(fuzzed->peers[i].client);
    harness_stop(fuzzed->harness);
}

/* ---- Down */

static void note_eggs(struct fuzz_client *peer, const Nest__Update *update) {
    for (size_t i = 0; i < update->n_events; i++)
        if (update->events[i]->body_case == NEST__EVENT__BODY_EGG) {
            const Nest__Egg *egg = update->events[i]->egg;
            ck_assert_uint_lt(egg->nest, COUNT_OF(peer->eggs));
            peer->eggs[egg->nest] = egg->id;
        }
}

static void note_welcome(struct fuzz_client *peer, const Nest__Welcome *welcome) {
    ck_assert(!peer->is_welcomed && welcome->ticket.len == TICKET_BYTES);
    peer->is_welcomed = true;
    memcpy(peer->ticket, welcome->ticket.data, TICKET_BYTES);
    if (welcome->secret.len == SECRET_BYTES)
        memcpy(peer->client->secret, welcome->secret.data, SECRET_BYTES);
    note_eggs(peer, welcome->state);
}

/* After a hello that was the input's own, the client does not have the keys. */
static void note_handshake(struct fuzz_client *peer, const Nest__Handshake *handshake) {
    struct client *client = peer->client;
    ck_assert(!client->is_sealed && handshake->noise.len == NOISE_REPLY_BYTES);
    client->is_sealed =
        noise_finish(&client->ephemeral, handshake->noise.data, client->server_key, &client->seal);
    peer->is_deaf = !client->is_sealed;
}

static void read_message(struct fuzz_client *peer, const struct transport_event *packet) {
    Nest__ServerMessage *message = nest__server_message__unpack(NULL, packet->size, packet->bytes);
    ck_assert(message && message->body_case != NEST__SERVER_MESSAGE__BODY__NOT_SET);
    if (message->body_case == NEST__SERVER_MESSAGE__BODY_WELCOME)
        note_welcome(peer, message->welcome);
    else if (message->body_case == NEST__SERVER_MESSAGE__BODY_HANDSHAKE)
        note_handshake(peer, message->handshake);
    else if (message->body_case == NEST__SERVER_MESSAGE__BODY_UPDATE)
        note_eggs(peer, message->update);
    else if (message->body_case == NEST__SERVER_MESSAGE__BODY_GOODBYE)
        ck_assert_str_ne(message->goodbye->text, "");
    else if (message->body_case == NEST__SERVER_MESSAGE__BODY_CONFIRMED)
        snprintf(peer->items[peer->item_count++ % FUZZ_ITEMS_MAX], ITEM_ID_TEXT_SIZE, "%s",
                 message->confirmed->item->id);
    nest__server_message__free_unpacked(message, NULL);
}

static void read_snapshot(struct fuzz_client *peer, const struct transport_event *packet) {
    Nest__Snapshot *snapshot = nest__snapshot__unpack(NULL, packet->size, packet->bytes);
    ck_assert(snapshot && snapshot->self);
    ck_assert(snapshot->tick > peer->tick || (peer->is_briefed && snapshot->tick == peer->tick));
    peer->tick = snapshot->tick;
    nest__snapshot__free_unpacked(snapshot, NULL);
}

static void read_packet(struct fuzz_server *fuzzed, struct fuzz_client *peer,
                        struct transport_event packet) {
    static uint8_t unsealed[SERVER_MESSAGE_MAX_BYTES];
    if (peer->client->is_sealed) {
        ck_assert(seal_unwrap(&peer->client->seal, packet.channel, packet.bytes, packet.size,
                              unsealed, &packet.size) == SEAL_GENUINE);
        packet.bytes = unsealed;
    }
    if (peer == fuzzed->tapped)
        fuzzed->on_packet(&packet);
    if (packet.channel == CHANNEL_RELIABLE)
        read_message(peer, &packet);
    else
        read_snapshot(peer, &packet);
}

static void receive(struct fuzz_server *fuzzed, struct fuzz_client *peer, uint64_t now_ms) {
    struct transport *transport = peer->client->transport;
    transport->ops->receive(transport, now_ms);
    for (struct transport_event event; transport->ops->next_event(transport, &event);)
        if (event.kind != LINK_RECEIVED)
            peer->client->is_open = false;
        else if (!peer->is_deaf)
            read_packet(fuzzed, peer, event);
}

/* ---- Time */

bool fuzz_server_has_time(const struct fuzz_server *fuzzed) {
    return fuzzed->harness->tick < FUZZ_TICKS_MAX;
}

void fuzz_server_run(struct fuzz_server *fuzzed, uint32_t ticks) {
    for (; ticks > 0; ticks--) {
        uint64_t now_ms = (fuzzed->harness->tick + 1) * 1000 / SECOND_TICKS;
        for (uint32_t i = 0; i < fuzzed->peer_count; i++) {
            struct transport *transport = fuzzed->peers[i].client->transport;
            transport->ops->flush(transport, now_ms);
        }
        harness_run(fuzzed->harness, 1);
        for (uint32_t i = 0; i < fuzzed->peer_count; i++)
            receive(fuzzed, &fuzzed->peers[i], now_ms);
    }
}

/* ---- Up */

struct fuzz_client *fuzz_server_connect(struct fuzz_server *fuzzed, struct join_options options) {
    if (fuzzed->peer_count == FUZZ_CLIENTS_MAX)
        return NULL;
    struct fuzz_client *peer = &fuzzed->peers[fuzzed->peer_count++];
    peer->client = harness_connect(fuzzed->harness, options);
    fuzzed->harness->client_count--;
    return peer;
}

struct fuzz_client *fuzz_server_join(struct fuzz_server *fuzzed, struct join_options options) {
    struct fuzz_client *peer = fuzz_server_connect(fuzzed, options);
    if (peer && peer->client->is_open)
        harness_send_join(peer->client, options);
    for (uint32_t waited = 0; peer && peer->client->is_open && !peer->is_welcomed; waited++) {
        ck_assert_uint_lt(waited, PATIENCE_TICKS);
        fuzz_server_run(fuzzed, 1);
    }
    return peer;
}

void fuzz_client_send(struct fuzz_client *peer, enum channel channel, const uint8_t *bytes,
                      size_t size) {
    struct client *client = peer->client;
    if (!client->is_open)
        return;
    uint8_t *sealed = client->is_sealed ? malloc(size + SEAL_OVERHEAD_BYTES) : NULL;
    if (sealed)
        size = seal_wrap(&client->seal, channel, bytes, size, sealed);
    client->transport->ops->send(client->transport, client->link, channel, sealed ? sealed : bytes,
                                 size);
    free(sealed);
}

void fuzz_client_send_message(struct fuzz_client *peer, enum channel channel,
                              const ProtobufCMessage *message) {
    uint8_t bytes[2 * CLIENT_MESSAGE_MAX_BYTES];
    size_t size;
    if (wire_pack(message, bytes, sizeof bytes, &size))
        fuzz_client_send(peer, channel, bytes, size);
}

void fuzz_client_play(struct fuzz_server *fuzzed, struct fuzz_client *peer,
                      const Nest__Inputs *move) {
    Nest__Input input = move->n_inputs > 0 ? *move->inputs[0] : (Nest__Input)NEST__INPUT__INIT;
    Nest__Action actions[ACTIONS_PER_PACKET_MAX], *action_list[ACTIONS_PER_PACKET_MAX];
    Nest__Inputs packet = NEST__INPUTS__INIT;
    packet.inputs = (Nest__Input *[]){&input};
    packet.n_inputs = 1;
    packet.actions = action_list;
    for (size_t i = 0; i < move->n_actions && i < ACTIONS_PER_PACKET_MAX; i++) {
        actions[i] = *move->actions[i];
        actions[i].id = ++peer->action_id;
        actions[i].sequence += peer->sequence + 1;
        if (actions[i].egg < COUNT_OF(peer->eggs))
            actions[i].egg = peer->eggs[actions[i].egg];
        action_list[packet.n_actions++] = &actions[i];
    }

    uint32_t view_age_ticks = input.view_tick;
    for (uint32_t left = move->sequence % MOVE_TICKS_MAX; left > 0; left--) {
        packet.sequence = ++peer->sequence;
        packet.snapshot_tick = peer->tick - move->snapshot_tick;
        input.view_tick = peer->tick - view_age_ticks;
        fuzz_client_send_message(peer, CHANNEL_INPUTS, &packet.base);
        fuzz_server_run(fuzzed, 1);
    }
}

const Nest__Inputs *fuzz_move(enum action_kind kind, int move_x, uint32_t ticks) {
    static Nest__Input input = NEST__INPUT__INIT, *inputs[] = {&input};
    static Nest__Action action = NEST__ACTION__INIT, *actions[] = {&action};
    static Nest__Inputs move = NEST__INPUTS__INIT;
    input.move_x = input.look_x = move_x;
    action.egg = move_x != 0;
    input.throttle = kind == ACTION_TAKE_EGG ? 0 : THROTTLE_FULL;
    action.kind = (Nest__Action__Kind)kind;
    move.sequence = ticks;
    move.inputs = inputs;
    move.n_inputs = 1;
    move.actions = actions;
    move.n_actions = kind != ACTION_UNKNOWN;
    return &move;
}

const Nest__Inputs *fuzz_heist_move(uint32_t index) {
    return index == 0   ? fuzz_move(ACTION_UNKNOWN, 1, 4)
           : index == 1 ? fuzz_move(ACTION_TAKE_EGG, 0, 6)
           : index == 2 ? fuzz_move(ACTION_UNKNOWN, -1, 4)
                        : fuzz_move(ACTION_UNKNOWN, 0, 4);
}

void fuzz_client_steal(struct fuzz_server *fuzzed, struct fuzz_client *peer) {
    uint32_t count = peer->item_count;
    for (uint32_t i = 0; i < HEIST_MOVES; i++)
        fuzz_client_play(fuzzed, peer, fuzz_heist_move(i));
    ck_assert_uint_eq(peer->item_count, count + 1);
}
