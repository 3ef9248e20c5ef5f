#include "server/core/server.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "server/accounts/account.h"
#include "server/accounts/inventory.h"
#include "server/accounts/leaderboard.h"
#include "server/fleet/drain.h"
#include "server/fleet/fleet.h"
#include "server/game/rules.h"
#include "server/login/login.h"
#include "server/match/match.h"
#include "server/match/member.h"
#include "server/net/connection.h"

/* Several times what an honest message needs, so a packet of empty entries soon runs out. */
enum { INCOMING_ARENA_BYTES = 16 * 1024 };

/* Only the pages that are used become resident. */
enum { OUTGOING_ARENA_BYTES = 4 * 1024 * 1024 };

enum { SWEEP_PERIOD_MS = 500 };

static bool learn_escapes(struct server *server, const struct escape *known) {
    struct world_version *world_version = server->world_version;
    if (!known)
        return balance_find_escapes(world_version->world, server->settings, world_version->escapes);
    memcpy(world_version->escapes, known, world_version->world->biome_count * sizeof *known);
    return true;
}

struct server *server_create(const struct server_options *options) {
    struct server *server = sodium_init() >= 0 ? calloc(1, sizeof *server) : NULL;
    if (!server)
        return NULL;
    server->own_settings = options->config->settings;
    server->settings = &server->own_settings;
    server->world_version = world_version_create(options->config->world, NULL);
    counters_add_world(&server->tally, options->config->world);
    server->transport = options->transport;
    server->store = options->store;
    server->key = options->key;
    server->tokens = options->tokens;
    server->bans.list = options->bans;
    server->recorder.sink = options->recordings;
    server->seeds.state = options->seed;
    TAILQ_INIT(&server->logins.queue);

    uint32_t link_count = options->transport->link_count;
    server->connections = calloc(link_count, sizeof *server->connections);
    server->hosts = calloc(link_count, sizeof *server->hosts);
    server->incoming = (struct arena){malloc(INCOMING_ARENA_BYTES), INCOMING_ARENA_BYTES, 0};
    server->outgoing = (struct arena){malloc(OUTGOING_ARENA_BYTES), OUTGOING_ARENA_BYTES, 0};
    bool is_alone = store_server_id(options->store) == 0;
    server->fleet = is_alone ? NULL : fleet_create(server);
    if ((is_alone || server->fleet) && server->connections && server->hosts &&
        server->incoming.memory && server->outgoing.memory && server->world_version &&
        learn_escapes(server, options->escapes))
        return server;
    server_destroy(server);
    return NULL;
}

void server_destroy(struct server *server) {
    if (!server)
        return;
    server->store = NULL; /* it has been destroyed */
    for (uint32_t link = 0; server->stats.connections > 0; link++)
        connection_lose(server, &server->connections[link], GOODBYE(UNSPECIFIED));
    matches_destroy(server);
    accounts_destroy(server);
    world_versions_destroy(server->world_version);
    free(server->recorder.rules.text);
    free(server->fleet);
    free(server->connections);
    free(server->hosts);
    free(server->incoming.memory);
    free(server->outgoing.memory);
    free(server);
}

static void read_message(struct server *server, struct connection *connection,
                         struct transport_event *packet) {
    const Nest__ClientMessage *message =
        connection_decode(server, connection, &nest__client_message__descriptor, packet);
    if (!message)
        return;

    Nest__ClientMessage__BodyCase body = message->body_case;
    if (body == NEST__CLIENT_MESSAGE__BODY__NOT_SET)
        connection_refuse(server, connection, BAD_MESSAGE_MALFORMED);
    else if (body == NEST__CLIENT_MESSAGE__BODY_HANDSHAKE)
        login_queue_handshake(server, connection, message->handshake);
    else if (body == NEST__CLIENT_MESSAGE__BODY_JOIN)
        login_queue_join(server, connection, message->join);
    else if (body == NEST__CLIENT_MESSAGE__BODY_LEAVE)
        connection_end(server, connection, GOODBYE(LEFT));
    else if (!connection->is_welcomed)
        connection_refuse(server, connection, BAD_MESSAGE_OUT_OF_TURN);
    else if (body == NEST__CLIENT_MESSAGE__BODY_ORDER)
        inventory_order(server, connection->member, message->order);
    else
        leaderboard_request(server, connection);
}

static void read_inputs(struct server *server, struct connection *connection,
                        struct transport_event *packet) {
    const Nest__Inputs *inputs =
        connection_decode(server, connection, &nest__inputs__descriptor, packet);
    if (!inputs)
        return;

    uint32_t newest_before = connection->inputs.newest;
    if (!connection->is_welcomed) {
        connection_refuse(server, connection, BAD_MESSAGE_OUT_OF_TURN);
    } else if (!input_queue_receive(&connection->inputs, inputs)) {
        connection_refuse(server, connection, BAD_MESSAGE_MALFORMED);
    } else {
        if (connection->acknowledged_tick != 0)
            connection_viewer(connection);
        connection->acknowledged_tick = inputs->snapshot_tick;
        counters_add_input_packet(&server->tally, newest_before, connection->inputs.newest);
    }
}

static void read_network(struct server *server) {
    struct transport *transport = server->transport;
    transport->ops->receive(transport, server->now_ms);
    for (uint32_t link = 0; link < transport->link_count; link++)
        if (server->hosts[link] != 0)
            connection_prefetch(&server->connections[link]);

    for (struct transport_event event; transport->ops->next_event(transport, &event);) {
        struct connection *connection = &server->connections[event.link];
        if (event.kind == LINK_OPENED)
            connection_open(server, connection);
        else if (event.kind == LINK_CLOSED)
            connection_lose(server, connection, event.reason);
        else if (event.channel == CHANNEL_INPUTS)
            read_inputs(server, connection, &event);
        else if (event.channel == CHANNEL_RELIABLE)
            read_message(server, connection, &event);
        else if (connection_unseal(server, connection, &event))
            connection_refuse(server, connection, BAD_MESSAGE_MALFORMED);
    }
}

static void sweep(struct server *server) {
    if (server->now_ms - server->swept_ms < SWEEP_PERIOD_MS && !server->is_stopping)
        return;
    server->swept_ms = server->now_ms;
    for (uint32_t link = 0; link < server->transport->link_count; link++)
        if (server->hosts[link] != 0) {
            connection_measure(server, &server->connections[link]);
            connection_check_deadlines(server, &server->connections[link]);
        }
    leaderboard_answer_waiting(server);
    accounts_sweep(server);
    bans_sweep(server);
}

const struct settings *server_settings(const struct server *server) {
    return server->settings;
}

const struct world *server_world(const struct server *server) {
    return server->world_version->world;
}

void server_set_wall_clock(struct server *server, int64_t unix_ms, uint64_t now_ms) {
    int64_t step_ms = unix_ms - (int64_t)now_ms - server->unix_offset_ms;
    server->unix_offset_ms += step_ms;
    if (llabs(step_ms) >= SECOND_MS) /* less comes of reading two clocks in turn */
        director_follow_clock(&server->world_version->director, step_ms);
}

void server_tick(struct server *server, uint64_t now_ms) {
    uint64_t stall_ms = now_ms - server->now_ms;
    server->now_ms = now_ms;
    server->stats.ticks++;
    logins_refuse_stale(server, stall_ms);
    read_network(server);
    sweep(server);
    world_versions_step(server->world_version, server_unix_ms(server));
    matches_step(server);
    if (server->has_account_to_release)
        accounts_sweep(server);
    /* After the step, so that a login never finds a character halfway through leaving. */
    logins_step(server);
    drain_step(server);
    store_poll(server->store, now_ms);
    fleet_step(server);
    server->transport->ops->flush(server->transport, now_ms);
}

bool server_is_idle(const struct server *server) {
    return server->account_count == 0 && !server->matches &&
           store_jobs_waiting(server->store) == 0 && fleet_next_heartbeat_ms(server) > 0 &&
           server->transport->ops->is_idle(server->transport);
}

uint64_t server_rest_ms(const struct server *server) {
    return server->fleet ? fleet_next_heartbeat_ms(server) : bans_rest_ms(server);
}

void server_stop(struct server *server) {
    server->is_stopping = true;
    for (uint32_t link = 0; server->stats.connections > 0; link++)
        connection_end(server, &server->connections[link], GOODBYE(SHUTTING_DOWN));
    for (struct match *match = server->matches; match; match = match->next)
        for (uint32_t seat = 0; seat < match->room.seat_count; seat++)
            if (match->members[seat])
                member_expel(server, match->members[seat], GOODBYE(SHUTTING_DOWN));
}

void server_set_public_address(struct server *server, struct address address) {
    if (server->fleet)
        server->fleet->address = address;
}

uint32_t server_saves_waiting(const struct server *server) {
    return server->writes_waiting;
}

void server_set_overloaded(struct server *server, bool is_overloaded) {
    server->is_overloaded = is_overloaded;
}

bool server_is_overloaded(const struct server *server) {
    return server->is_overloaded;
}

const char *server_player_room(const struct server *server, uint64_t player) {
    const struct account *account = account_by_player(server, player);
    return account && account->member ? account->member->match->name : NULL;
}

void server_forget_player(struct server *server, uint64_t player) {
    struct account *account = account_by_player(server, player);
    if (account)
        account_abandon(server, account);
    bans_forget_name(server, player);
}

struct director *server_director(struct server *server) {
    return &server->world_version->director;
}

const struct room *server_room(const struct server *server, uint32_t index, const char **name) {
    const struct match *match = server->matches;
    for (; match && index > 0; index--)
        match = match->next;
    *name = match ? match->name : NULL;
    return match ? &match->room : NULL;
}

const char *server_player_name(const struct server *server, const struct room *room,
                               uint32_t entity) {
    uint32_t seat = entity_index(entity);
    for (const struct match *match = server->matches; match; match = match->next)
        if (&match->room == room && entity_kind(entity) == ENTITY_PLAYER &&
            room->players[seat].id == entity)
            return member_name(match->members[seat]);
    return NULL;
}

const char *bad_message_name(enum bad_message kind) {
    static const char *const names[BAD_MESSAGE_COUNT] = {
        [BAD_MESSAGE_MALFORMED] = "malformed",
        [BAD_MESSAGE_OVERSIZED] = "oversized",
        [BAD_MESSAGE_TOO_FREQUENT] = "too_frequent",
        [BAD_MESSAGE_OUT_OF_TURN] = "out_of_turn",
        [BAD_MESSAGE_FORGED] = "forged",
        [BAD_MESSAGE_REPLAYED] = "replayed",
    };
    return names[kind];
}

uint32_t server_player_count(const struct server *server) {
    return server->stats.players;
}

const struct counters *server_counters(const struct server *server) {
    return &server->tally;
}

void server_read_stats(const struct server *server, struct server_stats *stats) {
    *stats = server->stats;
    for (const struct match *match = server->matches; match; match = match->next) {
        const struct room *room = &match->room;
        for (uint32_t i = 0; i < room->world->guardian_count; i++) {
            stats->guardians_awake += room->guardians[i].state != GUARDIAN_SLEEPING;
            stats->guardians_out_of_bounds += guardian_is_out_of_bounds(room, &room->guardians[i]);
        }
    }
}
