#include "server/net/connection.h"

#include <stdlib.h>

#include "proto/address.h"
#include "server/net/match.h"
#include "server/ops/log.h"

static const char *goodbye_text(Nest__Goodbye__Reason reason) {
    static const char *const texts[] = {
        [GOODBYE(LEFT)] = "Goodbye.",
        [GOODBYE(WRONG_VERSION)] = "This server speaks version 1 of the protocol.",
        [GOODBYE(SERVER_FULL)] = "The server is full.",
        [GOODBYE(ROOM_FULL)] = "That room is full.",
        [GOODBYE(BAD_NAME)] = "A name is up to 24 visible characters of UTF-8.",
        [GOODBYE(BAD_ROOM_NAME)] = "A room's name is up to 32 letters, digits, '-' and '_'.",
        [GOODBYE(TOO_MANY_ROOMS)] = "You are opening rooms too quickly. Try again in a minute.",
        [GOODBYE(SHUTTING_DOWN)] = "The server is shutting down.",
        [GOODBYE(JOIN_TIMEOUT)] = "The client did not join in time.",
        [GOODBYE(IDLE)] = "The client was silent for too long.",
        [GOODBYE(BAD_MESSAGES)] = "The client sent too many bad messages.",
        [GOODBYE(TOO_SLOW)] = "The client is not keeping up with the game.",
        [GOODBYE(TOO_MANY_CONNECTIONS)] = "There are too many connections from your address.",
    };
    return texts[reason];
}

bool connection_is_limited(const struct server *server, const struct connection *connection) {
    return !(server->settings->limits.exempt_loopback && address_is_loopback(connection->address));
}

static uint32_t connections_from(const struct server *server, uint32_t host) {
    uint32_t count = 0;
    for (uint32_t link = 0; link < server->transport->link_count; link++)
        count += server->hosts[link] == host;
    return count;
}

void connection_open(struct server *server, struct connection *connection) {
    uint32_t link = (uint32_t)(connection - server->connections);
    struct link_info info;
    server->transport->ops->describe(server->transport, link, &info);

    size_t budget = server->settings->limits.snapshot_bytes;
    *connection = (struct connection){
        .is_open = true,
        .link = link,
        .address = info.address,
        .opened_ms = server->now_ms,
        .heard_ms = server->now_ms,
        .snapshot_budget_bytes =
            budget < info.unreliable_max_bytes ? budget : info.unreliable_max_bytes,
    };
    server->hosts[link] = info.address.host;
    server->stats.connections++;

    if (server->is_stopping)
        connection_end(server, connection, GOODBYE(SHUTTING_DOWN));
    else if (connection_is_limited(server, connection) &&
             connections_from(server, info.address.host) >
                 server->settings->limits.connections_per_address)
        connection_end(server, connection, GOODBYE(TOO_MANY_CONNECTIONS));
}

static void forget(struct server *server, struct connection *connection, const char *why) {
    char address[ADDRESS_TEXT_SIZE];
    address_format(connection->address, address);
    if (connection->member) {
        log_debug("%s (%s) left room %s: %s", connection->member->name, address,
                  connection->member->match->name, why);
        match_dismiss(server, connection->member);
    } else {
        log_debug("connection from %s ended: %s", address, why);
    }

    free(connection->viewer);
    connection->viewer = NULL;
    connection->member = NULL;
    connection->is_open = false;
    server->hosts[connection->link] = 0;
    server->stats.connections--;
}

void connection_lose(struct server *server, struct connection *connection) {
    if (connection->is_open)
        forget(server, connection, "The link was lost.");
}

static bool transmit(struct server *server, struct connection *connection, enum channel channel,
                     const uint8_t *bytes, size_t size) {
    return server->transport->ops->send(server->transport, connection->link, channel, bytes, size);
}

void connection_end(struct server *server, struct connection *connection,
                    Nest__Goodbye__Reason reason) {
    if (!connection->is_open)
        return;
    Nest__Goodbye goodbye = NEST__GOODBYE__INIT;
    goodbye.reason = reason;
    goodbye.text = wire_text(goodbye_text(reason));
    Nest__ServerMessage message = NEST__SERVER_MESSAGE__INIT;
    WIRE_SET_BODY(&message, NEST__SERVER_MESSAGE__BODY_GOODBYE, goodbye, &goodbye);

    /* Not server->packet, which may hold something that others are still to be sent. */
    uint8_t bytes[256];
    size_t size;
    if (wire_pack(&message.base, bytes, sizeof bytes, &size))
        transmit(server, connection, CHANNEL_RELIABLE, bytes, size);
    server->transport->ops->close(server->transport, connection->link, reason);
    forget(server, connection, goodbye.text);
}

void connection_check_deadlines(struct server *server, struct connection *connection) {
    double open_seconds = (double)(server->now_ms - connection->opened_ms) / SECOND_MS;
    double silent_seconds = (double)(server->now_ms - connection->heard_ms) / SECOND_MS;
    if (!connection->member && open_seconds >= server->settings->limits.join_seconds)
        connection_end(server, connection, GOODBYE(JOIN_TIMEOUT));
    else if (silent_seconds >= server->settings->limits.idle_seconds)
        connection_end(server, connection, GOODBYE(IDLE));
}

void connection_refuse(struct server *server, struct connection *connection, enum bad_message why) {
    server->stats.bad_messages[why]++;
    struct rate allowed = {server->settings->limits.bad_messages, SECOND_MS};
    if (!bucket_take(&connection->bad_messages, allowed, server->now_ms))
        connection_end(server, connection, GOODBYE(BAD_MESSAGES));
}

void *connection_decode(struct server *server, struct connection *connection,
                        const ProtobufCMessageDescriptor *type,
                        const struct transport_event *packet) {
    struct rate allowed = {server->settings->limits.messages_per_second, SECOND_MS};
    if (!bucket_take(&connection->messages, allowed, server->now_ms)) {
        connection_refuse(server, connection, BAD_MESSAGE_TOO_FREQUENT);
        return NULL;
    }
    if (packet->size > CLIENT_MESSAGE_MAX_BYTES) {
        connection_refuse(server, connection, BAD_MESSAGE_OVERSIZED);
        return NULL;
    }

    server->incoming.used = 0;
    void *message = wire_unpack(type, &server->incoming, packet->bytes, packet->size);
    if (message)
        connection->heard_ms = server->now_ms;
    else
        connection_refuse(server, connection, BAD_MESSAGE_MALFORMED);
    return message;
}

size_t server_pack(struct server *server, const ProtobufCMessage *message) {
    size_t size = 0;
    /* The limits on a world and on a room keep every message well inside the buffer. */
    if (!wire_pack(message, server->packet, sizeof server->packet, &size))
        abort();
    return size;
}

static bool has_room_for(const struct server *server, const struct connection *connection) {
    struct link_info info;
    server->transport->ops->describe(server->transport, connection->link, &info);
    return info.backlog_bytes <= server->settings->limits.backlog_bytes;
}

void connection_send_packed(struct server *server, struct connection *connection,
                            enum channel channel, size_t size) {
    if (!connection->is_open)
        return;
    if (channel != CHANNEL_RELIABLE) {
        transmit(server, connection, channel, server->packet, size);
        return;
    }
    if (has_room_for(server, connection) &&
        transmit(server, connection, channel, server->packet, size))
        return;

    /* A Goodbye would only join the queue that the client is not reading. */
    server->transport->ops->drop(server->transport, connection->link, GOODBYE(TOO_SLOW));
    forget(server, connection, goodbye_text(GOODBYE(TOO_SLOW)));
}

void connection_send(struct server *server, struct connection *connection,
                     const Nest__ServerMessage *message) {
    connection_send_packed(server, connection, CHANNEL_RELIABLE,
                           server_pack(server, &message->base));
}
