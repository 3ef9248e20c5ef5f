/* What a socket and a client are made of, and the calls between the library's own files. */
#ifndef CLIENT_CLIENT_H
#define CLIENT_CLIENT_H

#include "client/course.h"
#include "client/display.h"
#include "client/holdings.h"
#include "client/map.h"
#include "client/prediction.h"
#include "client/room_view.h"
#include "proto/noise.h"
#include "proto/snapshot.h"
#include "proto/terms.h"
#include "proto/wire.h"
#include "transport/transport.h"

enum { TOKEN_SIZE = 901, ROOM_INSTANCE_SIZE = 33, ORDERS_MAX = 16, DELIVERIES_KEPT = 32 };

struct nest_socket {
    struct transport *transport;
    uint64_t now_ms;
    struct arena arena; /* the message being read */
    uint8_t *unsealed;  /* SERVER_MESSAGE_MAX_BYTES + SEAL_OVERHEAD_BYTES */
    struct shared_map *maps;
    struct nest_client *clients; /* closed ones too */
    uint32_t open_count;         /* each has a link, or will need one to reconnect */
    struct nest_client *by_link[];
};

/* What it takes to log in, and to log in again. */
struct identity {
    char name[PLAYER_NAME_SIZE], room[ROOM_NAME_SIZE], token[TOKEN_SIZE];
    bool is_plain, has_secret, has_next_secret, has_ticket, has_pass;
    uint8_t secret[SECRET_BYTES], next_secret[SECRET_BYTES];
    uint8_t ticket[TICKET_BYTES], pass[PASS_BYTES];
};

enum phase { PHASE_DOWN, PHASE_OPENING, PHASE_SHAKING_HANDS, PHASE_JOINING, PHASE_WELCOMED };

/* One try at the server. All zeros between tries. */
struct attempt {
    enum phase phase;
    uint32_t link;
    bool is_sealed, has_asked_for_leaderboard;
    bool is_on_trial; /* the server that opened the link may have been the one that is going */
    bool was_trial_extended;
    bool was_redirected; /* so the course has its next target already */
    struct noise_key_pair ephemeral;
    struct seal seal;
};

struct pending_action {
    uint32_t id, sequence, egg;
    enum nest_action kind;
    uint64_t sent_ms;
};

struct pending_order {
    uint32_t id, number;
    enum nest_order kind;
    bool is_repeated;
    bool is_real_sale;     /* we held the item, and no earlier order was selling it */
    struct nest_item item; /* all of it for a real sale; otherwise its id */
    uint64_t sent_ms;
};

struct delivery {
    char item[sizeof((struct nest_item){0}.id)];
    uint64_t at_ms;
};

/* A slot's newest record. Its history has it too, but a search of those misses the cache at each.
 */
struct newest_record {
    uint32_t tick; /* 0: none yet */
    struct pose pose;
};

struct nest_client {
    struct nest_socket *socket;
    struct nest_client *next, **back;
    enum nest_state state;
    struct attempt attempt;
    struct event_queue events;

    uint64_t deadline_ms; /* by when the server must next be heard from, or be tried again */
    uint64_t lost_ms;     /* when the last link was given up, or the first was begun */
    uint64_t welcomed_ms, give_up_ms;
    uint32_t hold_seconds; /* as the server asked when it stopped; 0 again once it is back */
    bool is_holding_on;
    bool was_token_refused;  /* as expired, since the last Welcome */
    bool has_server_stopped; /* it said so, and is no longer waited for */
    uint32_t round_trip_ms;  /* at its worst, when last playing */
    uint32_t failures;       /* of links and tries, since a link last stayed up */
    uint32_t reconnects, confirmations_repeated;

    uint32_t entity;
    struct shared_map *map; /* NULL until welcomed */
    uint32_t slot_count;
    struct slot_history *slots;
    struct newest_record *newest; /* by slot */
    uint64_t snapshots, snapshots_refused;
    struct room_view view;
    struct nest_rules rules;
    int64_t welcomed_unix_ms;

    /* The caller's ids go on counting, but each link's start from 1. */
    uint32_t last_action_id, earlier_action_ids;
    uint32_t action_count, hold_id;
    struct display display;

    struct holdings holdings;
    uint32_t delivery_count, last_order_id, order_count;

    bool wants_leaderboard;
    uint64_t next_leaderboard_ms;
    uint32_t leader_count;
    struct nest_leader *leaders;

    enum nest_error error;
    uint32_t goodbye;
    char *goodbye_text;
    bool close_was_reported;

    /* Every tick goes through all that is above, and the start of this, so that is prefetched. */
    struct prediction prediction;

    struct identity identity;
    struct course course;
    char room[ROOM_NAME_SIZE], room_instance[ROOM_INSTANCE_SIZE];
    struct pending_action actions[ACTIONS_PER_PACKET_MAX];
    struct delivery deliveries[DELIVERIES_KEPT];
    struct pending_order orders[ORDERS_MAX];
};

/* connection.c */
void client_handle(struct nest_client *client, const struct transport_event *event);
void client_check_deadline(struct nest_client *client);
void client_wait_longer(struct nest_client *client); /* for the answer to its Join */

/* attempt.c */
enum nest_error identity_from_options(struct identity *identity,
                                      const struct nest_options *options);
bool attempt_begin(struct nest_client *client, uint64_t now_ms);
void attempt_greet(struct nest_client *client);
enum nest_error attempt_read_handshake(struct nest_client *client, const Nest__Handshake *answer);
bool attempt_unseal(struct nest_client *client, struct transport_event *packet);
void attempt_forget(struct nest_client *client); /* once the transport has let go of the link */

/* False on a link that is closing; how it closed is the better news, and is on its way. */
bool client_send(struct nest_client *client, enum channel channel, const ProtobufCMessage *message);
bool client_tell(struct nest_client *client, Nest__ClientMessage message);
#define CLIENT_TELL(client, which, field, body)                                                    \
    client_tell(client, (Nest__ClientMessage){                                                     \
                            .base = PROTOBUF_C_MESSAGE_INIT(&nest__client_message__descriptor),    \
                            .body_case = NEST__CLIENT_MESSAGE__BODY_##which,                       \
                            .field = (body),                                                       \
                        })

/* messages.c. NEST_ERROR_GOODBYE leaves the reason in client->goodbye. */
enum nest_error client_read(struct nest_client *client, struct transport_event packet);

/* welcome.c */
enum nest_error client_read_welcome(struct nest_client *client, const Nest__Welcome *welcome);
enum nest_error client_read_rules(struct nest_client *client, const Nest__Rules *rules);

/* bodies.c */
enum nest_error client_read_snapshot(struct nest_client *client, const Nest__Snapshot *snapshot);

/* controls.c */
enum nest_error client_read_result(struct nest_client *client, const Nest__ActionResult *result);
enum nest_error client_abandon_actions(struct nest_client *client);

/* view.c */
struct forecast display_forecast(const struct nest_client *client);
void display_note_correction(struct nest_client *client, struct forecast before);
void display_note_input(struct nest_client *client, struct forecast before);
void display_note_action(struct nest_client *client, const struct pending_action *action);
void display_note_result(struct nest_client *client, const struct nest_result *result);

/* earnings.c */
void client_note_deliveries(struct nest_client *client, const Nest__Update *update);
enum nest_error client_read_confirmed(struct nest_client *client, const Nest__Confirmed *confirmed);
enum nest_error client_read_gift(struct nest_client *client, const Nest__Gift *gift);
enum nest_error client_read_progress(struct nest_client *client, const Nest__Progress *progress);
enum nest_error client_confirm_missed(struct nest_client *client, const struct holdings *fresh);

/* orders.c */
enum nest_error client_read_order_result(struct nest_client *client,
                                         const Nest__OrderResult *result);
enum nest_error client_repeat_orders(struct nest_client *client);

/* leaderboard.c */
enum nest_error client_read_leaderboard(struct nest_client *client, const Nest__Leaderboard *board);
void client_ask_for_leaderboard(struct nest_client *client); /* if a request is due */

/* vocabulary.c: for an ending that came with no words that can be trusted. */
const char *ending_text(enum nest_error error, uint32_t goodbye);

#endif
