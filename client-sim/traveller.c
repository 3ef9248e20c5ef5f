#include "client-sim/traveller.h"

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

struct traveller {
    struct traveller_options given; /* its client points into the arrays below */
    struct rng rng;
    enum stage stage;
    bool is_handover, is_settled, is_stopped;
    uint64_t began_ms, attempt_ms;
    uint64_t due_ms; /* of the next hop or the next try; 0 during the first */
    struct nest_client *next, *refused;

    char name[PLAYER_NAME_SIZE], room[ROOM_NAME_SIZE];
    uint8_t secret[NEST_SECRET_BYTES], key[NEST_KEY_BYTES];
};

static void keep_credentials(struct traveller *traveller, const uint8_t *secret,
                             const uint8_t *key) {
    if (secret)
        traveller->given.client.secret = memcpy(traveller->secret, secret, NEST_SECRET_BYTES);
    if (key)
        traveller->given.client.server_key = memcpy(traveller->key, key, NEST_KEY_BYTES);
}

struct traveller *traveller_create(const struct traveller_options *options, uint64_t now_ms) {
    struct traveller *traveller = malloc(sizeof *traveller);
    if (!traveller)
        return NULL;
    *traveller = (struct traveller){.given = *options,
                                    .rng = {options->seed},
                                    .is_settled = options->hop_seconds == 0,
                                    .began_ms = now_ms,
                                    .attempt_ms = now_ms};
    const struct nest_options *client = &options->client;
    snprintf(traveller->name, sizeof traveller->name, "%s", client->name ? client->name : "");
    snprintf(traveller->room, sizeof traveller->room, "%s", client->room ? client->room : "");
    traveller->given.client.name = traveller->name;
    traveller->given.client.room = traveller->room;
    keep_credentials(traveller, client->secret, client->server_key);
    return traveller;
}

void traveller_destroy(struct traveller *traveller) {
    if (!traveller)
        return;
    nest_client_destroy(traveller->next);
    nest_client_destroy(traveller->refused);
    free(traveller);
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

static bool should_try_elsewhere(const struct traveller *traveller,
                                 const struct nest_client *client, uint64_t now_ms) {
    if (nest_client_map(client))
        return false;
    struct nest_status status = status_of(client);
    if (status.state == NEST_CLOSED)
        return is_temporary(status);
    return client_is_unanswered(client) && now_ms >= traveller->attempt_ms + ANSWER_MAX_MS;
}

static void plan_other_try(struct traveller *traveller, uint64_t now_ms) {
    struct traveller_options *given = &traveller->given;
    given->server = (given->server + 1) % given->server_count;
    given->tally->counts[COUNT_OTHER_TRIES]++;
    traveller->due_ms = now_ms + PAUSE_MIN_MS + rng_below(&traveller->rng, PAUSE_MIN_MS);
}

/* Leaves `client` NULL if no link is free just now. False when out of memory. */
static bool connect_next(struct traveller *traveller, uint64_t now_ms,
                         struct nest_client **client) {
    struct traveller_options *given = &traveller->given;
    struct address to = given->servers[given->server];
    given->client.server = (struct nest_address){to.host, to.port};
    traveller->attempt_ms = now_ms;
    return nest_client_connect(given->socket, &given->client, now_ms, client) !=
           NEST_ERROR_NO_MEMORY;
}

static void begin_stay(struct traveller *traveller, uint64_t now_ms) {
    double seconds = traveller->given.hop_seconds * rng_between(&traveller->rng, 0.5, 1.5);
    traveller->stage = STAGE_STAYING;
    traveller->due_ms = now_ms + (uint64_t)(seconds * 1000);
}

/* ---- The first join */

static bool try_another(struct traveller *traveller, uint64_t now_ms) {
    if (traveller->due_ms == 0)
        plan_other_try(traveller, now_ms);
    if (now_ms < traveller->due_ms)
        return true;
    struct nest_client *client;
    if (!connect_next(traveller, now_ms, &client))
        return false;
    traveller->due_ms = client ? 0 : now_ms;
    return !client || actor_change_client(traveller->given.actor, client, now_ms);
}

/* The actor is not shown a connection that failed, unless it is the last. */
static bool arrive(struct traveller *traveller, uint64_t now_ms) {
    struct actor *actor = traveller->given.actor;
    struct nest_client *client = actor_client(actor);
    if (!traveller->is_stopped && now_ms < traveller->began_ms + FIRST_JOIN_MAX_MS &&
        should_try_elsewhere(traveller, client, now_ms))
        return try_another(traveller, now_ms);
    if (nest_client_map(client)) {
        keep_credentials(traveller, nest_client_secret(client), nest_client_server_key(client));
        begin_stay(traveller, now_ms);
    }
    return actor_step(actor, now_ms);
}

/* ---- Hops */

/* Redirects may have taken it from the server that it asked. */
static void choose_other_server(struct traveller *traveller) {
    struct traveller_options *given = &traveller->given;
    assert(given->server_count >= 2);
    struct nest_address here = nest_client_server(actor_client(given->actor));
    for (uint32_t i = 0; i < given->server_count; i++)
        if (given->servers[i].host == here.host && given->servers[i].port == here.port)
            given->server = i;
    given->server += 1 + rng_below(&traveller->rng, given->server_count - 1);
    given->server %= given->server_count;
}

/* A carrier gets home first, and then goes at once, with its egg perhaps not yet stored. */
static void stay(struct traveller *traveller, uint64_t now_ms) {
    struct actor *actor = traveller->given.actor;
    if (traveller->is_settled || now_ms < traveller->due_ms || !actor_is_playing(actor) ||
        actor_is_carrying(actor))
        return;
    choose_other_server(traveller);
    actor_begin_hop(actor);
    traveller->is_handover = rng_below(&traveller->rng, HANDOVER_ONE_IN) == 0;
    traveller->stage = traveller->is_handover ? STAGE_CONNECTING : STAGE_LEAVING;
    if (!traveller->is_handover)
        nest_client_leave(actor_client(actor));
}

static struct nest_client *take_next(struct traveller *traveller) {
    struct nest_client *next = traveller->next;
    traveller->next = NULL;
    return next;
}

static void drop_next(struct traveller *traveller) {
    if (traveller->next)
        traveller->given.tally->counts[COUNT_REDIRECTS] += nest_client_redirects(traveller->next);
    nest_client_destroy(take_next(traveller));
}

static bool poll_connection(struct traveller *traveller, uint64_t now_ms) {
    struct actor *actor = traveller->given.actor;
    if (nest_client_map(traveller->next)) {
        traveller->given.tally->counts[COUNT_HANDOVERS] += traveller->is_handover;
        begin_stay(traveller, now_ms);
        return actor_change_client(actor, take_next(traveller), now_ms) &&
               actor_step(actor, now_ms);
    }
    if (should_try_elsewhere(traveller, traveller->next, now_ms)) {
        drop_next(traveller);
        plan_other_try(traveller, now_ms);
    } else if (status_of(traveller->next).state == NEST_CLOSED) {
        traveller->given.tally->counts[COUNT_JOIN_FAILURES]++;
        traveller->refused = take_next(traveller);
        actor_cancel_hop(actor);
        begin_stay(traveller, now_ms);
    }
    return true;
}

bool traveller_step(struct traveller *traveller, uint64_t now_ms) {
    struct actor *actor = traveller->given.actor;
    nest_client_destroy(traveller->refused);
    traveller->refused = NULL;
    if (traveller->stage == STAGE_ARRIVING)
        return arrive(traveller, now_ms);
    if (!actor_step(actor, now_ms))
        return false;

    if (traveller->stage == STAGE_STAYING)
        stay(traveller, now_ms);
    if (traveller->stage == STAGE_LEAVING && status_of(actor_client(actor)).state == NEST_CLOSED)
        traveller->stage = STAGE_CONNECTING;
    if (traveller->stage != STAGE_CONNECTING)
        return true;
    if (traveller->next)
        return poll_connection(traveller, now_ms);
    return now_ms < traveller->due_ms || connect_next(traveller, now_ms, &traveller->next);
}

void traveller_settle(struct traveller *traveller) {
    traveller->is_settled = true;
}

void traveller_stop(struct traveller *traveller) {
    traveller->is_settled = traveller->is_stopped = true;
    if (!traveller_is_hopping(traveller))
        return;
    drop_next(traveller);
    actor_cancel_hop(traveller->given.actor);
    traveller->stage = STAGE_STAYING;
}

bool traveller_is_hopping(const struct traveller *traveller) {
    return traveller->stage == STAGE_LEAVING || traveller->stage == STAGE_CONNECTING;
}

const struct nest_client *traveller_refused_client(const struct traveller *traveller) {
    return traveller->refused;
}
