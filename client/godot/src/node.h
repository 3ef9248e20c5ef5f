/* The NestClient node. node.c runs its connection, and members.c is what scripts see of it. */
#ifndef CLIENT_GODOT_SRC_NODE_H
#define CLIENT_GODOT_SRC_NODE_H

#include "client/godot/src/classes.h"
#include "client/godot/src/guest.h"

/* The method that SceneTree.process_frame calls. */
#define FRAME_METHOD "_on_process_frame"

/* The properties that scripts set. */
enum setting {
    ADDRESS,
    PLAYER_NAME,
    ROOM,
    PARTY_CODE,
    PARTY_SIZE,
    PRIVATE_ROOM,
    UNSOCIAL,
    REMEMBER_GUEST,
    COUNTDOWN,
    SERVER_KEY,
    TOKEN,
    SECRET,
    LINK,
    KEEP,
    MAYBE_LINKED,
    MOVE,
    LOOK,
    SETTING_COUNT,
};

/* Copies of the library's state. The view's is replaced on every frame. The rest are made when
 * first read, and last for a frame, or the map's until the next NEST_EVENT_JOINED. */
enum copy {
    MAP,
    VIEW,
    RULES,
    PROFILE,
    PARTY,
    MODS,
    PLAYERS,
    EGGS,
    TRAPS,
    CHASSIS,
    LEADERBOARD,
    COPY_COUNT
};

struct node {
    struct variant settings[SETTING_COUNT]; /* first, as type.fields requires */
    struct variant copies[COPY_COUNT];
    void *object;
    bool is_in_tree;

    /* These outlast `is_open`, until the next join, so that the last state can be read. */
    struct nest_socket *socket;
    struct nest_client *client;
    bool is_open;  /* from a join until its `closed` signal */
    bool is_guest; /* that join had no token */

    uint64_t now_ms;
    uint32_t entity;
    bool is_input_due; /* this frame has yet to send its input and make its view */
    uint32_t event_tick;
    bool is_event_initial;

    /* A join that failed at once, for the next frame's `closed` signal. */
    enum nest_error failure;
    struct text failure_text;

    struct guest guest;
    struct node *next; /* of those that have a socket */
};

extern const struct type type_node;

/* Returns one of Godot's errors. */
int node_join(struct node *node);

void node_leave(struct node *node);

void node_run_frame(struct node *node);

/* Sends the frame's input and makes its view, unless that is done. */
void node_finish_frame(struct node *node);

void node_notify(void *instance, int32_t what, bool is_reversed);
void node_destroy(void *type, void *instance);

#endif
