#include "client-sim/hopper.h"

#include "client/socket_transport.h"
#include "proto/terms.h"
#include "server/game/rng.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum {
    ANSWER_MAX_MS = 2000, /* the library would wait ten seconds, as it knows of no other server */
    FIRST_JOIN_MAX_MS = 20000,
    PAUSE_MIN_MS = 250,
    HANDOVER_ONE_IN = 3,
};

enum stage { STAGE_ARRIVING, STAGE_STAYING, STAGE_LEAVING, STAGE_CONNECTING };

static const char *find_by_url(struct sim_server *server, const char *text) {
    struct url url;
    struct endpoint endpoint;
    if (!url_parse(text, &url) || !endpoint_from_url(text, &endpoint))
        return "expected ws://HOST:PORT";
    if (url.is_secure)
        return "bots do not speak TLS; give a ws:// address, behind any proxy";
    snprintf(server->address, sizeof server->address, "%s", endpoint.url);
    return url_resolve(&url, &server->found);
}

const char *sim_server_find(struct sim_server *server, const char *text) {
    if (sim_server_is_url(text))
        return find_by_url(server, text);
    const char *cause = address_resolve(text, &server->found);
    if (cause)
        return cause;
    if (server->found.count == 1)
        address_format(server->found.addresses[0], server->address);
    else
        snprintf(server->address, sizeof server->address, "%s", text);
    return server->found.addresses[0].port == 0
               ? "port 0 cannot be called; give the port that the server listens on"
               : NULL;
}

bool sim_server_has(const struct sim_server *server, const struct nest_client *client) {
    if (sim_server_is_url(server->address))
        return strcmp(server->address, nest_client_address(client)) == 0;
    for (size_t i = 0; i < server->found.count; i++)
        if (address_equal(server->found.addresses[i], nc_connection_server(client)))
            return true;
    return false;
}

struct hopper {
    struct hopper_options given; /* its client points into the arrays below */
    struct rng rng;
    enum stage stage;
    bool is_handover, is_settled, is_stopped;
    uint64_t began_ms, attempt_ms;
    uint64_t due_ms; /* of the next hop or the next try; 0 during the first */
    struct nest_client *next, *refused;

    char name[PLAYER_NAME_SIZE], room[ROOM_NAME_SIZE];
    uint8_t secret[NEST_SECRET_BYTES], key[NEST_KEY_BYTES];
};

static void keep_credentials(struct hopper *hopper, const uint8_t *secret, const uint8_t *key) {
    if (secret)
        hopper->given.client.secret = memcpy(hopper->secret, secret, NEST_SECRET_BYTES);
    if (key)
        hopper->given.client.server_key = memcpy(hopper->key, key, NEST_KEY_BYTES);
}

struct hopper *hopper_create(const struct hopper_options *options, uint64_t now_ms) {
    struct hopper *hopper = malloc(sizeof *hopper);
    if (!hopper)
        return NULL;
    *hopper = (struct hopper){.given = *options,
                              .rng = {options->seed},
                              .is_settled = options->hop_seconds == 0,
                              .began_ms = now_ms,
                              .attempt_ms = now_ms};
    const struct nest_options *client = &options->client;
    snprintf(hopper->name, sizeof hopper->name, "%s", client->name ? client->name : "");
    snprintf(hopper->room, sizeof hopper->room, "%s", client->room ? client->room : "");
    hopper->given.client.name = hopper->name;
    hopper->given.client.room = hopper->room;
    keep_credentials(hopper, client->secret, client->server_key);
    return hopper;
}

void hopper_destroy(struct hopper *hopper) {
    if (!hopper)
        return;
    nest_client_destroy(hopper->next);
    nest_client_destroy(hopper->refused);
    free(hopper);
}

/* ---- Connecting */

static struct nest_status status_of(const struct nest_client *client) {
    struct nest_status status;
    nest_client_status(client, &status);
    return status;
}

static bool is_temporary(struct nest_status status) {
    switch (status.goodbye) {
    case NEST_GOODBYE_SERVER_FULL:
    case NEST_GOODBYE_SHUTTING_DOWN:
    case NEST_GOODBYE_JOIN_TIMEOUT:
    case NEST_GOODBYE_TOO_MANY_CONNECTIONS:
    case NEST_GOODBYE_STORE_UNAVAILABLE:
    case NEST_GOODBYE_DRAINING:
    case NEST_GOODBYE_ELSEWHERE:
        return true;
    default:
        return status.error == NEST_ERROR_NO_ANSWER;
    }
}

static bool should_try_elsewhere(const struct hopper *hopper, const struct nest_client *client,
                                 uint64_t now_ms) {
    if (nest_client_map(client))
        return false;
    struct nest_status status = status_of(client);
    if (status.state == NEST_CLOSED)
        return is_temporary(status);
    return nc_connection_is_unanswered(client) && now_ms >= hopper->attempt_ms + ANSWER_MAX_MS;
}

static void plan_other_try(struct hopper *hopper, uint64_t now_ms) {
    struct hopper_options *given = &hopper->given;
    given->server = (given->server + 1) % given->server_count;
    given->counters->counts[COUNT_OTHER_TRIES]++;
    hopper->due_ms = now_ms + PAUSE_MIN_MS + rng_below(&hopper->rng, PAUSE_MIN_MS);
}

/* Leaves `client` NULL if no link is free just now. False when out of memory. */
static bool connect_next(struct hopper *hopper, uint64_t now_ms, struct nest_client **client) {
    struct hopper_options *given = &hopper->given;
    given->client.address = given->servers[given->server].address;
    hopper->attempt_ms = now_ms;
    return nest_client_connect(given->socket, &given->client, now_ms, client) !=
           NEST_ERROR_NO_MEMORY;
}

static void begin_stay(struct hopper *hopper, uint64_t now_ms) {
    double seconds = hopper->given.hop_seconds * rng_between(&hopper->rng, 0.5, 1.5);
    hopper->stage = STAGE_STAYING;
    hopper->due_ms = now_ms + (uint64_t)(seconds * 1000);
}

/* ---- The first join */

static bool try_another(struct hopper *hopper, uint64_t now_ms) {
    if (hopper->due_ms == 0)
        plan_other_try(hopper, now_ms);
    if (now_ms < hopper->due_ms)
        return true;
    struct nest_client *client;
    if (!connect_next(hopper, now_ms, &client))
        return false;
    hopper->due_ms = client ? 0 : now_ms;
    return !client || sim_player_change_client(hopper->given.player, client, now_ms);
}

/* The player is not shown a connection that failed, unless it is the last. */
static bool arrive(struct hopper *hopper, uint64_t now_ms) {
    struct sim_player *player = hopper->given.player;
    struct nest_client *client = sim_player_client(player);
    if (!hopper->is_stopped && now_ms < hopper->began_ms + FIRST_JOIN_MAX_MS &&
        should_try_elsewhere(hopper, client, now_ms))
        return try_another(hopper, now_ms);
    if (nest_client_map(client)) {
        keep_credentials(hopper, nest_client_secret(client), nest_client_server_key(client));
        begin_stay(hopper, now_ms);
    }
    return sim_player_step(player, now_ms);
}

/* ---- Hops */

/* Redirects may have taken it from the server that it asked. */
static void choose_other_server(struct hopper *hopper) {
    struct hopper_options *given = &hopper->given;
    assert(given->server_count >= 2);
    for (uint32_t i = 0; i < given->server_count; i++)
        if (sim_server_has(&given->servers[i], sim_player_client(given->player)))
            given->server = i;
    given->server += 1 + rng_below(&hopper->rng, given->server_count - 1);
    given->server %= given->server_count;
}

/* A carrier gets home first, and then goes at once, with its egg perhaps not yet stored. */
static void stay(struct hopper *hopper, uint64_t now_ms) {
    struct sim_player *player = hopper->given.player;
    if (hopper->is_settled || now_ms < hopper->due_ms || !sim_player_is_playing(player) ||
        sim_player_is_carrying(player))
        return;
    choose_other_server(hopper);
    sim_player_begin_hop(player);
    hopper->is_handover = rng_below(&hopper->rng, HANDOVER_ONE_IN) == 0;
    hopper->stage = hopper->is_handover ? STAGE_CONNECTING : STAGE_LEAVING;
    if (!hopper->is_handover)
        nest_client_leave(sim_player_client(player));
}

static struct nest_client *take_next(struct hopper *hopper) {
    struct nest_client *next = hopper->next;
    hopper->next = NULL;
    return next;
}

static void drop_next(struct hopper *hopper) {
    if (hopper->next)
        hopper->given.counters->counts[COUNT_REDIRECTS] += nest_client_redirects(hopper->next);
    nest_client_destroy(take_next(hopper));
}

static bool poll_connection(struct hopper *hopper, uint64_t now_ms) {
    struct sim_player *player = hopper->given.player;
    if (nest_client_map(hopper->next)) {
        hopper->given.counters->counts[COUNT_HANDOVERS] += hopper->is_handover;
        begin_stay(hopper, now_ms);
        return sim_player_change_client(player, take_next(hopper), now_ms) &&
               sim_player_step(player, now_ms);
    }
    if (should_try_elsewhere(hopper, hopper->next, now_ms)) {
        drop_next(hopper);
        plan_other_try(hopper, now_ms);
    } else if (status_of(hopper->next).state == NEST_CLOSED) {
        hopper->given.counters->counts[COUNT_JOIN_FAILURES]++;
        hopper->refused = take_next(hopper);
        sim_player_cancel_hop(player);
        begin_stay(hopper, now_ms);
    }
    return true;
}

bool hopper_step(struct hopper *hopper, uint64_t now_ms) {
    struct sim_player *player = hopper->given.player;
    nest_client_destroy(hopper->refused);
    hopper->refused = NULL;
    if (hopper->stage == STAGE_ARRIVING)
        return arrive(hopper, now_ms);
    if (!sim_player_step(player, now_ms))
        return false;

    if (hopper->stage == STAGE_STAYING)
        stay(hopper, now_ms);
    if (hopper->stage == STAGE_LEAVING && status_of(sim_player_client(player)).state == NEST_CLOSED)
        hopper->stage = STAGE_CONNECTING;
    if (hopper->stage != STAGE_CONNECTING)
        return true;
    if (hopper->next)
        return poll_connection(hopper, now_ms);
    return now_ms < hopper->due_ms || connect_next(hopper, now_ms, &hopper->next);
}

void hopper_stop_hopping(struct hopper *hopper) {
    hopper->is_settled = true;
}

void hopper_stop(struct hopper *hopper) {
    hopper->is_settled = hopper->is_stopped = true;
    if (!hopper_is_hopping(hopper))
        return;
    drop_next(hopper);
    sim_player_cancel_hop(hopper->given.player);
    hopper->stage = STAGE_STAYING;
}

bool hopper_is_hopping(const struct hopper *hopper) {
    return hopper->stage == STAGE_LEAVING || hopper->stage == STAGE_CONNECTING;
}

const struct nest_client *hopper_refused_client(const struct hopper *hopper) {
    return hopper->refused;
}
