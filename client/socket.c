/* Hands each of a transport's events to the client on that link. */
#include <sodium.h>
#include <stdlib.h>

#include "client/client.h"
#include "client/socket_transport.h"
#include "proto/prefetch.h"

/* Room to unpack the longest honest message. Pages that are never used cost nothing. */
enum { ARENA_BYTES = 8 * SERVER_MESSAGE_MAX_BYTES };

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
    socket->arena = (struct arena){.memory = memory, .size = ARENA_BYTES};
    socket->unsealed = memory + ARENA_BYTES;
    return socket;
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

void nest_socket_receive(struct nest_socket *socket, uint64_t now_ms) {
    struct transport *transport = socket->transport;
    socket->now_ms = now_ms;
    for (uint32_t link = 0; link < transport->link_count; link++)
        if (socket->by_link[link])
            prefetch(socket->by_link[link], offsetof(struct nest_client, prediction.inputs));
    for (struct nest_client *client = socket->clients; client; client = client->next)
        event_queue_tidy(&client->events);

    transport->ops->receive(transport, now_ms);
    for (struct transport_event event; transport->ops->next_event(transport, &event);) {
        struct nest_client *client = socket->by_link[event.link];
        if (client)
            client_handle(client, &event);
        else if (event.kind == LINK_OPENED) /* somebody called us, but we are no server */
            transport->ops->drop(transport, event.link, 0);
    }

    for (struct nest_client *client = socket->clients; client; client = client->next) {
        client_check_deadline(client);
        client_ask_for_leaderboard(client);
    }
}

void nest_socket_flush(struct nest_socket *socket, uint64_t now_ms) {
    socket->now_ms = now_ms;
    socket->transport->ops->flush(socket->transport, now_ms);
}
