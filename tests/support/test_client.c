#include "tests/support/test_client.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/game/world.h"
#include "tests/support/test.h"
#include "transport/address.h"

/* ---- Up */

void client_send_bytes(struct client *client, enum channel channel, const void *bytes,
                       size_t size) {
    REQUIRE(client->transport->ops->send(client->transport, client->link, channel, bytes, size));
}

void client_send(struct client *client, enum channel channel, const ProtobufCMessage *message) {
    uint8_t bytes[JOIN_MAX_BYTES];
    size_t size = 0;
    REQUIRE(wire_pack(message, bytes, sizeof bytes, &size));
    uint8_t sealed[sizeof bytes + SEAL_OVERHEAD_BYTES];
    if (client->is_sealed)
        size = seal_wrap(&client->seal, channel, bytes, size, sealed);
    client_send_bytes(client, channel, client->is_sealed ? sealed : bytes, size);
}

void client_send_leave(struct client *client) {
    Nest__Leave leave = NEST__LEAVE__INIT;
    Nest__ClientMessage message = NEST__CLIENT_MESSAGE__INIT;
    WIRE_SET_BODY(&message, NEST__CLIENT_MESSAGE__BODY_LEAVE, leave, &leave);
    client_send(client, CHANNEL_RELIABLE, &message.base);
}

void client_send_handshake(struct client *client) {
    noise_key_pair_generate(&client->ephemeral);
    Nest__Handshake handshake = NEST__HANDSHAKE__INIT;
    handshake.noise = (ProtobufCBinaryData){NOISE_HELLO_BYTES, client->ephemeral.public};
    Nest__ClientMessage message = NEST__CLIENT_MESSAGE__INIT;
    WIRE_SET_BODY(&message, NEST__CLIENT_MESSAGE__BODY_HANDSHAKE, handshake, &handshake);
    client_send(client, CHANNEL_RELIABLE, &message.base);
}

void client_send_replacement(struct client *client, const uint8_t *secret, const uint8_t *next) {
    memcpy(client->secret, next, SECRET_BYTES);
    Nest__Join join = NEST__JOIN__INIT;
    join.version = NEST__PROTOCOL__PROTOCOL_VERSION;
    join.secret = (ProtobufCBinaryData){SECRET_BYTES, (uint8_t *)secret};
    join.next_secret = (ProtobufCBinaryData){SECRET_BYTES, client->secret};
    Nest__ClientMessage message = NEST__CLIENT_MESSAGE__INIT;
    WIRE_SET_BODY(&message, NEST__CLIENT_MESSAGE__BODY_JOIN, join, &join);
    client_send(client, CHANNEL_RELIABLE, &message.base);
}

void client_ask_for_leaderboard(struct client *client) {
    Nest__LeaderboardRequest request = NEST__LEADERBOARD_REQUEST__INIT;
    Nest__ClientMessage message = NEST__CLIENT_MESSAGE__INIT;
    WIRE_SET_BODY(&message, NEST__CLIENT_MESSAGE__BODY_LEADERBOARD, leaderboard, &request);
    client_send(client, CHANNEL_RELIABLE, &message.base);
}

const struct client_order *client_order(struct client *client, enum order_kind kind,
                                        const char *item, uint32_t number) {
    Nest__Order order = NEST__ORDER__INIT;
    order.id = ++client->order_count;
    REQUIRE(order.id < CLIENT_ORDERS_MAX);
    order.kind = (Nest__Order__Kind)kind;
    order.item = wire_text(item);
    order.player = order.slot = order.level = number;
    order.price = client->price;
    Nest__ClientMessage message = NEST__CLIENT_MESSAGE__INIT;
    WIRE_SET_BODY(&message, NEST__CLIENT_MESSAGE__BODY_ORDER, order, &order);
    client_send(client, CHANNEL_RELIABLE, &message.base);
    return &client->orders[order.id];
}

void client_steer(struct client *client, int x, int z) {
    client->intent =
        (struct input){.move_x = (int16_t)x, .move_z = (int16_t)z, .throttle = THROTTLE_FULL};
}

const struct client_action *client_act(struct client *client, enum action_kind kind, uint32_t egg) {
    REQUIRE(client->action_count < CLIENT_ACTIONS_MAX);
    struct client_action *action = &client->actions[client->action_count++];
    nest__action__init(&action->sent);
    action->sent.id = client->action_count;
    action->sent.sequence = client->sequence + 1;
    action->sent.kind = (Nest__Action__Kind)kind;
    action->sent.egg = action->sent.tool = egg;
    return action;
}

static void send_inputs(struct client *client) {
    Nest__Input *inputs[INPUTS_PER_PACKET_MAX];
    Nest__Action *actions[ACTIONS_PER_PACKET_MAX];
    Nest__Inputs packet = NEST__INPUTS__INIT;
    packet.snapshot_tick = client->never_acknowledges ? 0 : client->snapshot_tick;
    packet.sequence = client->sequence;
    packet.resting = client->claims_rest;
    packet.inputs = inputs;
    packet.actions = actions;

    for (uint32_t age = client->repeats_few ? INPUTS_PER_PACKET_USUAL : INPUTS_PER_PACKET_MAX;
         age-- > 0;)
        if (age == 0 || client->sequence > client->input_sequence + age)
            inputs[packet.n_inputs++] =
                &client->inputs[(client->sequence - age) % INPUTS_PER_PACKET_MAX];
    for (uint32_t i = 0; i < client->action_count; i++)
        if (client->actions[i].result_count == 0 && packet.n_actions < ACTIONS_PER_PACKET_MAX)
            actions[packet.n_actions++] = &client->actions[i].sent;
    client_send(client, CHANNEL_INPUTS, &packet.base);
}

void client_send_tick(struct client *client) {
    if (!client->is_open || !client->welcome || client->is_paused)
        return;
    Nest__Input *input = &client->inputs[++client->sequence % INPUTS_PER_PACKET_MAX];
    nest__input__init(input);
    input->move_x = client->intent.move_x;
    input->move_z = client->intent.move_z;
    input->throttle = client->intent.throttle;
    input->view_tick = client->intent.view_tick;
    if (!client->is_muted)
        send_inputs(client);
}

/* ---- Down */

static void read_welcome(struct client *client, Nest__ServerMessage *message) {
    REQUIRE(!client->welcome);
    client->welcome_message = message;
    client->welcome = message->welcome;
    client->slots = calloc(client->welcome->slot_count, sizeof *client->slots);
    REQUIRE(client->slots);
    client->update_tick = client->welcome->state->tick;
    view_apply(&client->view, client->welcome->state, true);
    test_inventory_begin(&client->inventory, client->welcome->profile);
    if (client->welcome->secret.len == SECRET_BYTES)
        memcpy(client->secret, client->welcome->secret.data, SECRET_BYTES);
}

static void read_handshake(struct client *client, const Nest__Handshake *handshake) {
    REQUIRE(!client->is_sealed && handshake->noise.len == NOISE_REPLY_BYTES);
    REQUIRE(
        noise_finish(&client->ephemeral, handshake->noise.data, client->server_key, &client->seal));
    client->is_sealed = true;
}

static void read_order_result(struct client *client, const Nest__OrderResult *result) {
    REQUIRE(client->welcome && result->id <= client->order_count);
    REQUIRE(result->id == 0 || !client->orders[result->id].is_answered);
    client->orders[result->id] = (struct client_order){true, (enum outcome)result->outcome};
    if (client->orders[result->id].outcome == OUTCOME_DONE)
        test_inventory_alter(&client->inventory, result);
    else
        REQUIRE(result->text[0] != '\0' && !result->item && !result->progress);
}

static void keep_latest(Nest__ServerMessage **kept, Nest__ServerMessage *message) {
    if (*kept)
        nest__server_message__free_unpacked(*kept, NULL);
    *kept = message;
}

static void read_update(struct client *client, const Nest__Update *update) {
    REQUIRE(client->welcome && update->tick > client->update_tick);
    client->update_tick = update->tick;
    REQUIRE(client->is_social ? update->n_events + update->n_chat + update->n_bases > 0
                              : update->n_events > 0 && update->n_chat + update->n_bases == 0);
    view_apply(&client->view, update, false);
    for (size_t i = 0; i < update->n_chat; i++)
        test_social_hear(&client->social, update->chat[i]);
    for (size_t i = 0; i < update->n_bases; i++)
        test_social_see(&client->social, &client->view, update->bases[i]);
}

/* A result for an action that the test sent by hand is not kept. */
static void read_result(struct client *client, const Nest__ActionResult *result) {
    if (result->id == 0 || result->id > client->action_count)
        return;
    struct client_action *action = &client->actions[result->id - 1];
    if (action->result_count++ == 0)
        action->first_tick = result->tick;
    action->last_tick = result->tick;
    action->outcome = (enum outcome)result->outcome;
}

static void read_redirect(struct client *client, const Nest__Redirect *redirect) {
    REQUIRE(address_parse(redirect->to->address, &client->redirect.to));
    REQUIRE(redirect->to->public_key.len == NOISE_KEY_BYTES);
    memcpy(client->redirect.key, redirect->to->public_key.data, NOISE_KEY_BYTES);
    client->redirect.resume = redirect->resume;
    client->redirect.has_pass = redirect->pass.len == REDIRECT_TOKEN_BYTES;
    if (client->redirect.has_pass)
        memcpy(client->redirect.pass, redirect->pass.data, REDIRECT_TOKEN_BYTES);
}

static void read_social(struct client *client, const Nest__ServerMessage *message) {
    REQUIRE(client->welcome && client->is_social);
    if (message->body_case == NEST__SERVER_MESSAGE__BODY_WHOLE_BASE)
        test_social_see(&client->social, &client->view, message->whole_base);
    else if (message->body_case == NEST__SERVER_MESSAGE__BODY_CHAT)
        test_social_hear(&client->social, message->chat);
    else if (message->body_case == NEST__SERVER_MESSAGE__BODY_PARTY)
        test_social_meet(&client->social, message->party);
    else
        ck_abort_msg("the server sent an empty message");
}

#define HEAR(client, ...)                                                                          \
    (void)snprintf((client)->heard + strlen((client)->heard),                                      \
                   sizeof(client)->heard - strlen((client)->heard), __VA_ARGS__)

static void hear_events(struct client *client, const Nest__Update *update) {
    for (size_t i = 0; i < update->n_events; i++) {
        const Nest__Attribute *attribute = update->events[i]->attribute;
        if (update->events[i]->body_case == NEST__EVENT__BODY_TOOL_USED)
            HEAR(client, "used\n");
        if (update->events[i]->body_case != NEST__EVENT__BODY_ATTRIBUTE ||
            !view_is_mod_attribute(attribute))
            continue;
        if (attribute->value_case == NEST__ATTRIBUTE__VALUE_FLAG)
            HEAR(client, "%s=%s\n", attribute->name, attribute->flag ? "true" : "false");
        else
            HEAR(client, "%s=%lld\n", attribute->name, (long long)attribute->number);
    }
}

static void hear_mods(struct client *client, const Nest__ServerMessage *message) {
    switch (message->body_case) {
    case NEST__SERVER_MESSAGE__BODY_WELCOME:
        hear_events(client, message->welcome->state);
        break;
    case NEST__SERVER_MESSAGE__BODY_UPDATE:
        hear_events(client, message->update);
        break;
    case NEST__SERVER_MESSAGE__BODY_NOTICE:
        HEAR(client, "notice %s\n", message->notice->text);
        break;
    case NEST__SERVER_MESSAGE__BODY_RESULT:
        if (message->result->outcome == NEST__ACTION_RESULT__OUTCOME__REFUSED)
            HEAR(client, "refused %s\n", message->result->text);
        break;
    case NEST__SERVER_MESSAGE__BODY_ORDER_RESULT:
        if (message->order_result->outcome == NEST__ACTION_RESULT__OUTCOME__REFUSED)
            HEAR(client, "refused %s\n", message->order_result->text);
        break;
    case NEST__SERVER_MESSAGE__BODY_MOD_MESSAGE:
        if (message->mod_message->refusal[0] != '\0')
            HEAR(client, "refused %s\n", message->mod_message->refusal);
        else
            HEAR(client, "message %s %s\n", message->mod_message->id, message->mod_message->json);
        break;
    case NEST__SERVER_MESSAGE__BODY_MODS:
        HEAR(client, "mods");
        for (size_t i = 0; i < message->mods->n_tools; i++)
            HEAR(client, " %s", message->mods->tools[i]->id);
        HEAR(client, "\n");
        break;
    default:
        break;
    }
}

static void read_message(struct client *client, const struct transport_event *packet) {
    Nest__ServerMessage *message = nest__server_message__unpack(NULL, packet->size, packet->bytes);
    REQUIRE(message && client->goodbye_reason == 0);
    hear_mods(client, message);
    switch (message->body_case) {
    case NEST__SERVER_MESSAGE__BODY_WELCOME:
        read_welcome(client, message);
        return;
    case NEST__SERVER_MESSAGE__BODY_GOODBYE:
        client->goodbye_reason = message->goodbye->reason;
        client->ban_seconds = message->goodbye->ban_seconds;
        snprintf(client->goodbye_text, sizeof client->goodbye_text, "%s", message->goodbye->text);
        if (message->goodbye->redirect)
            read_redirect(client, message->goodbye->redirect);
        client->goodbye_message = message;
        return;
    case NEST__SERVER_MESSAGE__BODY_NEIGHBOURS:
        REQUIRE(client->welcome);
        client->neighbour_count = message->neighbours->n_servers;
        break;
    case NEST__SERVER_MESSAGE__BODY_UPDATE:
        read_update(client, message->update);
        break;
    case NEST__SERVER_MESSAGE__BODY_RESULT:
        read_result(client, message->result);
        break;
    case NEST__SERVER_MESSAGE__BODY_HANDSHAKE:
        read_handshake(client, message->handshake);
        break;
    case NEST__SERVER_MESSAGE__BODY_CONFIRMED:
        REQUIRE(client->welcome);
        test_inventory_gain(&client->inventory, message->confirmed);
        break;
    case NEST__SERVER_MESSAGE__BODY_GIFT:
        REQUIRE(client->welcome);
        test_inventory_take_gift(&client->inventory, message->gift);
        break;
    case NEST__SERVER_MESSAGE__BODY_ORDER_RESULT:
        read_order_result(client, message->order_result);
        break;
    case NEST__SERVER_MESSAGE__BODY_RULES:
        client->rules = *message->rules;
        client->rules_count++;
        break;
    case NEST__SERVER_MESSAGE__BODY_WAITING:
        REQUIRE(!client->welcome);
        break;
    case NEST__SERVER_MESSAGE__BODY_NOTICE:
        client->notice_count++;
        break;
    case NEST__SERVER_MESSAGE__BODY_PROGRESS:
        client->inventory.progress = *message->progress;
        break;
    case NEST__SERVER_MESSAGE__BODY_LEADERBOARD:
        client->leaderboard_count++;
        keep_latest(&client->leaderboard_message, message);
        return;
    case NEST__SERVER_MESSAGE__BODY_GRANT:
        client->grant_count++;
        keep_latest(&client->grant_message, message);
        return;
    case NEST__SERVER_MESSAGE__BODY_RENAMED:
    case NEST__SERVER_MESSAGE__BODY_MODS:
    case NEST__SERVER_MESSAGE__BODY_MOD_MESSAGE:
        break;
    default:
        read_social(client, message);
    }
    nest__server_message__free_unpacked(message, NULL);
}

static void read_snapshot(struct client *client, const struct transport_event *packet) {
    Nest__Snapshot *snapshot = nest__snapshot__unpack(NULL, packet->size, packet->bytes);
    REQUIRE(snapshot && snapshot->self && snapshot->tick > client->snapshot_tick);
    REQUIRE(snapshot_read(snapshot, client->slots, client->welcome->slot_count));
    client->snapshot_count++;
    client->snapshot_tick = snapshot->tick;
    client->input_sequence = snapshot->input_sequence;
    client->body = body_from_self(snapshot->self, snapshot->tick);

    if (packet->size > client->largest_snapshot_bytes)
        client->largest_snapshot_bytes = packet->size;
    client->record_count += (uint32_t)snapshot->n_changes;
    for (size_t i = 0; i < snapshot->n_changes; i++)
        client->delta_record_count += snapshot->changes[i] >> 3 != 0;
    nest__snapshot__free_unpacked(snapshot, NULL);
}

static void read_packet(struct client *client, struct transport_event *packet) {
    /* A snapshot may overtake the Welcome, but none is sent before the keys are in place. */
    static uint8_t unsealed[SERVER_MESSAGE_MAX_BYTES];
    if (client->is_sealed) {
        REQUIRE(seal_unwrap(&client->seal, packet->channel, packet->bytes, packet->size, unsealed,
                            &packet->size) == SEAL_GENUINE);
        packet->bytes = unsealed;
    }
    if (packet->channel == CHANNEL_RELIABLE)
        read_message(client, packet);
    else if (client->welcome)
        read_snapshot(client, packet);
}

void client_receive(struct client *client, uint64_t now_ms) {
    struct transport *transport = client->transport;
    transport->ops->receive(transport, now_ms);
    for (struct transport_event event; transport->ops->next_event(transport, &event);) {
        if (event.kind != LINK_RECEIVED) {
            client->is_open = event.kind == LINK_OPENED;
            client->is_closed = event.kind == LINK_CLOSED;
            client->close_reason = event.reason;
        } else {
            read_packet(client, &event);
        }
    }
}

struct pose client_pose(const struct client *client, uint32_t slot) {
    const struct slot_history *history = &client->slots[slot];
    const struct pose *pose = slot_history_at(history, history->newest_tick);
    return pose ? *pose : (struct pose){0};
}

uint32_t client_seat(const struct client *client) {
    return entity_index(client->welcome->you);
}

const struct view_player *client_self(const struct client *client) {
    return &client->view.players[client_seat(client)];
}

void client_destroy(struct client *client) {
    keep_latest(&client->welcome_message, NULL);
    keep_latest(&client->leaderboard_message, NULL);
    keep_latest(&client->grant_message, NULL);
    keep_latest(&client->goodbye_message, NULL);
    free(client->slots);
    free(client);
}
