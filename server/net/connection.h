/* A link to one client: its limits, the decoding of what it sends, and the sending of what it is
 * told. Any call may end the connection, after which the rest do nothing. */
#ifndef SERVER_NET_CONNECTION_H
#define SERVER_NET_CONNECTION_H

#include "proto/prefetch.h"
#include "server/core/state.h"

void connection_open(struct server *server, struct connection *connection);

/* The link has gone of its own accord, with this as ENet's disconnect data. */
void connection_lose(struct server *server, struct connection *connection, uint32_t reason);

/* Tells the client why, and closes the link. */
void connection_end(struct server *server, struct connection *connection,
                    Nest__Goodbye__Reason reason);

/* The same, in other words than the reason's own. They are up to 500 bytes. */
void connection_end_saying(struct server *server, struct connection *connection,
                           Nest__Goodbye__Reason reason, const char *text);

void connection_end_redirecting(struct server *server, struct connection *connection,
                                Nest__Goodbye__Reason reason, Nest__Redirect *redirect);

/* Cuts the link, with no Goodbye. */
void connection_drop(struct server *server, struct connection *connection,
                     Nest__Goodbye__Reason reason);

void connection_count_refused_join(struct server *server, Nest__Goodbye__Reason reason);

/* Ends it, and counts that. */
void connection_refuse_join(struct server *server, struct connection *connection,
                            Nest__Goodbye__Reason reason);

size_t connection_snapshot_budget_bytes(const struct server *server,
                                        const struct connection *connection);

static inline void connection_prefetch(const struct connection *connection) {
    prefetch(connection, offsetof(struct connection, inputs.inputs));
}

/* Its viewer, which has by then heard of every acknowledgement. */
static inline struct viewer *connection_viewer(struct connection *connection) {
    viewer_acknowledge(connection->viewer, connection->acknowledged_tick);
    connection->acknowledged_tick = 0;
    return connection->viewer;
}

/* Takes a fresh look at its round trip. */
void connection_measure(struct server *server, struct connection *connection);

/* Ends it if it has not joined in time, or has been silent too long. */
void connection_check_deadlines(struct server *server, struct connection *connection);

/* Counts a refused message against the client, who is ended after too many. */
void connection_refuse(struct server *server, struct connection *connection, enum bad_message why);

/* Leaves the packet holding the message inside it, if the connection is sealed. False if it was not
 * genuine. */
bool connection_unseal(struct server *server, struct connection *connection,
                       struct transport_event *packet);

/* The message in a packet, valid until the next call. NULL if it was refused. */
void *connection_decode(struct server *server, struct connection *connection,
                        const ProtobufCMessageDescriptor *type, struct transport_event *packet);

/* Packs a message into server->packet, and returns its size. */
size_t server_pack(struct server *server, const ProtobufCMessage *message);

/* Sends what was last packed, which can go to any number of connections. */
void connection_send_packed(struct server *server, struct connection *connection,
                            enum channel channel, size_t size);

void connection_send(struct server *server, struct connection *connection,
                     const Nest__ServerMessage *message);

/* CONNECTION_SEND(server, connection, WELCOME, welcome, &body) */
#define CONNECTION_SEND(server, connection, CASE, field, body)                                     \
    connection_send(                                                                               \
        server, connection,                                                                        \
        &(Nest__ServerMessage){.base = PROTOBUF_C_MESSAGE_INIT(&nest__server_message__descriptor), \
                               .body_case = NEST__SERVER_MESSAGE__BODY_##CASE,                     \
                               .field = (body)})

/* Whether it is from loopback, and limits.exempt_loopback is set. */
bool connection_is_exempt(const struct server *server, const struct connection *connection);

/* Whether the client's address may do one more of the things that `table` counts. */
bool connection_may(const struct server *server, const struct connection *connection,
                    struct address_buckets *table, struct rate allowed);

#endif
