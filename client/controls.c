/* Sends inputs and actions to the server, and reads the actions' results. */
#include <string.h>

#include "client/client.h"
#include "client/untrusted.h"
#include "proto/portable.h"

/* The most that goes in two bytes on the wire. It aims to within a hundredth of a degree. */
enum { DIRECTION_SCALE = 8191 };

struct pending_action {
    uint32_t id, sequence, kind, egg, tool;
    uint64_t sent_ms;
};

struct nc_controls {
    uint32_t unsent_ticks, acknowledged_tick;
    uint32_t last_action_id, action_count, hold_id;
    struct pending_action actions[ACTIONS_PER_PACKET_MAX];
};

const size_t nc_controls_bytes = sizeof(struct nc_controls);

static uint32_t begin_action(struct nest_client *client, struct pending_action action) {
    struct nc_controls *controls = client->controls;
    if (client->state != NEST_PLAYING || controls->action_count == ACTIONS_PER_PACKET_MAX)
        return 0;
    action.id = ++controls->last_action_id;
    action.sent_ms = client->socket->now_ms;
    controls->actions[controls->action_count++] = action;
    nc_view_on_action(client, action.id, action.kind, action.egg);
    return action.id;
}

/* Which actions exist is for the server to say, as it may be newer than this library. */
uint32_t nest_client_act(struct nest_client *client, enum nest_action action, uint32_t egg) {
    if ((int32_t)action < NEST_ACTION_TAKE_EGG || action == NEST_ACTION_MOD_TOOL)
        return 0;
    return begin_action(client, (struct pending_action){.kind = action, .egg = egg});
}

uint32_t nest_client_use_tool(struct nest_client *client, const char *id) {
    struct pending_action use = {.kind = NEST_ACTION_MOD_TOOL,
                                 .tool = nc_mods_tool_number(client, id)};
    return use.tool ? begin_action(client, use) : 0;
}

static double finite_or_zero(double value) {
    return isfinite(value) ? value : 0;
}

static void quantise(struct vec3 direction, int16_t *x, int16_t *y, int16_t *z) {
    struct vec3 v = {finite_or_zero(direction.x), finite_or_zero(direction.y),
                     finite_or_zero(direction.z)};
    double longest = fmax(fabs(v.x), fmax(fabs(v.y), fabs(v.z)));
    if (longest == 0)
        return;
    *x = (int16_t)lrint(v.x / longest * DIRECTION_SCALE);
    *y = (int16_t)lrint(v.y / longest * DIRECTION_SCALE);
    *z = (int16_t)lrint(v.z / longest * DIRECTION_SCALE);
}

static struct input input_from_public(const struct nest_input *intent, uint32_t view_tick) {
    double throttle = clamp(finite_or_zero(intent->throttle), 0, 1);
    struct input input = {.throttle = (uint16_t)lrint(throttle * THROTTLE_FULL),
                          .view_tick = view_tick};
    int16_t level;
    quantise((struct vec3){intent->move_x, 0, intent->move_z}, &input.move_x, &level,
             &input.move_z);
    quantise((struct vec3){intent->look_x, intent->look_y, intent->look_z}, &input.look_x,
             &input.look_y, &input.look_z);
    return input;
}

struct packet {
    Nest__Inputs message;
    Nest__Input inputs[INPUTS_PER_PACKET_MAX], *input_list[INPUTS_PER_PACKET_MAX];
    Nest__Action actions[ACTIONS_PER_PACKET_MAX], *action_list[ACTIONS_PER_PACKET_MAX];
};

static void add_unused_inputs(struct packet *packet, const struct prediction *prediction,
                              uint32_t most) {
    uint32_t count = MIN(nc_prediction_lead(prediction), most);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t sequence = prediction->sequence + 1 - count + i;
        const struct input *input = &prediction->inputs[sequence % INPUTS_KEPT];
        Nest__Input *entry = packet->input_list[i] = &packet->inputs[i];
        *entry = (Nest__Input)NEST__INPUT__INIT;
        entry->move_x = input->move_x;
        entry->move_z = input->move_z;
        entry->throttle = input->throttle;
        entry->look_x = input->look_x;
        entry->look_y = input->look_y;
        entry->look_z = input->look_z;
        entry->view_tick = input->view_tick;
    }
    packet->message.n_inputs = count;
    packet->message.inputs = packet->input_list;
}

static void add_unanswered_actions(struct packet *packet, struct nest_client *client) {
    for (uint32_t i = 0; i < client->controls->action_count; i++) {
        struct pending_action *action = &client->controls->actions[i];
        if (action->sequence == 0) {
            action->sequence = client->prediction.sequence;
            action->sent_ms = client->socket->now_ms;
        }
        Nest__Action *entry = packet->action_list[i] = &packet->actions[i];
        *entry = (Nest__Action)NEST__ACTION__INIT;
        entry->id = action->id - client->earlier_action_ids;
        entry->sequence = action->sequence;
        entry->kind = (Nest__Action__Kind)action->kind;
        entry->egg = action->egg;
        entry->tool = action->tool;
    }
    packet->message.n_actions = client->controls->action_count;
    packet->message.actions = packet->action_list;
}

/* Standing in the safe zone, with the camera still and nothing asked for. */
static bool is_still(const struct nest_client *client, const struct input *input) {
    const struct prediction *prediction = &client->prediction;
    const struct input *last = &prediction->inputs[prediction->sequence % INPUTS_KEPT];
    return prediction->server_tick != 0 && !input_is_moving(input) &&
           client->controls->action_count == 0 && input->look_x == last->look_x &&
           input->look_y == last->look_y && input->look_z == last->look_z &&
           prediction->server_position.x <= client->map->safe_x;
}

static bool is_rest_granted(const struct nest_client *client) {
    return nc_has_been_still(client, REST_AFTER_SECONDS) && client->was_tick_skipped;
}

/* The server waits for a thief's inputs, so after a gap it needs them all. */
static uint32_t inputs_to_repeat(const struct nest_client *client) {
    if (is_rest_granted(client))
        return 1;
    if (nc_prediction_lead(&client->prediction) <= INPUTS_PER_PACKET_USUAL ||
        client->rules.max_wait_ticks == 0)
        return INPUTS_PER_PACKET_USUAL;
    const struct nest_player *us = nest_client_find_player(client, client->entity);
    const struct nc_controls *controls = client->controls;
    bool is_thief = (us && us->carrying) || controls->hold_id != 0 || controls->action_count > 0;
    return is_thief ? INPUTS_PER_PACKET_MAX : INPUTS_PER_PACKET_USUAL;
}

/* At rest, one for each snapshot. */
static bool is_packet_due(struct nest_client *client) {
    struct nc_controls *controls = client->controls;
    if (is_rest_granted(client) && controls->acknowledged_tick == client->prediction.server_tick &&
        ++controls->unsent_ticks < 2 * client->rest_ticks)
        return false;
    controls->unsent_ticks = 0;
    controls->acknowledged_tick = client->prediction.server_tick;
    return true;
}

void nest_client_send_input(struct nest_client *client, const struct nest_input *input) {
    if (client->state != NEST_PLAYING)
        return;
    struct prediction *prediction = &client->prediction;
    struct input quantised =
        input_from_public(input, client->drawn_tick ? client->drawn_tick : prediction->server_tick);
    struct forecast forecast;
    nc_view_forecast(client, &forecast);
    client->still_ticks = is_still(client, &quantised) ? client->still_ticks + 1 : 0;
    nc_prediction_add_input(prediction, &quantised);
    nc_view_on_input(client, &forecast);
    if (!is_packet_due(client))
        return;

    struct packet packet;
    packet.message = (Nest__Inputs)NEST__INPUTS__INIT;
    packet.message.snapshot_tick = prediction->server_tick;
    packet.message.sequence = prediction->sequence;
    packet.message.resting = nc_has_been_still(client, REST_AFTER_SECONDS);
    add_unused_inputs(&packet, prediction, inputs_to_repeat(client));
    add_unanswered_actions(&packet, client);

    /* One that cannot be sent is as good as lost, and the next repeats it. */
    (void)nc_connection_send(client, CHANNEL_INPUTS, &packet.message.base);
}

void nest_client_send_due_inputs(struct nest_client *client, const struct nest_input *input,
                                 uint64_t now_ms) {
    struct nest_input standing = *input;
    standing.move_x = standing.move_z = 0;
    for (uint32_t due = nc_view_inputs_due(client, now_ms); due > 0; due--)
        nest_client_send_input(client, nc_view_holds_next_input(client) ? &standing : input);
}

/* Stops resending the action, and fills in what only its first result has. */
static void retire_action(struct nest_client *client, struct nest_result *result) {
    struct nc_controls *controls = client->controls;
    for (uint32_t i = 0; i < controls->action_count; i++) {
        struct pending_action *action = &controls->actions[i];
        if (action->id != result->id)
            continue;
        result->action = action->kind;
        result->first = true;
        result->latency_ms = (uint32_t)(client->socket->now_ms - action->sent_ms);
        if (action->tool && result->outcome == NEST_OUTCOME_DONE)
            nc_mods_begin_cooldown(client, action->tool);
        controls->action_count--;
        memmove(action, action + 1, (controls->action_count - i) * sizeof *action);
        return;
    }
}

static enum nest_error report(struct nest_client *client, uint32_t id, uint32_t outcome,
                              uint32_t tick, const char *text) {
    /* Only a hold is answered twice. */
    struct nest_event event = {
        .kind = NEST_EVENT_RESULT,
        .tick = tick,
        .result = {.id = id, .action = NEST_ACTION_TAKE_EGG, .outcome = outcome},
        .text = text,
    };
    retire_action(client, &event.result);
    nc_view_on_result(client, &event.result);
    if (outcome == NEST_OUTCOME_HOLDING)
        client->controls->hold_id = id;
    else if (id == client->controls->hold_id)
        client->controls->hold_id = 0;
    return nc_event_queue_add(&client->events, &event);
}

enum nest_error nc_controls_read_result(struct nest_client *client,
                                        const Nest__ActionResult *result) {
    if (result->id == 0 ||
        result->id > client->controls->last_action_id - client->earlier_action_ids ||
        !is_text(result->text, SENTENCE_SIZE))
        return NEST_ERROR_BAD_MESSAGE;
    return report(client, client->earlier_action_ids + result->id, result->outcome, result->tick,
                  result->text);
}

enum nest_error nc_controls_abandon_actions(struct nest_client *client) {
    struct nc_controls *controls = client->controls;
    enum nest_error error = NEST_OK;
    while (!error && (controls->hold_id || controls->action_count > 0))
        error = report(client, controls->hold_id ? controls->hold_id : controls->actions[0].id,
                       NEST_OUTCOME_LINK_LOST, client->prediction.server_tick,
                       nest_error_text(NEST_ERROR_CONNECTION_LOST));
    client->earlier_action_ids = controls->last_action_id;
    return error;
}
