/* The top of the library: makes sockets and clients, and takes each of the transport's events to
 * the file that deals with it. */
#include "client/client.h"

#include <sodium.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

#include "client/socket_transport.h"
#include "client/untrusted.h"
#include "proto/portable.h"
#include "proto/prefetch.h"
#include "transport/enet.h"

/* Room to unpack the longest honest message. Pages that are never used cost nothing. */
enum { ARENA_BYTES = 4 * SERVER_MESSAGE_MAX_BYTES };

#define BODY(which) NEST__SERVER_MESSAGE__BODY_##which
#define END_OF(type, field) (offsetof(struct type, field) + sizeof((struct type){0}.field))

/* How much of each growing struct a caller has, by NEST_ABI_VERSION. A new field goes at the end of
 * its struct and in a new row; a released row never changes. */
static const struct {
    size_t options_bytes, event_bytes;
} abis[] = {
    {END_OF(nest_options, plain), END_OF(nest_event, text)},
    {END_OF(nest_options, unsocial), END_OF(nest_event, mod_message)},
};
_Static_assert(sizeof abis / sizeof *abis == NEST_ABI_VERSION + 1, "a row for each version");

/* ---- Sockets and clients */

struct nest_socket *nest_socket_adopt(struct transport *transport) {
    struct nest_socket *socket =
        calloc(1, sizeof *socket + transport->link_count * sizeof(struct nest_client *));
    uint8_t *memory = malloc(ARENA_BYTES + SERVER_MESSAGE_MAX_BYTES + SEAL_OVERHEAD_BYTES);
    if (!socket || !memory || sodium_init() < 0) {
        free(socket);
        free(memory);
        transport->ops->destroy(transport);
        return NULL;
    }
    socket->transport = transport;
    socket->abi_version = NEST_ABI_VERSION;
    socket->arena = (struct arena){.memory = memory, .size = ARENA_BYTES};
    socket->unsealed = memory + ARENA_BYTES;
    return socket;
}

enum nest_error nest_socket_create(uint32_t max_clients, struct nest_socket **socket) {
    *socket = NULL;
    if (max_clients < 1 || max_clients > TRANSPORT_ENET_LINKS_MAX)
        return NEST_ERROR_BAD_ARGUMENT;
    struct transport *transport =
        transport_enet_create(&(struct transport_enet_options){.link_count = max_clients});
    if (!transport)
        return NEST_ERROR_SOCKET;
    *socket = nest_socket_adopt(transport);
    return *socket ? nest_socket_use_abi(*socket, 0) : NEST_ERROR_NO_MEMORY;
}

enum nest_error nest_socket_use_abi(struct nest_socket *socket, uint32_t version) {
    if (version > NEST_ABI_VERSION)
        return NEST_ERROR_OLD_LIBRARY;
    socket->abi_version = version;
    return NEST_OK;
}

void nest_socket_destroy(struct nest_socket *socket) {
    if (!socket)
        return;
    for (struct nest_client *client = socket->clients, *next; client; client = next) {
        next = client->next;
        nest_client_destroy(client);
    }
    socket->transport->ops->destroy(socket->transport);
    free(socket->arena.memory);
    free(socket);
}

/* Every tick uses the parts that come before the connection, and the start of that. */
static size_t hot_parts_bytes(void) {
    return nc_reconnect_bytes + nc_controls_bytes + nc_view_bytes + nc_pursuers_bytes +
           nc_bodies_bytes + nc_room_bytes + nc_leaderboard_bytes + nc_bases_bytes;
}

static struct nest_client *allocate_client(void) {
    enum { PADDING_BYTES = 11 * alignof(max_align_t) };
    size_t size = sizeof(struct nest_client) + hot_parts_bytes() + nc_connection_bytes +
                  nc_inventory_bytes + nc_party_bytes + PADDING_BYTES;
    struct nest_client *client = calloc(1, size);
    if (!client)
        return NULL;
    struct arena arena = {.memory = (uint8_t *)client, .size = size, .used = sizeof *client};
    client->reconnect = arena_take(&arena, nc_reconnect_bytes);
    client->controls = arena_take(&arena, nc_controls_bytes);
    client->view = arena_take(&arena, nc_view_bytes);
    client->pursuers = arena_take(&arena, nc_pursuers_bytes);
    client->bodies = arena_take(&arena, nc_bodies_bytes);
    client->room = arena_take(&arena, nc_room_bytes);
    client->leaderboard = arena_take(&arena, nc_leaderboard_bytes);
    client->bases = arena_take(&arena, nc_bases_bytes);
    client->connection = arena_take(&arena, nc_connection_bytes);
    client->inventory = arena_take(&arena, nc_inventory_bytes);
    client->party = arena_take(&arena, nc_party_bytes);
    return client;
}

enum nest_error nest_client_connect(struct nest_socket *socket, const struct nest_options *options,
                                    uint64_t now_ms, struct nest_client **client) {
    *client = NULL;
    struct nest_client *fresh = allocate_client();
    if (!fresh)
        return NEST_ERROR_NO_MEMORY;
    fresh->socket = socket;
    struct nest_options all = {0};
    memcpy(&all, options, abis[socket->abi_version].options_bytes);
    enum nest_error error = nc_connection_init(fresh, &all);
    if (!error &&
        (socket->open_count == socket->transport->link_count || !nc_connection_open(fresh, now_ms)))
        error = NEST_ERROR_SOCKET_FULL;
    if (error) {
        nc_connection_wipe(fresh);
        free(fresh);
        return error;
    }
    nc_reconnect_start(fresh, now_ms);

    fresh->next = socket->clients;
    fresh->back = &socket->clients;
    if (fresh->next)
        fresh->next->back = &fresh->next;
    socket->open_count++;
    *client = socket->clients = fresh;
    return NEST_OK;
}

void nest_client_destroy(struct nest_client *client) {
    if (!client)
        return;
    nc_reconnect_free(client);
    *client->back = client->next;
    if (client->next)
        client->next->back = client->back;

    nc_event_queue_free(&client->events);
    nc_view_clear(client);
    nc_bodies_free(client);
    nc_bases_clear(client);
    nc_room_free(client);
    nc_inventory_free(client);
    nc_leaderboard_free(client);
    free(client->mods);
    nc_connection_wipe(client);
    free(client);
}

/* ---- Reading the server's messages, each only at the time for it */

static const void *unpack(struct nest_client *client, const ProtobufCMessageDescriptor *type,
                          const struct transport_event *packet) {
    struct arena *arena = &client->socket->arena;
    arena->used = 0;
    return packet->size <= SERVER_MESSAGE_MAX_BYTES
               ? wire_unpack(type, arena, packet->bytes, packet->size)
               : NULL;
}

static enum nest_error read_welcome(struct nest_client *client, const Nest__Welcome *welcome) {
    if (!nc_connection_has_credentials(client, welcome))
        return NEST_ERROR_BAD_MESSAGE;
    struct nc_mods *mods;
    enum nest_error error = nc_mods_create(welcome->mods, client->socket->now_ms, &mods);
    if (!error)
        error = nc_room_read_welcome(client, welcome);
    free(error ? mods : client->mods);
    if (error)
        return error;
    client->mods = mods;
    client->rest_ticks = MIN(welcome->rest_ticks, SNAPSHOT_HISTORY_TICKS / 2);
    client->still_ticks = 0;
    nc_view_clear(client);
    nc_bases_clear(client);
    nc_party_on_welcome(client);
    error = nc_connection_on_welcome(client, welcome);
    nc_leaderboard_on_welcome(client);
    bool has_bodies = nc_bodies_start(client, welcome->slot_count);
    nc_reconnect_on_welcome(client, welcome->countdown_ms);
    if (error)
        return error;
    return has_bodies ? nc_inventory_repeat_orders(client) : NEST_ERROR_NO_MEMORY;
}

/* Chat and tools may name a player who leaves in the events, and a base may be of one who joins in
 * them. */
static enum nest_error read_update(struct nest_client *client, const Nest__Update *update) {
    enum nest_error error = NEST_OK;
    for (size_t i = 0; i < update->n_chat && !error; i++)
        error = nc_chat_read(client, update->chat[i], update->tick);
    nc_inventory_on_update(client, update);
    if (!error)
        error = nc_mods_read_uses(client, update);
    if (!error)
        error = nc_room_read_update(client, update);
    return error ? error : nc_bases_read_update(client, update);
}

static enum nest_error read_in_play(struct nest_client *client,
                                    const Nest__ServerMessage *message) {
    switch (message->body_case) {
    case BODY(UPDATE):
        return read_update(client, message->update);
    case BODY(WHOLE_BASE):
        return nc_bases_read(client, message->whole_base, client->prediction.server_tick);
    case BODY(CHAT):
        return nc_chat_read(client, message->chat, client->prediction.server_tick);
    case BODY(PARTY):
        return nc_party_read(client, message->party);
    case BODY(MODS):
        return nc_mods_read(client, message->mods);
    case BODY(MOD_MESSAGE):
        return nc_mods_read_message(client, message->mod_message);
    case BODY(RULES):
        return nc_room_read_rules(client, message->rules);
    case BODY(RESULT):
        return nc_controls_read_result(client, message->result);
    case BODY(CONFIRMED):
        return nc_inventory_read_item(client, message->confirmed->item,
                                      message->confirmed->progress);
    case BODY(GIFT):
        return nc_inventory_read_gift(client, message->gift);
    case BODY(GRANT):
        return nc_inventory_read_grant(client, message->grant);
    case BODY(RENAMED):
        return nc_room_read_renamed(client, message->renamed);
    case BODY(PROGRESS):
        return nc_inventory_read_progress(client, message->progress);
    case BODY(ORDER_RESULT):
        return nc_inventory_read_order_result(client, message->order_result);
    case BODY(LEADERBOARD):
        return nc_leaderboard_read(client, message->leaderboard);
    case BODY(NOTICE):
        if (!is_text(message->notice->text, SENTENCE_SIZE))
            return NEST_ERROR_BAD_MESSAGE;
        return nc_emit(client, EVENT(NOTICE, .text = message->notice->text));
    case BODY(NEIGHBOURS):
        nc_failover_read_neighbours(&client->failover, message->neighbours, client->profile.id);
        return NEST_OK;
    default:
        return NEST_ERROR_BAD_MESSAGE;
    }
}

static enum nest_error read_reliable(struct nest_client *client, struct transport_event packet) {
    if (!nc_connection_unseal(client, &packet))
        return NEST_ERROR_BAD_SEAL;
    const Nest__ServerMessage *message = unpack(client, &nest__server_message__descriptor, &packet);
    if (message && message->body_case == BODY(GOODBYE))
        return nc_reconnect_read_goodbye(client, message->goodbye);
    if (client->phase == PHASE_HANDSHAKE)
        return message && message->body_case == BODY(HANDSHAKE)
                   ? nc_connection_read_handshake(client, message->handshake)
                   : NEST_ERROR_BAD_SEAL;

    if (!message)
        return NEST_ERROR_BAD_MESSAGE;
    if (message->body_case == NEST__SERVER_MESSAGE__BODY__NOT_SET)
        return NEST_OK; /* from a newer server */
    if (client->phase == PHASE_WELCOMED)
        return read_in_play(client, message);
    if (client->state == NEST_LEAVING)
        return NEST_OK; /* our Leave crossed its Welcome */
    if (message->body_case == BODY(WAITING)) {
        nc_reconnect_on_waiting(client);
        return NEST_OK;
    }
    return message->body_case == BODY(WELCOME) ? read_welcome(client, message->welcome)
                                               : NEST_ERROR_BAD_MESSAGE;
}

static enum nest_error read_unreliable(struct nest_client *client, struct transport_event packet) {
    /* A snapshot may overtake the reliable channel. The server builds only on those that we
     * acknowledge. */
    if (client->phase != PHASE_WELCOMED)
        return NEST_OK;
    if (!nc_connection_unseal(client, &packet)) {
        client->snapshots_refused++;
        return NEST_OK;
    }
    const Nest__Snapshot *snapshot = packet.channel == CHANNEL_SNAPSHOTS
                                         ? unpack(client, &nest__snapshot__descriptor, &packet)
                                         : NULL;
    if (!snapshot || snapshot->tick == 0)
        return NEST_ERROR_BAD_MESSAGE;
    if (snapshot->tick <= client->prediction.server_tick)
        return NEST_OK;
    struct forecast before;
    nc_view_forecast(client, &before);
    if (!nc_bodies_read_snapshot(client, snapshot))
        return NEST_ERROR_BAD_MESSAGE;
    nc_pursuers_read_snapshot(client, snapshot);
    client->snapshots++;
    client->skipped_ticks += snapshot->skipped_ticks;
    client->was_tick_skipped = snapshot->skipped_ticks > 0;
    nc_view_on_snapshot(client, &before);
    nc_reconnect_on_snapshot(client);
    return NEST_OK;
}

/* ---- Each tick */

static void dispatch(struct nest_client *client, const struct transport_event *event) {
    if (event->kind == LINK_OPENED) {
        nc_connection_greet(client);
        nc_reconnect_on_opened(client);
    } else if (event->kind == LINK_CLOSED) {
        nc_connection_forget(client);
        nc_reconnect_on_closed(client, event->reason);
    } else if (client->phase != PHASE_OPENING && event->channel < CHANNEL_COUNT) {
        enum nest_error error = event->channel == CHANNEL_RELIABLE
                                    ? read_reliable(client, *event)
                                    : read_unreliable(client, *event);
        if (error)
            nc_reconnect_on_error(client, error);
    }
}

void nest_socket_receive(struct nest_socket *socket, uint64_t now_ms) {
    struct transport *transport = socket->transport;
    socket->now_ms = now_ms;
    for (uint32_t link = 0; link < transport->link_count; link++) {
        if (!socket->by_link[link])
            continue;
        prefetch(socket->by_link[link], offsetof(struct nest_client, prediction.inputs));
        prefetch(socket->by_link[link] + 1, hot_parts_bytes() + 2 * sizeof(struct seal));
    }
    for (struct nest_client *client = socket->clients; client; client = client->next) {
        nc_event_queue_tidy(&client->events);
        nc_reconnect_skip_stall(client);
    }

    transport->ops->receive(transport, now_ms);
    for (struct transport_event event; transport->ops->next_event(transport, &event);) {
        struct nest_client *client = socket->by_link[event.link];
        if (client)
            dispatch(client, &event);
        else if (event.kind == LINK_OPENED) /* somebody connected to us, but we are no server */
            transport->ops->drop(transport, event.link, 0);
    }

    for (struct nest_client *client = socket->clients; client; client = client->next) {
        nc_reconnect_check_deadline(client);
        nc_leaderboard_ask_if_due(client);
    }
}

uint64_t nc_client_skipped_ticks(const struct nest_client *client) {
    return client->skipped_ticks;
}

void nest_socket_flush(struct nest_socket *socket, uint64_t now_ms) {
    socket->now_ms = now_ms;
    socket->transport->ops->flush(socket->transport, now_ms);
}

/* A program that has asked for no ABI may have a table by kind, or take any fourth attribute for
 * the third. */
static bool needs_abi(const struct nest_event *event) {
    return event->kind > NEST_EVENT_GIFT ||
           (event->kind == NEST_EVENT_ATTRIBUTE && event->change == NEST_SAE_OTHER);
}

static bool take_event(struct nest_client *client, struct nest_event *event) {
    while (nc_event_queue_take(&client->events, event))
        if (client->socket->abi_version > 0 || !needs_abi(event))
            return true;
    return false;
}

/* The last event is made here rather than queued, as a full queue can be the very cause. */
bool nest_client_next_event(struct nest_client *client, struct nest_event *event) {
    struct nest_event whole;
    if (!take_event(client, &whole)) {
        if (client->state != NEST_CLOSED || client->close_was_reported)
            return false;
        client->close_was_reported = true;
        struct nest_status status;
        nest_client_status(client, &status);
        whole = EVENT(CLOSED, .tick = client->prediction.server_tick, .change = status.error,
                      .number = status.goodbye, .text = status.text);
    }
    if (whole.kind != NEST_EVENT_CHAT)
        whole.chat = (struct nest_chat){.name = "", .id = "", .words = ""};
    if (whole.kind != NEST_EVENT_MOD_MESSAGE)
        whole.mod_message = (struct nest_mod_message){.json = "", .refusal = ""};
    memcpy(event, &whole, abis[client->socket->abi_version].event_bytes);
    return true;
}
