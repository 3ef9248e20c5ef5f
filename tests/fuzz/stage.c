#include "tests/fuzz/stage.h"

#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/fuzz/yard.h"

enum { WISH_TICKS_MAX = 32 };

const char stage_file[] =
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
    "world = {\n" YARD_GROUND YARD_WILDLIFE "};\n";

/* ---- SQLite is not ours to fuzz, and making a schema on ASan's heap is half the cost of an input.
 */

void *__libc_malloc(size_t size); /* NOLINT(bugprone-reserved-identifier) */
void __libc_free(void *memory);   /* NOLINT(bugprone-reserved-identifier) */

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

struct scenery *stage_load(const char *const *overrides) {
    struct scenery *scenery = calloc(1, sizeof *scenery);
    struct config *config = scenery->config = test_config_load(stage_file, overrides);
    ck_assert(balance_find_escapes(config->world, &config->settings, scenery->escapes));
    return scenery;
}

void stage_unload(struct scenery *scenery) {
    config_free(scenery->config);
    free(scenery);
}

void stage_open(struct stage *stage, const struct scenery *scenery) {
    *stage =
        (struct stage){.harness = harness_start_borrowing(1, scenery->config, scenery->escapes)};
}

void stage_close(struct stage *stage) {
    for (uint32_t i = 0; i < stage->puppet_count; i++)
        client_destroy(stage->puppets[i].client);
    harness_stop(stage->harness);
}

/* ---- Down */

static void note_eggs(struct puppet *puppet, const Nest__Update *update) {
    for (size_t i = 0; i < update->n_events; i++)
        if (update->events[i]->body_case == NEST__EVENT__BODY_EGG) {
            const Nest__Egg *egg = update->events[i]->egg;
            ck_assert_uint_lt(egg->nest, COUNT_OF(puppet->eggs));
            puppet->eggs[egg->nest] = egg->id;
        }
}

static void note_welcome(struct puppet *puppet, const Nest__Welcome *welcome) {
    ck_assert(!puppet->is_welcomed && welcome->ticket.len == TICKET_BYTES);
    puppet->is_welcomed = true;
    memcpy(puppet->ticket, welcome->ticket.data, TICKET_BYTES);
    if (welcome->secret.len == SECRET_BYTES)
        memcpy(puppet->client->secret, welcome->secret.data, SECRET_BYTES);
    note_eggs(puppet, welcome->state);
}

/* After a hello that was the input's own, the puppet does not have the keys. */
static void note_handshake(struct puppet *puppet, const Nest__Handshake *handshake) {
    struct client *client = puppet->client;
    ck_assert(!client->is_sealed && handshake->noise.len == NOISE_REPLY_BYTES);
    client->is_sealed =
        noise_finish(&client->ephemeral, handshake->noise.data, client->server_key, &client->seal);
    puppet->is_deaf = !client->is_sealed;
}

static void read_message(struct puppet *puppet, const struct transport_event *packet) {
    Nest__ServerMessage *message = nest__server_message__unpack(NULL, packet->size, packet->bytes);
    ck_assert(message && message->body_case != NEST__SERVER_MESSAGE__BODY__NOT_SET);
    if (message->body_case == NEST__SERVER_MESSAGE__BODY_WELCOME)
        note_welcome(puppet, message->welcome);
    else if (message->body_case == NEST__SERVER_MESSAGE__BODY_HANDSHAKE)
        note_handshake(puppet, message->handshake);
    else if (message->body_case == NEST__SERVER_MESSAGE__BODY_UPDATE)
        note_eggs(puppet, message->update);
    else if (message->body_case == NEST__SERVER_MESSAGE__BODY_GOODBYE)
        ck_assert_str_ne(message->goodbye->text, "");
    else if (message->body_case == NEST__SERVER_MESSAGE__BODY_CONFIRMED)
        snprintf(puppet->items[puppet->item_count++ % PUPPET_ITEMS_MAX], ITEM_ID_TEXT_SIZE, "%s",
                 message->confirmed->item->id);
    nest__server_message__free_unpacked(message, NULL);
}

static void read_snapshot(struct puppet *puppet, const struct transport_event *packet) {
    Nest__Snapshot *snapshot = nest__snapshot__unpack(NULL, packet->size, packet->bytes);
    ck_assert(snapshot && snapshot->self);
    ck_assert(snapshot->tick > puppet->tick ||
              (puppet->is_briefed && snapshot->tick == puppet->tick));
    puppet->tick = snapshot->tick;
    nest__snapshot__free_unpacked(snapshot, NULL);
}

static void read_packet(struct stage *stage, struct puppet *puppet, struct transport_event packet) {
    static uint8_t unsealed[SERVER_MESSAGE_MAX_BYTES];
    if (puppet->client->is_sealed) {
        ck_assert(seal_unwrap(&puppet->client->seal, packet.channel, packet.bytes, packet.size,
                              unsealed, &packet.size) == SEAL_GENUINE);
        packet.bytes = unsealed;
    }
    if (puppet == stage->overheard)
        stage->overhear(&packet);
    if (packet.channel == CHANNEL_RELIABLE)
        read_message(puppet, &packet);
    else
        read_snapshot(puppet, &packet);
}

static void receive(struct stage *stage, struct puppet *puppet, uint64_t now_ms) {
    struct transport *transport = puppet->client->transport;
    transport->ops->receive(transport, now_ms);
    for (struct transport_event event; transport->ops->next_event(transport, &event);)
        if (event.kind != LINK_RECEIVED)
            puppet->client->is_open = false;
        else if (!puppet->is_deaf)
            read_packet(stage, puppet, event);
}

/* ---- Time */

bool stage_has_time(const struct stage *stage) {
    return stage->harness->tick < STAGE_TICKS_MAX;
}

void stage_run(struct stage *stage, uint32_t ticks) {
    for (; ticks > 0; ticks--) {
        uint64_t now_ms = (stage->harness->tick + 1) * 1000 / SECOND_TICKS;
        for (uint32_t i = 0; i < stage->puppet_count; i++) {
            struct transport *transport = stage->puppets[i].client->transport;
            transport->ops->flush(transport, now_ms);
        }
        harness_run(stage->harness, 1);
        for (uint32_t i = 0; i < stage->puppet_count; i++)
            receive(stage, &stage->puppets[i], now_ms);
    }
}

/* ---- Up */

struct puppet *stage_connect(struct stage *stage, struct join_options options) {
    if (stage->puppet_count == PUPPETS_MAX)
        return NULL;
    struct puppet *puppet = &stage->puppets[stage->puppet_count++];
    puppet->client = harness_connect(stage->harness, options);
    stage->harness->client_count--;
    return puppet;
}

struct puppet *stage_join(struct stage *stage, struct join_options options) {
    struct puppet *puppet = stage_connect(stage, options);
    if (puppet && puppet->client->is_open)
        harness_send_join(puppet->client, options);
    for (uint32_t waited = 0; puppet && puppet->client->is_open && !puppet->is_welcomed; waited++) {
        ck_assert_uint_lt(waited, PATIENCE_TICKS);
        stage_run(stage, 1);
    }
    return puppet;
}

void puppet_send(struct puppet *puppet, enum channel channel, const uint8_t *bytes, size_t size) {
    struct client *client = puppet->client;
    if (!client->is_open)
        return;
    uint8_t *sealed = client->is_sealed ? malloc(size + SEAL_OVERHEAD_BYTES) : NULL;
    if (sealed)
        size = seal_wrap(&client->seal, channel, bytes, size, sealed);
    client->transport->ops->send(client->transport, client->link, channel, sealed ? sealed : bytes,
                                 size);
    free(sealed);
}

void puppet_send_message(struct puppet *puppet, enum channel channel,
                         const ProtobufCMessage *message) {
    uint8_t bytes[2 * CLIENT_MESSAGE_MAX_BYTES];
    size_t size;
    if (wire_pack(message, bytes, sizeof bytes, &size))
        puppet_send(puppet, channel, bytes, size);
}

void puppet_play(struct stage *stage, struct puppet *puppet, const Nest__Inputs *wish) {
    Nest__Input input = wish->n_inputs > 0 ? *wish->inputs[0] : (Nest__Input)NEST__INPUT__INIT;
    Nest__Action actions[ACTIONS_PER_PACKET_MAX], *action_list[ACTIONS_PER_PACKET_MAX];
    Nest__Inputs packet = NEST__INPUTS__INIT;
    packet.inputs = (Nest__Input *[]){&input};
    packet.n_inputs = 1;
    packet.actions = action_list;
    for (size_t i = 0; i < wish->n_actions && i < ACTIONS_PER_PACKET_MAX; i++) {
        actions[i] = *wish->actions[i];
        actions[i].id = ++puppet->action_id;
        actions[i].sequence += puppet->sequence + 1;
        if (actions[i].egg < COUNT_OF(puppet->eggs))
            actions[i].egg = puppet->eggs[actions[i].egg];
        action_list[packet.n_actions++] = &actions[i];
    }

    uint32_t view_age_ticks = input.view_tick;
    for (uint32_t left = wish->sequence % WISH_TICKS_MAX; left > 0; left--) {
        packet.sequence = ++puppet->sequence;
        packet.snapshot_tick = puppet->tick - wish->snapshot_tick;
        input.view_tick = puppet->tick - view_age_ticks;
        puppet_send_message(puppet, CHANNEL_INPUTS, &packet.base);
        stage_run(stage, 1);
    }
}

const Nest__Inputs *stage_wish(enum action_kind kind, int move_x, uint32_t ticks) {
    static Nest__Input input = NEST__INPUT__INIT, *inputs[] = {&input};
    static Nest__Action action = NEST__ACTION__INIT, *actions[] = {&action};
    static Nest__Inputs wish = NEST__INPUTS__INIT;
    input.move_x = input.look_x = move_x;
    action.egg = move_x != 0;
    input.throttle = kind == ACTION_TAKE_EGG ? 0 : THROTTLE_FULL;
    action.kind = (Nest__Action__Kind)kind;
    wish.sequence = ticks;
    wish.inputs = inputs;
    wish.n_inputs = 1;
    wish.actions = actions;
    wish.n_actions = kind != ACTION_UNKNOWN;
    return &wish;
}

const Nest__Inputs *stage_heist_wish(uint32_t index) {
    return index == 0   ? stage_wish(ACTION_UNKNOWN, 1, 4)
           : index == 1 ? stage_wish(ACTION_TAKE_EGG, 0, 6)
           : index == 2 ? stage_wish(ACTION_UNKNOWN, -1, 4)
                        : stage_wish(ACTION_UNKNOWN, 0, 4);
}

void puppet_steal(struct stage *stage, struct puppet *puppet) {
    uint32_t count = puppet->item_count;
    for (uint32_t i = 0; i < HEIST_WISHES; i++)
        puppet_play(stage, puppet, stage_heist_wish(i));
    ck_assert_uint_eq(puppet->item_count, count + 1);
}
