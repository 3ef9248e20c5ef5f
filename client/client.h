/* What a socket and a client are made of, and the calls between the library's own files. */
#ifndef CLIENT_CLIENT_H
#define CLIENT_CLIENT_H

#include "client/map.h"
#include "client/prediction.h"
#include "client/room_view.h"
#include "proto/snapshot.h"
#include "proto/terms.h"
#include "proto/transport.h"
#include "proto/wire.h"

struct nest_socket {
    struct transport *transport;
    uint64_t now_ms;
    struct arena arena; /* the message being read */
    struct shared_map *maps;
    struct nest_client *clients; /* closed ones too */
    struct nest_client *by_link[];
};

struct pending_action {
    uint32_t id, sequence, egg;
    enum nest_action kind;
    uint64_t sent_ms;
};

struct nest_client {
    struct nest_socket *socket;
    struct nest_client *next, **back;
    enum nest_state state;
    uint32_t link;        /* ours until the state is NEST_CLOSED */
    uint64_t deadline_ms; /* by when the server must next be heard from */
    struct event_queue events;

    uint32_t entity;
    struct shared_map *map; /* NULL until welcomed */
    uint32_t slot_count;
    struct slot_history *slots;
    uint64_t snapshots;
    struct room_view view;
    struct nest_rules rules;

    uint32_t last_action_id, action_count;
    struct pending_action actions[ACTIONS_PER_PACKET_MAX];
    struct prediction prediction;

    char name[PLAYER_NAME_SIZE], room[ROOM_NAME_SIZE];

    enum nest_error error;
    uint32_t goodbye;
    char *goodbye_text;
    bool close_was_reported;
};

/* connection.c */
void client_handle(struct nest_client *client, const struct transport_event *event);
void client_check_deadline(struct nest_client *client);
bool client_send(struct nest_client *client, enum channel channel, const ProtobufCMessage *message);

/* welcome.c */
enum nest_error client_read_welcome(struct nest_client *client, const Nest__Welcome *welcome);

/* bodies.c */
enum nest_error client_read_snapshot(struct nest_client *client, const Nest__Snapshot *snapshot);

/* controls.c */
enum nest_error client_read_result(struct nest_client *client, const Nest__ActionResult *result);

#endif
