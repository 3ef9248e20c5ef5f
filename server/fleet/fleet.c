#include "server/fleet/fleet.h"

#include <config.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "server/fleet/lease.h"
#include "server/fleet/redirect.h"
#include "server/fleet/rejoin.h"
#include "server/fleet/rules_digest.h"
#include "server/login/login.h"
#include "server/util/log.h"
#include "transport/address.h"

enum { HEARTBEATS_PER_LEASE = 4, HEARTBEAT_PERIOD_MAX_MS = 1000, HEARTBEAT_RETRY_MS = 250 };

/* A heartbeat is seen a tick or two after it was due, and a commit can be ahead of it. */
enum { HEARTBEAT_LATENESS_MS = 1000 };

static uint64_t lease_ms(const struct server *server) {
    return (uint64_t)(server->settings->fleet.lease_seconds * SECOND_MS);
}

static uint64_t heartbeat_period_ms(const struct server *server) {
    uint64_t share_ms = lease_ms(server) / HEARTBEATS_PER_LEASE;
    return share_ms < HEARTBEAT_PERIOD_MAX_MS ? share_ms : HEARTBEAT_PERIOD_MAX_MS;
}

struct fleet *fleet_create(struct server *server) {
    struct fleet *fleet = calloc(1, sizeof *fleet);
    if (!fleet)
        return NULL;
    fleet->server = server;
    LIST_INIT(&fleet->releases);
    return fleet;
}

bool fleet_is_in_doubt(const struct server *server) {
    return server->fleet && server->now_ms >= server->fleet->sure_until_ms;
}

uint64_t fleet_commit_ms(const struct server *server) {
    return server->fleet ? store_slow_commit_ms(server->store) : 0;
}

/* ---- The others */

static bool has_our_address(const struct fleet *fleet, const struct server_record *other) {
    return other->address.host == fleet->address.host && other->address.port == fleet->address.port;
}

bool fleet_can_reach(const struct server *server, const struct server_record *other) {
    return !address_is_loopback(other->address) || address_is_loopback(server->fleet->address);
}

bool fleet_is_answering(const struct server *server, const struct server_record *other) {
    return !has_our_address(server->fleet, other) && fleet_can_reach(server, other) &&
           other->state != SERVER_STATE_STARTING && other->state != SERVER_STATE_RESTARTING &&
           other->silent_ms <
               heartbeat_period_ms(server) + HEARTBEAT_LATENESS_MS + fleet_commit_ms(server);
}

static int64_t seats_free(const struct server_record *server_record) {
    return (int64_t)server_record->max_players - server_record->players;
}

const struct server_record *fleet_take_seat(struct server *server) {
    struct fleet *fleet = server->fleet;
    struct server_record *best = NULL;
    for (struct server_record *it = fleet->vacancies; it < fleet->vacancies + fleet->vacancy_count;
         it++)
        if (seats_free(it) > (best ? seats_free(best) : 0) && fleet_is_answering(server, it))
            best = it;
    if (best)
        best->players++;
    return best;
}

/* An earlier run here has been struck off, so this can only be a copied configuration. */
static void warn_of_twin(struct fleet *fleet, const struct server_record *others, uint32_t count) {
    for (const struct server_record *it = others; it < others + count; it++) {
        if (fleet->has_met_twin || !has_our_address(fleet, it))
            continue;
        fleet->has_met_twin = true;
        char address[ADDRESS_TEXT_SIZE];
        log_error("fleet.address: server %" PRIu64 " is listed at %s too, so players who are sent "
                  "there may reach the wrong one; give each server its own address",
                  it->id, address_format(it->address, address));
    }
}

static void compare_rules(const struct fleet *fleet, const struct server_record *neighbour) {
    const char *before = "", *now = neighbour->differing_rules;
    for (uint32_t i = 0; i < fleet->neighbour_count; i++)
        if (fleet->neighbours[i].id == neighbour->id)
            before = fleet->neighbours[i].differing_rules;
    char address[ADDRESS_TEXT_SIZE];
    address_format(neighbour->address, address);
    if (now[0] == '\0' && before[0] != '\0')
        log_warning("server %" PRIu64 " at %s has the same rules as this one again", neighbour->id,
                    address);
    else if (strcmp(now, before) != 0)
        log_error("server %" PRIu64 " at %s has other rules than this one, in: %s; players and "
                  "their eggs move between the two, so give both the same configuration",
                  neighbour->id, address, now);
}

static void note_reach(struct fleet *fleet, bool is_unreachable) {
    char address[ADDRESS_TEXT_SIZE];
    if (is_unreachable && !fleet->is_unreachable)
        log_error("fleet.address: %s is a loopback address, which other servers' players cannot "
                  "reach, so none is sent here; set server.listen and fleet.address, and restart",
                  address_format(fleet->address, address));
    fleet->is_unreachable = is_unreachable;
}

static void learn_of_others(struct server *server) {
    struct fleet *fleet = server->fleet;
    const struct heartbeat *heartbeat = &fleet->heartbeat;
    bool are_same = heartbeat->neighbour_count == fleet->neighbour_count;
    for (uint32_t i = 0; are_same && i < heartbeat->neighbour_count; i++)
        are_same = heartbeat->neighbours[i].id == fleet->neighbours[i].id;
    for (uint32_t i = 0; i < heartbeat->neighbour_count; i++)
        compare_rules(fleet, &heartbeat->neighbours[i]);

    fleet->neighbour_count = heartbeat->neighbour_count;
    fleet->vacancy_count = heartbeat->vacancy_count;
    memcpy(fleet->neighbours, heartbeat->neighbours, sizeof fleet->neighbours);
    memcpy(fleet->vacancies, heartbeat->vacancies, sizeof fleet->vacancies);
    warn_of_twin(fleet, fleet->neighbours, fleet->neighbour_count);
    warn_of_twin(fleet, fleet->vacancies, fleet->vacancy_count);
    if (!are_same)
        redirect_introduce_to_all(server);
}

/* ---- Beating */

static void hear(struct server *server) {
    struct fleet *fleet = server->fleet;
    const struct heartbeat *heartbeat = &fleet->heartbeat;
    fleet->listed_state = heartbeat->self.state;
    if (server->is_stopping)
        return;

    /* After a lapse the rooms' names may be anybody's, or nobody's. */
    bool has_lapsed = fleet->sent_ms >= fleet->sure_until_ms;
    fleet->have_rooms_changed |=
        heartbeat->rooms ? heartbeat->rooms_listed < heartbeat->room_count : has_lapsed;
    for (uint32_t i = 0; i < heartbeat->release_request_count; i++)
        lease_answer_release_request(server, &heartbeat->release_requests[i]);
    if (heartbeat->release_request_count < RELEASE_REQUESTS_MAX)
        fleet->sure_until_ms = fleet->sent_ms + lease_ms(server);
    else
        fleet->due_ms = server->now_ms + HEARTBEAT_RETRY_MS;
    bans_follow(server, heartbeat->bans_version);
    note_reach(fleet, heartbeat->is_unreachable);
    learn_of_others(server);
}

static void beaten(struct store_job *job) {
    struct fleet *fleet = (struct fleet *)job;
    fleet->is_heartbeat_pending = false;
    fleet->has_failed = job->status != STORE_OK;
    if (fleet->has_failed) {
        /* Nobody could log in there now, and so nobody is sent. */
        fleet->vacancy_count = 0;
        fleet->have_rooms_changed |= fleet->heartbeat.rooms != NULL;
        fleet->due_ms = fleet->server->now_ms + HEARTBEAT_RETRY_MS;
        /* After a failover the same version may stand for other bans. */
        fleet->server->bans.version = 0;
    } else {
        hear(fleet->server);
    }
    free(fleet->heartbeat.rooms);
    fleet->heartbeat.rooms = NULL;
    if (job->status == STORE_REJECTED)
        rejoin_begin(fleet->server);
}

/* A stopping server keeps its lease for as long as it has anything to write. */
static enum server_state present_state(const struct server *server) {
    const struct fleet *fleet = server->fleet;
    if (server->is_stopping && fleet->keeps_rooms)
        return SERVER_STATE_RESTARTING;
    if (server->is_stopping)
        return server->writes_waiting > 0 ? SERVER_STATE_DRAINING : SERVER_STATE_GONE;
    if (fleet->address.host == 0)
        return SERVER_STATE_STARTING;
    if (server->is_draining)
        return SERVER_STATE_DRAINING;
    return server->is_overloaded ? SERVER_STATE_OVERLOADED : SERVER_STATE_OPEN;
}

/* Out of memory, the list waits for the next heartbeat. */
static void list_rooms(struct server *server, struct heartbeat *heartbeat) {
    heartbeat->rooms = calloc(1 + server->stats.rooms + server->stats.connections, ROOM_NAME_SIZE);
    heartbeat->room_count = 0;
    server->fleet->have_rooms_changed = !heartbeat->rooms;
    if (!heartbeat->rooms || server->is_draining)
        return;
    for (const struct match *match = server->matches; match; match = match->next)
        memcpy(heartbeat->rooms[heartbeat->room_count++], match->name, ROOM_NAME_SIZE);

    for (uint32_t link = 0; link < server->transport->link_count; link++) {
        const struct login *login = server->hosts[link] ? server->connections[link].login : NULL;
        const char *name = login ? login_claimed_room(login) : NULL;
        for (uint32_t i = 0; name && i < heartbeat->room_count; i++)
            if (strcmp(heartbeat->rooms[i], name) == 0)
                name = NULL;
        if (name)
            memcpy(heartbeat->rooms[heartbeat->room_count++], name, ROOM_NAME_SIZE);
    }
}

static void send_heartbeat(struct server *server) {
    struct fleet *fleet = server->fleet;
    struct heartbeat *heartbeat = &fleet->heartbeat;
    enum server_state state = present_state(server);
    fleet->have_rooms_changed |= state != heartbeat->self.state;
    heartbeat->self = (struct server_record){
        .address = fleet->address,
        .version = PACKAGE_VERSION,
        .state = state,
        .players = server->stats.players,
        .max_players = server->settings->server.max_players,
        .rooms = server->stats.rooms,
    };
    memcpy(heartbeat->self.public_key, server->key->public, NOISE_KEY_BYTES);
    if ((heartbeat->rules[0] == '\0' || fleet->digested_reloads != server->reload_count) &&
        rules_digest(server->settings, server->world_version->world, heartbeat->rules))
        fleet->digested_reloads = server->reload_count;
    if (fleet->have_rooms_changed && !server->is_stopping)
        list_rooms(server, heartbeat);

    fleet->is_heartbeat_pending = true;
    fleet->has_signed_off = server->is_stopping && server->writes_waiting == 0;
    fleet->sent_ms = server->now_ms;
    fleet->due_ms = server->now_ms + heartbeat_period_ms(server);
    fleet->job = (struct store_job){STORE_HEARTBEAT, beaten, .heartbeat = heartbeat};
    store_submit(server->store, &fleet->job);
}

uint64_t fleet_next_heartbeat_ms(const struct server *server) {
    const struct fleet *fleet = server->fleet;
    if (!fleet || fleet->is_heartbeat_pending || fleet->has_signed_off)
        return UINT64_MAX;
    bool has_news = present_state(server) != fleet->heartbeat.self.state ||
                    (server->is_stopping && server->writes_waiting == 0);
    return has_news || server->now_ms >= fleet->due_ms ? 0 : fleet->due_ms - server->now_ms;
}

void fleet_step(struct server *server) {
    if (fleet_next_heartbeat_ms(server) == 0)
        send_heartbeat(server);
}

void fleet_note_rooms(struct server *server, bool is_urgent) {
    if (!server->fleet)
        return;
    server->fleet->have_rooms_changed = true;
    if (is_urgent)
        server->fleet->due_ms = server->now_ms;
}
