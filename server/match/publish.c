#include "server/match/publish.h"

#include <inttypes.h>
#include <sodium.h>
#include <stdio.h>

#include "server/accounts/inventory.h"
#include "server/fleet/redirect.h"
#include "server/game/rules.h"
#include "server/net/connection.h"
#include "server/replicate/describe.h"
#include "server/replicate/update.h"

static struct connection *connection_at(const struct match *match, uint32_t seat) {
    return match->members[seat] ? match->members[seat]->connection : NULL;
}

/* Packed once for the whole room. A newcomer is left out: their Welcome already takes it in. */
static void send_update(struct server *server, struct match *match,
                        const struct game_events *events) {
    Nest__Update *update = update_from_events(server_fresh_arena(server), match, events);
    if (update->n_events == 0)
        return;
    Nest__ServerMessage message = NEST__SERVER_MESSAGE__INIT;
    WIRE_SET_BODY(&message, NEST__SERVER_MESSAGE__BODY_UPDATE, update, update);
    size_t size = server_pack(server, &message.base);

    for (uint32_t seat = 0; seat < match->room.seat_count; seat++) {
        struct connection *connection = connection_at(match, seat);
        if (connection && connection->is_welcomed)
            connection_send_packed(server, connection, CHANNEL_RELIABLE, size);
    }
}

static void send_welcome(struct server *server, struct connection *connection) {
    struct match *match = connection->member->match;
    struct account *account = connection->member->account;
    struct arena *arena = server_fresh_arena(server);
    char instance[17];
    snprintf(instance, sizeof instance, "%016" PRIx64, match->instance);

    Nest__Welcome welcome = NEST__WELCOME__INIT;
    welcome.version = NEST__PROTOCOL__PROTOCOL_VERSION;
    welcome.you = match->room.players[connection->member->seat].id;
    welcome.room = match->name;
    welcome.rules = describe_rules(arena, match->room.settings);
    welcome.map = describe_map(arena, &match->room, match->world_version->escapes);
    welcome.state = update_from_state(arena, match);
    welcome.slot_count = scene_slot_count(match->scene);
    welcome.room_instance = instance;
    welcome.unix_ms = member_unix_ms(server, connection->member);

    welcome.profile = inventory_describe(arena, server->settings, account);
    welcome.resumed = connection->welcome.is_resumed;
    welcome.ticket = (ProtobufCBinaryData){TICKET_BYTES, account->ticket};
    welcome.secret_replaced = connection->welcome.is_secret_replaced;
    if (connection->welcome.has_secret)
        welcome.secret = (ProtobufCBinaryData){SECRET_BYTES, connection->welcome.secret};

    connection->is_welcomed = true;
    connection->heard_ms = server->now_ms; /* it has had nothing to say while it waited */
    CONNECTION_SEND(server, connection, WELCOME, welcome, &welcome);
    sodium_memzero(&connection->welcome, sizeof connection->welcome);
    redirect_introduce(server, connection);
}

static void send_result(struct server *server, struct match *match,
                        const struct game_event *event) {
    struct connection *connection = connection_at(match, entity_index(event->subject));
    if (!connection || !connection->is_welcomed)
        return;
    Nest__ActionResult result = NEST__ACTION_RESULT__INIT;
    result.id = event->result.action;
    result.tick = match->room.tick;
    result.outcome = (Nest__ActionResult__Outcome)event->result.outcome;
    result.text = wire_text(outcome_text(event->result.outcome));
    CONNECTION_SEND(server, connection, RESULT, result, &result);
}

static void send_snapshot(struct server *server, struct connection *connection) {
    struct match *match = connection->member->match;
    const struct room *room = &match->room;
    const struct player *player = &room->players[connection->member->seat];

    Nest__Self self = NEST__SELF__INIT;
    self_from_body(&self, &player->body, room->tick);
    self.height = (uint32_t)grid_from_studs(player_height(room, player));
    if (!player_is_alive(player))
        self.respawn_ticks =
            player->respawn_tick > room->tick ? player->respawn_tick - room->tick : 1;

    Nest__Snapshot snapshot = NEST__SNAPSHOT__INIT;
    snapshot.tick = room->tick;
    snapshot.input_sequence = connection->inputs.used;
    snapshot.self = &self;
    snapshot_writer_begin(&server->snapshot, connection_snapshot_budget_bytes(server, connection));
    viewer_write(connection_viewer(connection), match->scene, player, &server->snapshot);
    snapshot_writer_finish(&server->snapshot, &snapshot);

    connection_send_packed(server, connection, CHANNEL_SNAPSHOTS,
                           server_pack(server, &snapshot.base));
}

void publish(struct server *server, struct match *match, const struct game_events *events) {
    if (events->count > 0)
        send_update(server, match, events);
    for (uint32_t i = 0; i < events->count; i++)
        if (events->list[i].kind == EVENT_RESULT)
            send_result(server, match, &events->list[i]);

    for (uint32_t seat = 0; seat < match->room.seat_count; seat++) {
        struct connection *connection = connection_at(match, seat);
        if (connection && !connection->is_welcomed)
            send_welcome(server, connection);
        if (connection && connection->is_open)
            send_snapshot(server, connection);
    }
}

void publish_briefing(struct server *server, struct connection *connection) {
    if (!connection->is_welcomed)
        send_welcome(server, connection);
    if (connection->is_open)
        send_snapshot(server, connection);
    /* An acknowledgement does not say which of the repeats arrived. */
    if (connection->is_open)
        viewer_build_on_nothing(connection->viewer, connection->member->match->scene);
}
