/* What the parts of the server share. Nothing outside server/net/ includes this.
 *
 * A connection is a link to a client. A member is a player's place in a match. A match is a room
 * together with its members and what they have been shown of it. */
#ifndef SERVER_NET_STATE_H
#define SERVER_NET_STATE_H

#include "proto/wire.h"
#include "server/game/base.h"
#include "server/net/input_queue.h"
#include "server/net/rate.h"
#include "server/net/scene.h"
#include "server/net/server.h"

struct connection {
    bool is_open;
    uint32_t link;
    struct address address;
    uint64_t opened_ms, heard_ms;
    struct bucket messages, bad_messages;
    size_t snapshot_budget_bytes;

    /* From the join on. */
    struct member *member;
    struct viewer *viewer;
    bool is_welcomed;
    struct input_queue inputs;
};

enum member_phase {
    MEMBER_JOINING, /* the room hears of it on its next step */
    MEMBER_PLAYING,
    MEMBER_LEAVING, /* likewise */
};

struct member {
    enum member_phase phase;
    struct match *match;
    uint32_t seat;
    struct connection *connection; /* NULL once leaving */
    bool standing_changed;
    char name[PLAYER_NAME_SIZE];
    struct base base;
};

struct match {
    struct match *next;
    char name[ROOM_NAME_SIZE];
    bool is_public; /* strangers are placed here */
    uint32_t member_count;
    struct member *members[ROOM_SIZE_MAX]; /* by seat */
    struct scene *scene;
    struct room room;
};

struct server {
    const struct settings *settings;
    const struct world *world;
    struct transport *transport;
    struct rng seeds;
    uint64_t now_ms, swept_ms;
    bool is_stopping;
    struct server_stats stats;

    struct connection *connections; /* by link */
    uint32_t *hosts;                /* by link, 0 if closed; kept apart to be quick to count */
    struct match *matches;
    uint32_t public_rooms_opened;
    struct address_buckets named_rooms;

    /* Scratch space, which holds nothing from one call to the next. */
    struct arena incoming, outgoing;
    struct command commands[COMMANDS_MAX];
    struct events events;
    struct snapshot_writer snapshot;
    uint8_t packet[SERVER_MESSAGE_MAX_BYTES];
};

#endif
