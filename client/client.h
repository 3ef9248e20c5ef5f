/* Inside libnestclient, whose own functions start with nc_. A file calls only those below it:
 *
 *     client.c       sockets and clients; passes each message from the server to its reader
 *     reconnect.c    deadlines, reconnecting, and every way of ending
 *     controls.c     inputs and actions
 *     view.c         what to draw on a frame, with interpolate.c
 *     pursuers.c     predicts whatever is after us
 *     bodies.c       snapshots and the bodies in them, with prediction.c for our own
 *     bases.c        the players' bases
 *     chat.c         saying and hearing
 *     party.c        our party
 *     mods.c         what the server's mods define, and their messages
 *     room.c         the Welcome, the rules, players and eggs, with map.c
 *     inventory.c    the profile, grants and orders
 *     leaderboard.c  the leaderboard
 *     connection.c   connecting: one link, its handshake and the Join, with failover.c
 *     errors.c       errors in words
 *
 * A reader of a message returns an error, and client.c passes that on to reconnect.c. */
#ifndef CLIENT_CLIENT_H
#define CLIENT_CLIENT_H

#include "client/event_queue.h"
#include "client/failover.h"
#include "client/prediction.h"
#include "proto/snapshot.h"
#include "proto/terms.h"
#include "proto/wire.h"

enum { ROOM_INSTANCE_SIZE = 33 };

struct nest_socket {
    struct transport *transport;
    uint64_t now_ms;
    uint32_t abi_version;
    struct arena arena; /* the message being read */
    uint8_t *unsealed;  /* SERVER_MESSAGE_MAX_BYTES + SEAL_OVERHEAD_BYTES */
    struct nc_map *maps;
    struct nest_client *clients; /* closed ones too */
    uint32_t open_count;         /* each has a link, or will need one to reconnect */
    struct nest_client *by_link[];
};

enum phase { PHASE_DOWN, PHASE_OPENING, PHASE_HANDSHAKE, PHASE_JOINING, PHASE_WELCOMED };

struct nest_client {
    struct nest_socket *socket;
    struct nest_client *next, **back;
    struct event_queue events;
    bool close_was_reported;

    /* Each is private to the file of its name, and starts as all zeros. */
    struct nc_reconnect *reconnect;
    struct nc_controls *controls;
    struct nc_view *view;
    struct nc_pursuers *pursuers;
    struct nc_bodies *bodies;
    struct nc_room *room;
    struct nc_leaderboard *leaderboard;
    struct nc_bases *bases;
    struct nc_connection *connection;
    struct nc_inventory *inventory;
    struct nc_party *party;
    struct nc_mods *mods; /* allocated apart, and NULL if the server has none */

    /* What several files need to know. */
    enum nest_state state;
    enum phase phase; /* of the link */
    uint64_t lost_ms; /* when the last link was given up, or the first was begun */
    uint64_t countdown_until_ms;
    uint32_t entity;
    const struct nest_map *map; /* NULL until welcomed */
    struct nest_rules rules;
    struct nest_profile profile;
    uint32_t drawn_tick;         /* 0 until a view is asked for */
    uint32_t earlier_action_ids; /* the caller's ids go on counting; each link's start from 1 */
    uint32_t confirmations_repeated;
    uint32_t rest_ticks;  /* between snapshots while we rest; 0 unless they are sparse */
    uint32_t still_ticks; /* for which our inputs have been those of a rest */
    bool was_tick_skipped, wants_countdown;
    uint64_t snapshots, snapshots_refused, skipped_ticks;
    struct prediction prediction; /* prefetching stops part of the way through this */
    struct failover failover;
    char room_instance[ROOM_INSTANCE_SIZE];
};

/* The sizes of the private parts, which share the client's allocation. */
extern const size_t nc_reconnect_bytes, nc_controls_bytes, nc_view_bytes, nc_pursuers_bytes,
    nc_bodies_bytes, nc_room_bytes, nc_leaderboard_bytes, nc_bases_bytes, nc_connection_bytes,
    nc_inventory_bytes, nc_party_bytes;

/* Queues an event for the caller, at the newest snapshot's tick. */
static inline enum nest_error nc_emit(struct nest_client *client, struct nest_event event) {
    event.tick = client->prediction.server_tick;
    return nc_event_queue_add(&client->events, &event);
}

/* ---- reconnect.c */
void nc_reconnect_start(struct nest_client *client, uint64_t now_ms);
void nc_reconnect_free(struct nest_client *client);       /* leaves first, without waiting */
void nc_reconnect_skip_stall(struct nest_client *client); /* before anything is read */
void nc_reconnect_check_deadline(struct nest_client *client);
void nc_reconnect_on_opened(struct nest_client *client);
void nc_reconnect_on_closed(struct nest_client *client, uint32_t reason);
void nc_reconnect_on_waiting(struct nest_client *client);
void nc_reconnect_on_welcome(struct nest_client *client, uint32_t countdown_ms);
void nc_reconnect_on_snapshot(struct nest_client *client);
void nc_reconnect_on_error(struct nest_client *client, enum nest_error error);
enum nest_error nc_reconnect_read_goodbye(struct nest_client *client, const Nest__Goodbye *goodbye);

/* ---- controls.c. A rest begins once the server has had time to measure the link. */
enum { REST_AFTER_SECONDS = 3 };

static inline bool nc_has_been_still(const struct nest_client *client, uint32_t seconds) {
    return client->rest_ticks > 1 && client->still_ticks > seconds * client->rules.tick_rate;
}

enum nest_error nc_controls_read_result(struct nest_client *client,
                                        const Nest__ActionResult *result);
enum nest_error nc_controls_abandon_actions(struct nest_client *client);

/* ---- pursuers.c */
enum { FORECAST_MAX = 1 + PURSUERS_MAX };

struct pursuer { /* after our newest input, or as it catches us */
    uint32_t slot;
    struct nest_body body;
    bool has_caught_us;
    struct vec2 where_we_were;
};

void nc_pursuers_read_snapshot(struct nest_client *client, const Nest__Snapshot *snapshot);
uint32_t nc_pursuers_predict(const struct nest_client *client, struct pursuer out[FORECAST_MAX]);

/* ---- view.c. Take a forecast before the prediction changes, so that the change is eased in. */
struct forecast { /* of the bodies that are drawn in the present, after the newest input */
    struct vec2 own_position;
    bool is_dead, is_caught;
    uint32_t pursuer_count;
    struct pursuer pursuers[FORECAST_MAX];
};

uint32_t nc_view_inputs_due(struct nest_client *client, uint64_t now_ms);
bool nc_view_holds_next_input(const struct nest_client *client);
void nc_view_forecast(const struct nest_client *client, struct forecast *forecast);
void nc_view_on_snapshot(struct nest_client *client, const struct forecast *before);
void nc_view_on_input(struct nest_client *client, const struct forecast *before);
void nc_view_on_action(struct nest_client *client, uint32_t id, uint32_t action, uint32_t egg);
void nc_view_on_result(struct nest_client *client, const struct nest_result *result);
void nc_view_clear(struct nest_client *client);

/* ---- bodies.c */
uint32_t nc_bodies_find_slot(const struct nest_client *client, uint32_t entity); /* or the count */
bool nc_bodies_start(struct nest_client *client, uint32_t slot_count); /* false: out of memory */
void nc_bodies_free(struct nest_client *client);
bool nc_bodies_read_snapshot(struct nest_client *client, const Nest__Snapshot *snapshot);
const struct slot_history *nc_bodies_history(const struct nest_client *client, uint32_t slot);

/* ---- bases.c */
enum nest_error nc_bases_read(struct nest_client *client, const Nest__Base *message, uint32_t tick);
enum nest_error nc_bases_read_update(struct nest_client *client, const Nest__Update *update);
void nc_bases_clear(struct nest_client *client);

/* ---- chat.c */
enum nest_error nc_chat_read(struct nest_client *client, const Nest__Chat *message, uint32_t tick);

/* ---- party.c */
enum nest_error nc_party_read(struct nest_client *client, const Nest__Party *message);
void nc_party_on_welcome(struct nest_client *client);

/* ---- mods.c */
enum nest_error nc_mods_create(const Nest__Mods *message, uint64_t now_ms,
                               struct nc_mods **out); /* to free(); NULL for no message */
enum nest_error nc_mods_read(struct nest_client *client, const Nest__Mods *message);
enum nest_error nc_mods_read_uses(struct nest_client *client, const Nest__Update *update);
enum nest_error nc_mods_read_message(struct nest_client *client, const Nest__ModMessage *message);
uint32_t nc_mods_tool_number(const struct nest_client *client, const char *id); /* or 0 */
void nc_mods_begin_cooldown(struct nest_client *client, uint32_t number);

/* ---- room.c. A bad Welcome leaves the last room, and the profile, as they were. */
enum nest_error nc_room_read_welcome(struct nest_client *client, const Nest__Welcome *welcome);
enum nest_error nc_room_read_update(struct nest_client *client, const Nest__Update *update);
enum nest_error nc_room_read_rules(struct nest_client *client, const Nest__Rules *message);
enum nest_error nc_room_read_renamed(struct nest_client *client, const Nest__Renamed *renamed);
void nc_room_forget_attribute(struct nest_client *client, const char *name);
void nc_room_free(struct nest_client *client);

/* ---- map.c */
enum nest_error nc_map_acquire(struct nc_map **maps, const Nest__Map *message,
                               const struct nest_map **map);
const struct nest_map *nc_map_share(const struct nest_map *map);
void nc_map_release(struct nc_map **maps, const struct nest_map *map);
const struct terrain *nc_map_terrain(const struct nest_map *map);
const struct nav *nc_map_nav(const struct nest_map *map); /* a pursuer's */
const Nest__Map__Creature *nc_map_creature(const struct nest_map *map,
                                           const struct nest_creature *creature);

/* ---- inventory.c */
enum nest_error nc_inventory_read_welcome(struct nest_client *client, const Nest__Welcome *welcome);
enum nest_error nc_inventory_read_item(struct nest_client *client, const Nest__Item *message,
                                       const Nest__Progress *progress);
enum nest_error nc_inventory_read_gift(struct nest_client *client, const Nest__Gift *gift);
enum nest_error nc_inventory_read_grant(struct nest_client *client, const Nest__Grant *message);
enum nest_error nc_inventory_read_progress(struct nest_client *client,
                                           const Nest__Progress *progress);
enum nest_error nc_inventory_read_order_result(struct nest_client *client,
                                               const Nest__OrderResult *result);
uint32_t nc_inventory_buy(struct nest_client *client, const struct nest_shop_item *item);
enum nest_error nc_inventory_repeat_orders(struct nest_client *client);
void nc_inventory_on_update(struct nest_client *client, const Nest__Update *update);
void nc_inventory_free(struct nest_client *client);

/* ---- leaderboard.c */
enum nest_error nc_leaderboard_read(struct nest_client *client, const Nest__Leaderboard *board);
void nc_leaderboard_ask_if_due(struct nest_client *client);
void nc_leaderboard_on_welcome(struct nest_client *client);
void nc_leaderboard_free(struct nest_client *client);

/* ---- connection.c, in the order of a link's life */
enum nest_error nc_connection_init(struct nest_client *client, const struct nest_options *options);
bool nc_connection_open(struct nest_client *client, uint64_t now_ms);
void nc_connection_greet(struct nest_client *client);
enum nest_error nc_connection_read_handshake(struct nest_client *client,
                                             const Nest__Handshake *answer);
bool nc_connection_has_map(const struct nest_client *client, const Nest__Welcome *welcome);
bool nc_connection_has_credentials(const struct nest_client *client, const Nest__Welcome *welcome);
bool nc_connection_drop_linked_secret(struct nest_client *client); /* false if it must stay */
enum nest_error nc_connection_on_welcome(struct nest_client *client, const Nest__Welcome *welcome);
void nc_connection_keep_party(struct nest_client *client, const char *code);
bool nc_connection_unseal(struct nest_client *client, struct transport_event *packet);
struct link_info nc_connection_describe(const struct nest_client *client);
bool nc_connection_has_ticket(const struct nest_client *client);
enum nest_error nc_connection_follow(struct nest_client *client, const Nest__Redirect *redirect);
void nc_connection_close(struct nest_client *client); /* behind what is queued */
void nc_connection_drop(struct nest_client *client);
void nc_connection_forget(struct nest_client *client); /* once the transport has let go */
void nc_connection_wipe(struct nest_client *client);

/* False on a link that is closing; the event that says how it closed is on its way. */
bool nc_connection_send(struct nest_client *client, enum channel channel,
                        const ProtobufCMessage *message);
#define NC_SEND_RELIABLE(client, which, field, body)                                               \
    nc_connection_send(client, CHANNEL_RELIABLE,                                                   \
                       (ProtobufCMessage *)&(Nest__ClientMessage){                                 \
                           PROTOBUF_C_MESSAGE_INIT(&nest__client_message__descriptor),             \
                           NEST__CLIENT_MESSAGE__BODY_##which, .field = (body)})

/* ---- errors.c: for an ending that came with no text that can be trusted. */
const char *nc_ending_text(enum nest_error error, uint32_t goodbye);

#endif
