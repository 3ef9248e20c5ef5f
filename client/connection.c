/* One client's life: connecting, sorting what the server sends, and every way of ending. */
#include <stdlib.h>
#include <string.h>

#include "client/client.h"
#include "client/untrusted.h"

enum { SILENCE_MAX_MS = 10000, LEAVE_MAX_MS = 2000 };

static bool copy_text(char *to, size_t size, const char *text) {
    size_t length = text ? strnlen(text, size) : 0;
    if (length > 0 && length < size)
        memcpy(to, text, length);
    return length < size;
}

static enum nest_error start(struct nest_client *client, const struct nest_options *options,
                             uint64_t now_ms) {
    struct transport *transport = client->socket->transport;
    struct address server = {options->server.host, options->server.port};
    if (!copy_text(client->name, sizeof client->name, options->name) ||
        !copy_text(client->room, sizeof client->room, options->room))
        return NEST_ERROR_BAD_ARGUMENT;
    if (server.host == 0 || server.port == 0)
        return NEST_ERROR_BAD_ADDRESS;
    if (!transport->ops->connect(transport, server, now_ms, &client->link))
        return NEST_ERROR_SOCKET_FULL;
    client->deadline_ms = now_ms + SILENCE_MAX_MS;
    return NEST_OK;
}

enum nest_error nest_client_connect(struct nest_socket *socket, const struct nest_options *options,
                                    uint64_t now_ms, struct nest_client **client) {
    *client = NULL;
    struct nest_client *fresh = calloc(1, sizeof *fresh);
    if (!fresh)
        return NEST_ERROR_NO_MEMORY;
    fresh->socket = socket;
    enum nest_error error = start(fresh, options, now_ms);
    if (error) {
        free(fresh);
        return error;
    }

    fresh->next = socket->clients;
    fresh->back = &socket->clients;
    if (fresh->next)
        fresh->next->back = &fresh->next;
    *client = socket->by_link[fresh->link] = socket->clients = fresh;
    return NEST_OK;
}

/* The link is gone by now. Whatever ends a connection that we were leaving, we have left. */
static void end(struct nest_client *client, enum nest_error error) {
    client->socket->by_link[client->link] = NULL;
    client->error = client->state == NEST_LEAVING ? NEST_OK : error;
    client->state = NEST_CLOSED;
}

static void cut(struct nest_client *client, enum nest_error error) {
    struct transport *transport = client->socket->transport;
    transport->ops->drop(transport, client->link, 0);
    end(client, error);
}

static enum nest_error silence_error(const struct nest_client *client) {
    return client->state == NEST_CONNECTING ? NEST_ERROR_NO_ANSWER : NEST_ERROR_CONNECTION_LOST;
}

void client_check_deadline(struct nest_client *client) {
    if (client->state != NEST_CLOSED && client->socket->now_ms >= client->deadline_ms)
        cut(client, silence_error(client));
}

void nest_client_destroy(struct nest_client *client) {
    if (!client)
        return;
    if (client->state != NEST_CLOSED)
        cut(client, NEST_OK);
    *client->back = client->next;
    if (client->next)
        client->next->back = client->back;

    event_queue_free(&client->events);
    room_view_free(&client->view);
    map_release(&client->socket->maps, client->map);
    free(client->slots);
    free(client->goodbye_text);
    free(client);
}

bool client_send(struct nest_client *client, enum channel channel,
                 const ProtobufCMessage *message) {
    struct transport *transport = client->socket->transport;
    uint8_t bytes[CLIENT_MESSAGE_MAX_BYTES];
    size_t size;
    return wire_pack(message, bytes, sizeof bytes, &size) &&
           transport->ops->send(transport, client->link, channel, bytes, size);
}

static void send_join(struct nest_client *client) {
    Nest__Join join = NEST__JOIN__INIT;
    join.version = NEST__PROTOCOL__PROTOCOL_VERSION;
    join.name = client->name;
    join.room = client->room;
    Nest__ClientMessage message = NEST__CLIENT_MESSAGE__INIT;
    message.body_case = NEST__CLIENT_MESSAGE__BODY_JOIN;
    message.join = &join;

    /* This fails only on a link that is closing, and how it closed is the better news. */
    (void)client_send(client, CHANNEL_RELIABLE, &message.base);
}

void nest_client_leave(struct nest_client *client) {
    if (client->state == NEST_LEAVING || client->state == NEST_CLOSED)
        return;
    Nest__Leave leave = NEST__LEAVE__INIT;
    Nest__ClientMessage message = NEST__CLIENT_MESSAGE__INIT;
    message.body_case = NEST__CLIENT_MESSAGE__BODY_LEAVE;
    message.leave = &leave;

    if (client->state == NEST_CONNECTING || !client_send(client, CHANNEL_RELIABLE, &message.base)) {
        cut(client, NEST_OK);
        return;
    }
    client->state = NEST_LEAVING;
    client->deadline_ms = client->socket->now_ms + LEAVE_MAX_MS;
}

static enum nest_error read_goodbye(struct nest_client *client, const Nest__Goodbye *goodbye) {
    if (!is_text(goodbye->text, SENTENCE_SIZE))
        return NEST_ERROR_BAD_MESSAGE;
    client->goodbye = goodbye->reason;
    if (goodbye->text[0])
        client->goodbye_text = strdup(goodbye->text);
    return NEST_ERROR_GOODBYE;
}

static enum nest_error read_reliable(struct nest_client *client,
                                     const Nest__ServerMessage *message) {
    bool welcomed = client->state != NEST_CONNECTING;
    switch (message->body_case) {
    case NEST__SERVER_MESSAGE__BODY_WELCOME:
        return welcomed ? NEST_ERROR_BAD_MESSAGE : client_read_welcome(client, message->welcome);
    case NEST__SERVER_MESSAGE__BODY_GOODBYE:
        return read_goodbye(client, message->goodbye);
    case NEST__SERVER_MESSAGE__BODY_UPDATE:
        return welcomed ? room_view_update(&client->view, message->update, false, &client->events)
                        : NEST_ERROR_BAD_MESSAGE;
    case NEST__SERVER_MESSAGE__BODY_RESULT:
        return client_read_result(client, message->result);
    default:
        return NEST_OK; /* from a newer server */
    }
}

static enum nest_error read_message(struct nest_client *client,
                                    const struct transport_event *event) {
    bool reliable = event->channel == CHANNEL_RELIABLE;
    if ((!reliable && event->channel != CHANNEL_SNAPSHOTS) ||
        event->size > SERVER_MESSAGE_MAX_BYTES)
        return NEST_ERROR_BAD_MESSAGE;

    struct arena *arena = &client->socket->arena;
    arena->used = 0;
    const void *message =
        wire_unpack(reliable ? &nest__server_message__descriptor : &nest__snapshot__descriptor,
                    arena, event->bytes, event->size);
    if (!message)
        return NEST_ERROR_BAD_MESSAGE;
    return reliable ? read_reliable(client, message) : client_read_snapshot(client, message);
}

void client_handle(struct nest_client *client, const struct transport_event *event) {
    if (event->kind == LINK_OPENED) {
        send_join(client);
    } else if (event->kind == LINK_CLOSED) {
        client->goodbye = event->reason;
        end(client, event->reason ? NEST_ERROR_GOODBYE : silence_error(client));
    } else {
        enum nest_error error = read_message(client, event);
        if (error)
            cut(client, error);
        else if (client->state == NEST_PLAYING)
            client->deadline_ms = client->socket->now_ms + SILENCE_MAX_MS;
    }
}

static const char *closing_text(const struct nest_client *client) {
    if (client->goodbye_text)
        return client->goodbye_text;
    return client->error ? nest_error_text(client->error) : "You left the game.";
}

void nest_client_status(const struct nest_client *client, struct nest_status *status) {
    bool closed = client->state == NEST_CLOSED;
    struct link_info link = {0};
    if (!closed)
        client->socket->transport->ops->describe(client->socket->transport, client->link, &link);
    *status = (struct nest_status){
        .state = client->state,
        .error = client->error,
        .goodbye = client->goodbye,
        .round_trip_ms = link.round_trip_ms,
        .snapshots = client->snapshots,
        .text = closed ? closing_text(client) : "",
    };
}

/* The last event is made up here rather than queued, as a full queue can be the very cause. */
bool nest_client_next_event(struct nest_client *client, struct nest_event *event) {
    if (event_queue_take(&client->events, event))
        return true;
    if (client->state != NEST_CLOSED || client->close_was_reported)
        return false;
    client->close_was_reported = true;
    *event = (struct nest_event){.kind = NEST_EVENT_CLOSED,
                                 .tick = client->prediction.server_tick,
                                 .change = client->error,
                                 .number = client->goodbye,
                                 .text = closing_text(client)};
    return true;
}
