/* A test's client: raw protobuf on one link, keeping all that it is told. Once welcomed it makes an
 * input every tick and repeats inputs and actions as nest.proto asks. */
#ifndef TESTS_SUPPORT_TEST_CLIENT_H
#define TESTS_SUPPORT_TEST_CLIENT_H

#include "proto/noise.h"
#include "proto/snapshot.h"
#include "proto/wire.h"
#include "tests/support/test_inventory.h"
#include "tests/support/test_social.h"
#include "tests/support/test_view.h"
#include "transport/transport.h"

enum { CLIENT_ACTIONS_MAX = 256, CLIENT_ORDERS_MAX = 512, CLIENT_TEXT_SIZE = 128 };

struct client_action {
    Nest__Action sent;
    uint32_t result_count, first_tick, last_tick; /* of its results */
    enum outcome outcome;                         /* the latest */
};

struct client_order {
    bool is_answered;
    enum outcome outcome;
};

struct client {
    struct transport *transport;
    uint32_t link;
    struct udp_proxy *proxy; /* on loopback */

    /* For the test to set. */
    struct input intent;
    bool is_paused;          /* makes no inputs and sends nothing */
    bool is_muted;           /* makes inputs, but every packet is lost */
    bool never_acknowledges; /* leaves Inputs.snapshot_tick at 0 */
    bool repeats_few;        /* repeats no more inputs than a server of 0.1.0 takes */
    bool claims_rest;        /* sets Inputs.resting, whatever it is doing */
    int64_t price;           /* goes in its orders */

    /* What it has sent. */
    uint32_t sequence, action_count;
    Nest__Input inputs[INPUTS_PER_PACKET_MAX];        /* by sequence */
    struct client_action actions[CLIENT_ACTIONS_MAX]; /* by id, less one */
    uint32_t order_count;
    struct client_order orders[CLIENT_ORDERS_MAX]; /* by id; 0 is for an earlier connection's */
    uint8_t secret[SECRET_BYTES];                  /* presented, or given in the Welcome */

    bool is_social, is_sealed;
    struct noise_key_pair ephemeral;
    uint8_t server_key[NOISE_KEY_BYTES];
    struct seal seal;

    /* What it has been told. */
    bool is_open, is_closed;
    uint32_t close_reason, goodbye_reason;
    int64_t ban_seconds;
    char goodbye_text[CLIENT_TEXT_SIZE];
    Nest__ServerMessage *goodbye_message;
    struct {
        struct address to; /* all zeros if there was none */
        uint8_t key[NOISE_KEY_BYTES], pass[REDIRECT_TOKEN_BYTES];
        bool resume, has_pass;
    } redirect;
    size_t neighbour_count;
    Nest__ServerMessage *welcome_message;
    const Nest__Welcome *welcome;
    struct view view;
    uint32_t update_tick;
    struct test_inventory inventory;
    uint32_t grant_count;
    Nest__ServerMessage *grant_message; /* the latest */
    uint32_t notice_count, rules_count;
    Nest__Rules rules; /* the latest since the Welcome */
    uint32_t leaderboard_count;
    Nest__ServerMessage *leaderboard_message; /* the latest */
    struct test_social social;
    char heard[1024]; /* of mods, a line for each thing, until it is full */

    uint32_t snapshot_count, snapshot_tick, input_sequence;
    struct body body;
    struct slot_history *slots;
    size_t largest_snapshot_bytes;
    uint32_t record_count, delta_record_count;
};

/* The harness calls these. */
void client_send_tick(struct client *client);
void client_receive(struct client *client, uint64_t now_ms);
void client_destroy(struct client *client);

/* The first sends a packet as it is. The rest seal theirs, once a handshake has been answered. */
void client_send_bytes(struct client *client, enum channel channel, const void *bytes, size_t size);
void client_send(struct client *client, enum channel channel, const ProtobufCMessage *message);
void client_send_leave(struct client *client);
void client_send_handshake(struct client *client);
void client_send_replacement(struct client *client, const uint8_t *secret, const uint8_t *next);
void client_ask_for_leaderboard(struct client *client);

/* `number` is the slot or the level. The answer comes to what is returned. */
const struct client_order *client_order(struct client *client, enum order_kind kind,
                                        const char *item, uint32_t number);

/* Walks that way at full throttle from the next input on; (0, 0) stands. */
void client_steer(struct client *client, int x, int z);

/* Queues an action for the next input. Its results gather in what is returned. */
const struct client_action *client_act(struct client *client, enum action_kind kind, uint32_t egg);

/* The newest record of a slot; all zeros if there has been none. */
struct pose client_pose(const struct client *client, uint32_t slot);

/* A player's seat is also their snapshot slot. */
uint32_t client_seat(const struct client *client);

/* The client's own entry in its view. */
const struct view_player *client_self(const struct client *client);

#endif
