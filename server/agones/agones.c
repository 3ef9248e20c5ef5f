#include "server/agones/agones.h"

#include <inttypes.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "server/agones/sidecar.h"
#include "server/util/log.h"
#include "server/util/monotonic.h"
#include "server/util/thread.h"
#include "transport/address.h"

#define POLL_INTERVAL_NS (2 * NS_PER_SECOND)
#define SHUTDOWN_WITHIN_NS (5 * NS_PER_SECOND)
/* Other servers take a heartbeat or two to see a drain, and whoever they send is redirected. */
#define LINGER_NS (3 * NS_PER_SECOND)
#define COUNTER "players"
#define PORT_NAME "game"

enum { STAMP_SIZE = 64, COUNTER_BODY_SIZE = 64 };
enum { HOST_MAX_BYTES = 253, ENDPOINT_SIZE = HOST_MAX_BYTES + sizeof "[]:65535" };

struct name_lookup {
    atomic_bool is_released; /* by the thread or by its starter; the second to do so frees it */
    char endpoint[ENDPOINT_SIZE];
    struct resolved found;
    const char *cause; /* NULL if it was found */
};

enum state { STATE_UNKNOWN, STATE_READY, STATE_ALLOCATED, STATE_SHUTDOWN };

/* A channel each, so that a call that hangs cannot hold up a health ping. */
enum { FOR_HEALTH, FOR_READ, FOR_STATE, FOR_COUNTER, SIDECAR_CHANNELS };

struct agones {
    struct server *server;
    struct sidecar sidecar;
    struct sidecar_channel *channels[SIDECAR_CHANNELS];
    uint32_t players, capacity; /* as of the last tick */
    uint64_t due_ns;            /* of the next poll */

    enum state state; /* as last read or set */
    enum state asked; /* by the latest call on FOR_STATE */
    bool is_call_due; /* for a change that should not wait for the next poll */
    uint64_t allocated_ns;
    char allocation_stamp[STAMP_SIZE];

    uint64_t evicted_by_ns;    /* 0 until it is told to go */
    uint64_t drained_since_ns; /* 0 unless it is draining and has no players */
    uint64_t shutdown_by_ns;   /* 0 until it asks to shut down */
    bool has_shut_down;

    struct address address;     /* where players reach us; port 0 until it is known */
    struct name_lookup *lookup; /* NULL unless one is under way */
    bool needs_address, has_warned_of_address, has_missed_status, has_missed_counter;
};

bool agones_is_wanted(void) {
    const char *text = getenv(AGONES_PORT_VARIABLE);
    return text && text[0] != '\0';
}

uint16_t agones_port(void) {
    const char *text = getenv(AGONES_PORT_VARIABLE);
    if (!text || text[strspn(text, "0123456789")] != '\0')
        return 0;
    unsigned long port = strtoul(text, NULL, 10);
    return port <= UINT16_MAX ? (uint16_t)port : 0;
}

/* ---- The public address */

static const char *text_of(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

/* An IPv4 address of that type, which every player can reach, or else an IPv6 one, or NULL. */
static const char *find_address(const json_t *list, const char *type) {
    const char *found = NULL;
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *host = text_of(json_array_get(list, i), "address");
        struct ip ip;
        if (strcmp(text_of(json_array_get(list, i), "type"), type) != 0)
            continue;
        if (ip_parse(host, &ip) && ip_is_v4(ip))
            return host;
        found = found ? found : host;
    }
    return found;
}

/* Numbers before names: inside a cloud, a node's public name may resolve to its private address. */
static const char *choose_host(const json_t *status) {
    const json_t *list = json_object_get(status, "addresses");
    const char *host = find_address(list, "ExternalIP");
    if (!host && !find_address(list, "ExternalDNS"))
        host = find_address(list, "InternalIP");
    return host ? host : text_of(status, "address");
}

/* 0 if there is none. */
static uint16_t choose_port(const json_t *status) {
    const json_t *list = json_object_get(status, "ports");
    const json_t *chosen = json_array_get(list, 0);
    for (size_t i = 0; i < json_array_size(list); i++)
        if (strcmp(text_of(json_array_get(list, i), "name"), PORT_NAME) == 0)
            chosen = json_array_get(list, i);
    json_int_t port = json_integer_value(json_object_get(chosen, "port"));
    return port > 0 && port <= UINT16_MAX ? (uint16_t)port : 0;
}

static void warn_of_address(struct agones *agones, const char *host, const char *cause) {
    if (!agones->has_warned_of_address)
        log_warning("agones: no public address from \"%.*s\": %s; until fleet.address gives one, "
                    "other servers cannot send players here",
                    HOST_MAX_BYTES, host, cause);
    agones->has_warned_of_address = true;
}

static void release_lookup(struct name_lookup *lookup) {
    if (atomic_exchange(&lookup->is_released, true))
        free(lookup);
}

static void *look_up(void *argument) {
    struct name_lookup *lookup = argument;
    lookup->cause = address_resolve(lookup->endpoint, &lookup->found);
    release_lookup(lookup);
    return NULL;
}

static struct name_lookup *start_lookup(const char endpoint[ENDPOINT_SIZE]) {
    struct name_lookup *lookup = calloc(1, sizeof *lookup);
    if (!lookup)
        return NULL;
    memcpy(lookup->endpoint, endpoint, ENDPOINT_SIZE);
    pthread_t thread;
    if (thread_start(&thread, "nestd-lookup", look_up, lookup) != 0) {
        free(lookup);
        return NULL;
    }
    pthread_detach(thread);
    return lookup;
}

static struct address choose_address(const struct resolved *found) {
    for (size_t i = 0; i < found->count; i++)
        if (ip_is_v4(found->addresses[i].host))
            return found->addresses[i];
    return found->addresses[0];
}

static void collect_lookup(struct agones *agones) {
    const struct name_lookup *lookup = agones->lookup;
    if (!atomic_load(&lookup->is_released))
        return;
    if (lookup->cause)
        warn_of_address(agones, lookup->endpoint, lookup->cause);
    else
        agones->address = choose_address(&lookup->found);
    release_lookup(agones->lookup);
    agones->lookup = NULL;
}

static const char *find_fault(const char *host, uint16_t port) {
    if (strlen(host) > HOST_MAX_BYTES)
        return "that is too long for a host name";
    return port == 0 ? "the GameServer has no port" : NULL;
}

/* Called with each status until there is an address. A host name is looked up by a thread, and a
 * later call collects the result. */
static void read_address(struct agones *agones, const json_t *status) {
    if (agones->lookup) {
        collect_lookup(agones);
        return;
    }
    const char *host = choose_host(status);
    if (host[0] == '\0') {
        /* Agones may fill it in as late as the step to Ready. */
        const char *state = text_of(status, "state");
        if (strcmp(state, "Ready") == 0 || strcmp(state, "Allocated") == 0)
            warn_of_address(agones, host, "the GameServer has no address");
        return;
    }
    uint16_t port = choose_port(status);
    const char *fault = find_fault(host, port);
    if (fault) {
        warn_of_address(agones, host, fault);
        return;
    }
    char endpoint[ENDPOINT_SIZE] = "";
    (void)snprintf(endpoint, sizeof endpoint, strchr(host, ':') ? "[%.*s]:%u" : "%.*s:%u",
                   HOST_MAX_BYTES, host, port);
    if (ip_parse(host, &(struct ip){0}) && address_parse(endpoint, &agones->address))
        return;
    agones->lookup = start_lookup(endpoint);
    if (!agones->lookup)
        warn_of_address(agones, host, "cannot start a thread to look it up");
}

static void learn_address(struct agones *agones) {
    struct address address = agones->address;
    if (!agones->needs_address || address.port == 0)
        return;
    agones->needs_address = false;
    server_set_public_address(agones->server, address);
    char text[ADDRESS_TEXT_SIZE];
    log_info("agones: players reach this server at %s", address_format(address, text));

    const char *listen = server_settings(agones->server)->server.listen;
    struct address own;
    if (address_parse(listen, &own) && ip_is_loopback(own.host) && !ip_is_loopback(address.host))
        log_warning("agones: server.listen is %s, which nobody outside the pod can reach; listen "
                    "on [::]",
                    listen);
}

/* ---- The state */

static void ask_for(struct agones *agones, enum state state) {
    static const char *const paths[] = {
        [STATE_READY] = "/ready", [STATE_ALLOCATED] = "/allocate", [STATE_SHUTDOWN] = "/shutdown"};
    if (!sidecar_call(agones->channels[FOR_STATE], EVHTTP_REQ_POST, paths[state], "{}"))
        return;
    agones->asked = state;
    agones->is_call_due = false;
}

static void on_state_set(void *context, const json_t *answer) {
    static const char *const names[] = {
        [STATE_READY] = "Ready", [STATE_ALLOCATED] = "Allocated", [STATE_SHUTDOWN] = "Shutdown"};
    struct agones *agones = context;
    if (!answer)
        return;
    log_info("agones: asked to be %s", names[agones->asked]);
    agones->state = agones->asked;
    agones->has_shut_down |= agones->state == STATE_SHUTDOWN;
    if (agones->state == STATE_ALLOCATED)
        agones->allocated_ns = monotonic_ns();
}

/* A matchmaker can allocate a server that is Allocated already, and only the stamp shows that. */
static void note_allocation(struct agones *agones, const json_t *metadata) {
    const json_t *annotations = json_object_get(metadata, "annotations");
    char stamp[STAMP_SIZE] = "";
    (void)snprintf(stamp, sizeof stamp, "%s", text_of(annotations, "agones.dev/last-allocated"));
    if (agones->state != STATE_ALLOCATED || strcmp(stamp, agones->allocation_stamp) != 0)
        agones->allocated_ns = monotonic_ns();
    memcpy(agones->allocation_stamp, stamp, sizeof stamp);
    agones->state = STATE_ALLOCATED;
}

/* The sidecar agrees to a change before it makes it, and forgets it if it restarts. */
static void note_state(struct agones *agones, const json_t *game_server) {
    const char *state = text_of(json_object_get(game_server, "status"), "state");
    if (strcmp(state, "Allocated") == 0)
        note_allocation(agones, json_object_get(game_server, "object_meta"));
    else if (strcmp(state, "Scheduled") == 0 || strcmp(state, "Starting") == 0)
        agones->state = STATE_UNKNOWN;
    else if (strcmp(state, "Ready") == 0 && agones->state == STATE_ALLOCATED)
        agones->state = STATE_READY;
}

static bool awaits_players(const struct agones *agones) {
    return agones->state == STATE_ALLOCATED &&
           (double)(monotonic_ns() - agones->allocated_ns) <
               server_settings(agones->server)->fleet.allocation_seconds * (double)NS_PER_SECOND;
}

/* Ready is asked for only straight after a reading, so that it cannot undo an allocation not yet
 * seen. */
static void correct_state(struct agones *agones) {
    bool is_free = agones->players == 0 && agones->capacity > 0;
    if (is_free && agones->state != STATE_READY && !awaits_players(agones))
        ask_for(agones, STATE_READY);
    else if (agones->players > 0 && agones->state != STATE_ALLOCATED)
        ask_for(agones, STATE_ALLOCATED);
}

/* ---- The counter */

/* The sidecar writes 64-bit numbers as strings. */
static bool is_count(const json_t *counter, const char *key, uint32_t count) {
    char text[sizeof "4294967295"];
    (void)snprintf(text, sizeof text, "%" PRIu32, count);
    return strcmp(text_of(counter, key), text) == 0;
}

static void correct_counter(struct agones *agones, const json_t *status) {
    const json_t *counter = json_object_get(json_object_get(status, "counters"), COUNTER);
    if (!counter && !agones->has_missed_counter)
        log_warning("agones: the GameServer has no counter \"" COUNTER
                    "\", so Agones cannot count them; declare it under spec.counters");
    agones->has_missed_counter = !counter;

    uint32_t count = agones->players;
    uint32_t capacity = agones->capacity > count ? agones->capacity : count;
    if (!counter || (is_count(counter, "count", count) && is_count(counter, "capacity", capacity)))
        return;
    char body[COUNTER_BODY_SIZE];
    (void)snprintf(body, sizeof body, "{\"count\":\"%" PRIu32 "\",\"capacity\":\"%" PRIu32 "\"}",
                   count, capacity);
    sidecar_call(agones->channels[FOR_COUNTER], EVHTTP_REQ_PATCH, "/v1beta1/counters/" COUNTER,
                 body);
}

/* ---- The poll */

static void on_read(void *context, const json_t *game_server) {
    struct agones *agones = context;
    if (!game_server || agones->shutdown_by_ns != 0)
        return;
    const json_t *status = json_object_get(game_server, "status");
    if (!json_is_object(status) && !agones->has_missed_status)
        log_warning("agones: /gameserver: the answer has no status; check that port %u is the "
                    "sidecar's for HTTP",
                    agones->sidecar.port);
    agones->has_missed_status = !json_is_object(status);
    if (agones->has_missed_status)
        return;
    if (agones->needs_address && agones->address.port == 0)
        read_address(agones, status);
    correct_counter(agones, status);
    note_state(agones, game_server);
    correct_state(agones);
}

static void begin_poll(struct agones *agones, uint64_t now_ns) {
    agones->due_ns = now_ns + POLL_INTERVAL_NS;
    agones->is_call_due |= agones->shutdown_by_ns != 0 || agones->state != STATE_ALLOCATED;
    sidecar_call(agones->channels[FOR_HEALTH], EVHTTP_REQ_POST, "/health", "{}");
    sidecar_call(agones->channels[FOR_READ], EVHTTP_REQ_GET, "/gameserver", "");
}

static void call_sidecar(struct agones *agones, uint32_t players, uint64_t now_ns) {
    const struct server *server = agones->server;
    /* Whatever we last read: while the server is Ready, it may be deleted under its players. */
    agones->is_call_due |= players > 0 && agones->players == 0;
    agones->players = players;
    /* With no room to spare, it gets no allocations, and the autoscaler makes up for it. */
    bool is_closed = server_context(server)->is_draining || server_context(server)->is_overloaded;
    agones->capacity = is_closed ? players : server_settings(server)->server.max_players;
    if (now_ns >= agones->due_ns)
        begin_poll(agones, now_ns);

    bool is_shutting_down = agones->shutdown_by_ns != 0;
    if (is_shutting_down && now_ns >= agones->shutdown_by_ns) {
        log_warning(
            "agones: the sidecar did not take the shutdown; Agones will see the exit instead");
        agones->has_shut_down = true;
    } else if (agones->is_call_due && (is_shutting_down || players > 0)) {
        ask_for(agones, is_shutting_down ? STATE_SHUTDOWN : STATE_ALLOCATED);
    }
}

void agones_report_alive(struct agones *agones, uint64_t now_ns) {
    uint32_t players = server_player_count(agones->server);
    if (!agones->has_shut_down)
        call_sidecar(agones, players, now_ns);
    learn_address(agones);

    if (!server_context(agones->server)->is_draining || players > 0)
        agones->drained_since_ns = 0;
    else if (agones->drained_since_ns == 0)
        agones->drained_since_ns = now_ns;
}

uint64_t agones_max_sleep_ns(const struct agones *agones, uint64_t now_ns) {
    return agones->due_ns > now_ns && !server_context(agones->server)->is_draining
               ? agones->due_ns - now_ns
               : 0;
}

/* ---- Stopping */

static void mask_sigterm(int how) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    pthread_sigmask(how, &signals, NULL);
}

void agones_defer_eviction(void) {
    mask_sigterm(SIG_BLOCK);
}

void agones_evict(struct agones *agones, uint64_t now_ns) {
    if (agones->evicted_by_ns != 0)
        return;
    double seconds = server_settings(agones->server)->fleet.drain_seconds;
    log_info("draining on SIGTERM, within %.10g s", seconds);
    agones->evicted_by_ns = now_ns + (uint64_t)(seconds * (double)NS_PER_SECOND);
    uint64_t until_ms; /* of an operator's drain, which may end sooner */
    if (!server_drain_deadline(agones->server, &until_ms) ||
        until_ms * NS_PER_MS > agones->evicted_by_ns)
        server_drain_within(agones->server, seconds, now_ns / NS_PER_MS);
}

bool agones_is_drained(const struct agones *agones, uint64_t now_ns) {
    return (agones->drained_since_ns != 0 && now_ns >= agones->drained_since_ns + LINGER_NS) ||
           (agones->evicted_by_ns != 0 && now_ns >= agones->evicted_by_ns + LINGER_NS);
}

bool agones_shut_down(struct agones *agones, uint64_t now_ns) {
    if (agones->shutdown_by_ns == 0) {
        agones->shutdown_by_ns = now_ns + SHUTDOWN_WITHIN_NS;
        agones->is_call_due = true;
    }
    return agones->has_shut_down;
}

struct agones *agones_create(struct event_base *base, struct server *server) {
    static sidecar_callback *const callbacks[SIDECAR_CHANNELS] = {
        [FOR_READ] = on_read, [FOR_STATE] = on_state_set};
    mask_sigterm(SIG_UNBLOCK);
    struct agones *agones = calloc(1, sizeof *agones);
    if (!agones)
        return NULL;
    agones->sidecar = (struct sidecar){.base = base, .port = agones_port()};
    agones->server = server;
    agones->needs_address = server_settings(server)->fleet.address[0] == '\0';
    for (int i = 0; i < SIDECAR_CHANNELS; i++) {
        agones->channels[i] = sidecar_channel_create(&agones->sidecar, callbacks[i], agones);
        if (!agones->channels[i]) {
            agones_destroy(agones);
            return NULL;
        }
    }
    return agones;
}

void agones_destroy(struct agones *agones) {
    if (!agones)
        return;
    for (int i = 0; i < SIDECAR_CHANNELS; i++)
        sidecar_channel_destroy(agones->channels[i]);
    if (agones->lookup)
        release_lookup(agones->lookup);
    free(agones);
}
