#include "server/net/connection.h"

#include <assert.h>
#include <sodium.h>
#include <stdlib.h>

#include "server/login/login.h"
#include "server/match/member.h"
#include "server/match/recorder.h"
#include "server/util/log.h"
#include "server/util/monotonic.h"
#include "transport/address.h"

static const char *goodbye_text(Nest__Goodbye__Reason reason) {
    static const char *const texts[] = {
        [GOODBYE(UNSPECIFIED)] = "The link was lost.",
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
        [GOODBYE(TAKEN_OVER)] = "You have logged in somewhere else.",
        [GOODBYE(WRONG_SECRET)] = "This server knows no guest with that secret.",
        [GOODBYE(NO_GUESTS)] = "This server takes no guests (auth.guests). Join with a token.",
        [GOODBYE(TOO_MANY_GUESTS)] =
            "Too many new guests from your address. Try again in a minute.",
        [GOODBYE(NO_TOKENS)] = "This server takes no tokens (auth.token_algorithm).",
        [GOODBYE(TOKEN_MALFORMED)] =
            "The token is not a JWT of up to 900 bytes with `sub` and `exp`.",
        [GOODBYE(TOKEN_WRONG_ALGORITHM)] =
            "The token is unsigned, or signed with the wrong algorithm.",
        [GOODBYE(TOKEN_BAD_SIGNATURE)] = "The token's signature is wrong.",
        [GOODBYE(TOKEN_EXPIRED)] = "The token has expired, or is not valid yet.",
        [GOODBYE(TOKEN_WRONG_AUDIENCE)] = "The token is meant for another audience.",
        [GOODBYE(SEALING_REQUIRED)] =
            "This server takes only sealed connections (auth.require_sealing).",
        [GOODBYE(BAD_SEAL)] = "A sealed message was not genuine.",
        [GOODBYE(STORE_UNAVAILABLE)] =
            "The server cannot reach its profiles just now. Try again shortly.",
        [GOODBYE(PROFILE_GONE)] = "Your profile was deleted or changed elsewhere.",
        [GOODBYE(KICKED)] = "An operator has put you out of the game.",
        [GOODBYE(DRAINING)] = "The server is taking no new players just now. Try again later.",
        [GOODBYE(BANNED)] = "You are banned from this server.",
        [GOODBYE(ELSEWHERE)] = "Your game is on another server.",
    };
    return texts[reason];
}

bool connection_is_exempt(const struct server *server, const struct connection *connection) {
    return server->settings->limits.exempt_loopback && address_is_loopback(connection->address);
}

bool connection_may(const struct server *server, const struct connection *connection,
                    struct address_buckets *table, struct rate allowed) {
    return connection_is_exempt(server, connection) ||
           address_buckets_take(table, connection->address.host, allowed, server->now_ms);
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

    *connection = (struct connection){
        .is_open = true,
        .link = link,
        .address = info.address,
        .waiting_since_ms = server->now_ms,
        .heard_ms = server->now_ms,
        .unreliable_max_bytes = info.unreliable_max_bytes,
    };
    server->hosts[link] = info.address.host;
    server->stats.connections++;

    /* One that has closed since it opened has no address left, and its LINK_CLOSED follows. */
    uint32_t allowed = server->settings->limits.connections_per_address;
    if (server->is_stopping) {
        connection_end(server, connection, GOODBYE(SHUTTING_DOWN));
    } else if (info.address.host != 0 && !connection_is_exempt(server, connection) &&
               connections_from(server, info.address.host) > allowed) {
        connection_refuse_join(server, connection, GOODBYE(TOO_MANY_CONNECTIONS));
    }
}

/* After a fault of the link or a restart, the character waits for its player to come back. */
static bool is_leaving(Nest__Goodbye__Reason reason) {
    return reason != GOODBYE(UNSPECIFIED) && reason != GOODBYE(TOO_SLOW) &&
           reason != GOODBYE(BAD_SEAL) && reason != GOODBYE(TAKEN_OVER) &&
           reason != GOODBYE(SHUTTING_DOWN);
}

static void forget(struct server *server, struct connection *connection,
                   Nest__Goodbye__Reason reason) {
    const char *why = goodbye_text(reason);
    char address[ADDRESS_TEXT_SIZE];
    address_format(connection->address, address);
    if (connection->member) {
        log_debug("%s (%s) disconnected from room %s: %s", member_name(connection->member), address,
                  connection->member->match->name, why);
        recorder_note(server, connection->member, "was disconnected: \"%s\"", why);
        member_detach(server, connection->member, is_leaving(reason));
    } else {
        log_debug("connection from %s ended: %s", address, why);
    }

    if (connection->login)
        login_orphan(connection->login);
    free(connection->viewer);
    server->hosts[connection->link] = 0;
    sodium_memzero(connection, sizeof *connection);
    server->stats.connections--;
}

void connection_lose(struct server *server, struct connection *connection, uint32_t reason) {
    /* Sealing does not cover ENet's own packets, so a sealed client is not taken at their word. */
    bool has_quit = reason == GOODBYE(LEFT) && !connection->is_sealed;
    if (connection->is_open)
        forget(server, connection, has_quit ? GOODBYE(LEFT) : GOODBYE(UNSPECIFIED));
}

static bool transmit(struct server *server, struct connection *connection, enum channel channel,
                     const uint8_t *bytes, size_t size) {
    if (connection->is_sealed) {
        size = seal_wrap(&connection->seal, channel, bytes, size, server->sealed);
        bytes = server->sealed;
    }
    return server->transport->ops->send(server->transport, connection->link, channel, bytes, size);
}

static void say_goodbye(struct server *server, struct connection *connection,
                        Nest__Goodbye__Reason reason, const char *text, Nest__Redirect *redirect) {
    if (!connection->is_open)
        return;
    Nest__Goodbye goodbye = NEST__GOODBYE__INIT;
    goodbye.reason = reason;
    goodbye.text = wire_text(text);
    goodbye.redirect = redirect;
    goodbye.hold_seconds = reason == GOODBYE(SHUTTING_DOWN) ? server->hold_seconds : 0;
    Nest__ServerMessage message = NEST__SERVER_MESSAGE__INIT;
    WIRE_SET_BODY(&message, NEST__SERVER_MESSAGE__BODY_GOODBYE, goodbye, &goodbye);

    /* Not server->packet, which may hold something that others are still to be sent. */
    uint8_t bytes[512];
    size_t size;
    if (wire_pack(&message.base, bytes, sizeof bytes, &size))
        transmit(server, connection, CHANNEL_RELIABLE, bytes, size);
    server->transport->ops->close(server->transport, connection->link, reason);
    forget(server, connection, reason);
}

void connection_end(struct server *server, struct connection *connection,
                    Nest__Goodbye__Reason reason) {
    say_goodbye(server, connection, reason, goodbye_text(reason), NULL);
}

void connection_end_saying(struct server *server, struct connection *connection,
                           Nest__Goodbye__Reason reason, const char *text) {
    say_goodbye(server, connection, reason, text, NULL);
}

void connection_end_redirecting(struct server *server, struct connection *connection,
                                Nest__Goodbye__Reason reason, Nest__Redirect *redirect) {
    const char *text = connection->member ? "This server is closing. Play goes on at another."
                                          : goodbye_text(reason);
    say_goodbye(server, connection, reason, text, redirect);
}

void connection_drop(struct server *server, struct connection *connection,
                     Nest__Goodbye__Reason reason) {
    server->transport->ops->drop(server->transport, connection->link, reason);
    forget(server, connection, reason);
}

void connection_count_refused_join(struct server *server, Nest__Goodbye__Reason reason) {
    assert((int)reason < COUNTED_REASONS);
    server->stats.joins_refused++;
    server->tally.joins_refused[reason]++;
}

void connection_refuse_join(struct server *server, struct connection *connection,
                            Nest__Goodbye__Reason reason) {
    connection_count_refused_join(server, reason);
    if (reason == GOODBYE(SERVER_FULL) && server->is_overloaded)
        connection_end_saying(server, connection, reason,
                              "The server is too busy for more players. Try again shortly.");
    else
        connection_end(server, connection, reason);
}

size_t connection_snapshot_budget_bytes(const struct server *server,
                                        const struct connection *connection) {
    size_t budget = server->settings->limits.snapshot_bytes;
    if (budget > connection->unreliable_max_bytes)
        budget = connection->unreliable_max_bytes;
    return connection->is_sealed ? budget - SEAL_OVERHEAD_BYTES : budget;
}

void connection_measure(struct server *server, struct connection *connection) {
    struct link_info info;
    server->transport->ops->describe(server->transport, connection->link, &info);
    if (connection->is_welcomed)
        time_histogram_add(&server->tally.round_trips, info.round_trip_ms * NS_PER_MS);
    double seconds = (double)(info.round_trip_ms + 2 * info.round_trip_variance_ms) / SECOND_MS;
    connection->view_age_max_ticks =
        settings_ticks(server->settings, seconds + server->settings->lag.interpolation_seconds);
}

void connection_check_deadlines(struct server *server, struct connection *connection) {
    double waited_seconds = (double)(server->now_ms - connection->waiting_since_ms) / SECOND_MS;
    double silent_seconds = (double)(server->now_ms - connection->heard_ms) / SECOND_MS;
    bool is_late = !connection->member &&
                   waited_seconds >= (connection->login ? login_patience_seconds(connection->login)
                                                        : server->settings->limits.join_seconds);
    bool awaits_welcome = connection->member && !connection->is_welcomed;
    if (is_late && connection->login)
        login_give_up(connection->login);
    else if (is_late)
        connection_end(server, connection, GOODBYE(JOIN_TIMEOUT));
    else if (!awaits_welcome && silent_seconds >= server->settings->limits.idle_seconds)
        connection_end(server, connection, GOODBYE(IDLE));
    else if (connection->login)
        login_reassure(connection->login);
}

void connection_refuse(struct server *server, struct connection *connection, enum bad_message why) {
    server->stats.bad_messages[why]++;
    struct rate allowed = {server->settings->limits.bad_messages, SECOND_MS};
    if (!bucket_take(&connection->bad_messages, allowed, server->now_ms))
        connection_end(server, connection, GOODBYE(BAD_MESSAGES));
}

/* Anybody on the path can forge or replay a packet, so that is not held against the client. But the
 * reliable channel has then lost a message for good, and can only begin again with new keys. */
bool connection_unseal(struct server *server, struct connection *connection,
                       struct transport_event *packet) {
    if (!connection->is_sealed)
        return true;
    enum seal_verdict verdict = SEAL_FORGED;
    if (packet->size <= sizeof server->unsealed)
        verdict = seal_unwrap(&connection->seal, packet->channel, packet->bytes, packet->size,
                              server->unsealed, &packet->size);
    packet->bytes = server->unsealed;
    if (verdict == SEAL_GENUINE)
        return true;

    server->stats
        .bad_messages[verdict == SEAL_FORGED ? BAD_MESSAGE_FORGED : BAD_MESSAGE_REPLAYED]++;
    if (packet->channel == CHANNEL_RELIABLE)
        connection_end(server, connection, GOODBYE(BAD_SEAL));
    return false;
}

/* The reliable channel has an allowance of its own, so that no burst of inputs crowds out a Leave.
 * Its sender counts on each message being acted on, so one too many ends the connection. */
static bool is_within_rate(struct server *server, struct connection *connection,
                           enum channel channel) {
    struct rate allowed = {server->settings->limits.messages_per_second, SECOND_MS};
    bool is_reliable = channel == CHANNEL_RELIABLE;
    if (bucket_take(is_reliable ? &connection->reliable_messages : &connection->other_messages,
                    allowed, server->now_ms))
        return true;
    connection_refuse(server, connection, BAD_MESSAGE_TOO_FREQUENT);
    if (is_reliable)
        connection_end(server, connection, GOODBYE(BAD_MESSAGES));
    return false;
}

void *connection_decode(struct server *server, struct connection *connection,
                        const ProtobufCMessageDescriptor *type, struct transport_event *packet) {
    if (!connection_unseal(server, connection, packet) ||
        !is_within_rate(server, connection, packet->channel))
        return NULL;
    if (packet->size > CLIENT_MESSAGE_MAX_BYTES) {
        connection_refuse(server, connection, BAD_MESSAGE_OVERSIZED);
        return NULL;
    }

    server->incoming.used = 0;
    /* Inputs are nearly all that comes, and hold no text. */
    void *message = (type == &nest__inputs__descriptor ? wire_unpack : wire_unpack_whole_text)(
        type, &server->incoming, packet->bytes, packet->size);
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
    connection_drop(server, connection, GOODBYE(TOO_SLOW));
}

void connection_send(struct server *server, struct connection *connection,
                     const Nest__ServerMessage *message) {
    connection_send_packed(server, connection, CHANNEL_RELIABLE,
                           server_pack(server, &message->base));
}
