/* Opens each packet from the server, and hands it to its reader if this is the time for it. */
#include <stdlib.h>
#include <string.h>

#include "client/client.h"
#include "client/untrusted.h"

#define BODY(which) NEST__SERVER_MESSAGE__BODY_##which

static const void *unpack(struct nest_client *client, const ProtobufCMessageDescriptor *type,
                          const struct transport_event *packet) {
    struct arena *arena = &client->socket->arena;
    arena->used = 0;
    return packet->size <= SERVER_MESSAGE_MAX_BYTES
               ? wire_unpack(type, arena, packet->bytes, packet->size)
               : NULL;
}

/* Anybody on the path could have written this, so a Goodbye's words are not passed on, and its
 * redirect is not followed. */
static enum nest_error read_before_sealing(struct nest_client *client,
                                           const Nest__ServerMessage *message) {
    if (message && message->body_case == BODY(HANDSHAKE))
        return attempt_read_handshake(client, message->handshake);
    if (!message || message->body_case != BODY(GOODBYE))
        return NEST_ERROR_BAD_SEAL;
    client->goodbye = message->goodbye->reason;
    return NEST_ERROR_GOODBYE;
}

static bool sends_us_on(const Nest__Goodbye *goodbye) {
    return goodbye->redirect && (goodbye->reason == NEST__GOODBYE__REASON__ELSEWHERE ||
                                 goodbye->reason == NEST__GOODBYE__REASON__SERVER_FULL ||
                                 goodbye->reason == NEST__GOODBYE__REASON__DRAINING);
}

static enum nest_error read_redirect(struct nest_client *client, const Nest__Redirect *redirect) {
    enum nest_error error = course_follow(&client->course, redirect);
    if (error)
        return error;
    client->attempt.was_redirected = true;
    struct identity *identity = &client->identity;
    identity->has_ticket &= redirect->resume != 0;
    if (redirect->pass.len == PASS_BYTES) {
        memcpy(identity->pass, redirect->pass.data, PASS_BYTES);
        identity->has_pass = true;
    }
    return NEST_OK;
}

/* Only the server that has our character is worth waiting for, and only once. */
static bool may_hold_on(const struct nest_client *client) {
    return course_is_home(&client->course) && client->identity.has_ticket &&
           !client->has_server_stopped;
}

static enum nest_error read_goodbye(struct nest_client *client, const Nest__Goodbye *goodbye) {
    if (!is_text(goodbye->text, SENTENCE_SIZE))
        return NEST_ERROR_BAD_MESSAGE;
    enum nest_error error = sends_us_on(goodbye) && client->state != NEST_LEAVING
                                ? read_redirect(client, goodbye->redirect)
                                : NEST_OK;
    if (error)
        return error;
    client->goodbye = goodbye->reason;
    if (goodbye->reason == NEST__GOODBYE__REASON__SHUTTING_DOWN && may_hold_on(client))
        client->hold_seconds = goodbye->hold_seconds;
    if (goodbye->text[0])
        client->goodbye_text = strdup(goodbye->text);
    return NEST_ERROR_GOODBYE;
}

static enum nest_error read_notice(struct nest_client *client, const Nest__Notice *notice) {
    struct nest_event event = {
        .kind = NEST_EVENT_NOTICE, .tick = client->prediction.server_tick, .text = notice->text};
    return is_text(notice->text, SENTENCE_SIZE) ? event_queue_add(&client->events, &event)
                                                : NEST_ERROR_BAD_MESSAGE;
}

static enum nest_error read_in_play(struct nest_client *client,
                                    const Nest__ServerMessage *message) {
    switch (message->body_case) {
    case BODY(UPDATE):
        client_note_deliveries(client, message->update);
        return room_view_update(&client->view, message->update, false, &client->events);
    case BODY(RESULT):
        return client_read_result(client, message->result);
    case BODY(CONFIRMED):
        return client_read_confirmed(client, message->confirmed);
    case BODY(ORDER_RESULT):
        return client_read_order_result(client, message->order_result);
    case BODY(PROGRESS):
        return client_read_progress(client, message->progress);
    case BODY(RULES):
        return client_read_rules(client, message->rules);
    case BODY(LEADERBOARD):
        return client_read_leaderboard(client, message->leaderboard);
    case BODY(NOTICE):
        return read_notice(client, message->notice);
    case BODY(GIFT):
        return client_read_gift(client, message->gift);
    case BODY(NEIGHBOURS):
        course_read_neighbours(&client->course, message->neighbours, client->holdings.profile.id);
        return NEST_OK;
    default:
        return NEST_ERROR_BAD_MESSAGE;
    }
}

static enum nest_error read_reliable(struct nest_client *client, struct transport_event *packet) {
    if (client->attempt.is_sealed && !attempt_unseal(client, packet))
        return NEST_ERROR_BAD_SEAL;
    const Nest__ServerMessage *message = unpack(client, &nest__server_message__descriptor, packet);
    if (client->attempt.phase == PHASE_SHAKING_HANDS)
        return read_before_sealing(client, message);

    if (!message)
        return NEST_ERROR_BAD_MESSAGE;
    if (message->body_case == NEST__SERVER_MESSAGE__BODY__NOT_SET)
        return NEST_OK; /* from a newer server */
    if (message->body_case == BODY(GOODBYE))
        return read_goodbye(client, message->goodbye);
    if (client->attempt.phase == PHASE_WELCOMED)
        return read_in_play(client, message);
    if (client->state == NEST_LEAVING)
        return NEST_OK; /* our Leave crossed its Welcome */
    if (message->body_case == BODY(WAITING)) {
        client_wait_longer(client);
        return NEST_OK;
    }
    return message->body_case == BODY(WELCOME) ? client_read_welcome(client, message->welcome)
                                               : NEST_ERROR_BAD_MESSAGE;
}

static enum nest_error read_unreliable(struct nest_client *client, struct transport_event *packet) {
    /* A snapshot may overtake the reliable channel. The server builds only on those that we
     * acknowledge. */
    if (client->attempt.phase != PHASE_WELCOMED)
        return NEST_OK;
    if (client->attempt.is_sealed && !attempt_unseal(client, packet)) {
        client->snapshots_refused++;
        return NEST_OK;
    }
    const Nest__Snapshot *snapshot = packet->channel == CHANNEL_SNAPSHOTS
                                         ? unpack(client, &nest__snapshot__descriptor, packet)
                                         : NULL;
    return snapshot ? client_read_snapshot(client, snapshot) : NEST_ERROR_BAD_MESSAGE;
}

enum nest_error client_read(struct nest_client *client, struct transport_event packet) {
    if (client->attempt.phase == PHASE_OPENING || packet.channel >= CHANNEL_COUNT)
        return NEST_OK;
    return packet.channel == CHANNEL_RELIABLE ? read_reliable(client, &packet)
                                              : read_unreliable(client, &packet);
}
