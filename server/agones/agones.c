#include "server/agones/agones.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "server/agones/agones_address.h"
#include "server/agones/sidecar.h"
#include "server/util/log.h"
#include "server/util/monotonic.h"

#define ROUND_NS (2 * NS_PER_SECOND)
#define LEAVE_WITHIN_NS (5 * NS_PER_SECOND)
#define COUNTER "players"

enum { STAMP_SIZE = 64, COUNTER_BODY_SIZE = 64 };

enum state { STATE_UNKNOWN, STATE_READY, STATE_ALLOCATED, STATE_SHUTDOWN };

/* A line each, so that a call that hangs cannot hold up a health ping. */
enum { LINE_HEALTH, LINE_READ, LINE_STATE, LINE_COUNTER, LINE_COUNT };

struct agones {
    struct sidecar sidecar;
    struct sidecar_line *lines[LINE_COUNT];
    struct agones_report report;
    uint64_t due_ns;

    enum state state; /* as last read or set */
    enum state asked; /* by the latest call on LINE_STATE */
    bool owes_call;   /* for a change that should not wait for the next round */
    uint64_t allocated_ns;
    char allocation_stamp[STAMP_SIZE];
    uint64_t leave_by_ns; /* 0 until it leaves */
    bool has_left;

    struct agones_address address;
    bool needs_address, has_missed_status, has_missed_counter;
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

/* ---- The state */

static void ask_for(struct agones *agones, enum state state) {
    static const char *const paths[] = {
        [STATE_READY] = "/ready", [STATE_ALLOCATED] = "/allocate", [STATE_SHUTDOWN] = "/shutdown"};
    if (sidecar_is_busy(agones->lines[LINE_STATE]))
        return;
    agones->asked = state;
    agones->owes_call = false;
    sidecar_call(agones->lines[LINE_STATE], EVHTTP_REQ_POST, paths[state], "{}");
}

static void on_state_set(void *context, const json_t *answer) {
    static const char *const names[] = {
        [STATE_READY] = "Ready", [STATE_ALLOCATED] = "Allocated", [STATE_SHUTDOWN] = "Shutdown"};
    struct agones *agones = context;
    if (!answer)
        return;
    log_info("agones: asked to be %s", names[agones->asked]);
    agones->state = agones->asked;
    agones->has_left |= agones->state == STATE_SHUTDOWN;
    if (agones->state == STATE_ALLOCATED)
        agones->allocated_ns = monotonic_ns();
}

static bool is_text(const json_t *value, const char *text) {
    return json_is_string(value) && strcmp(json_string_value(value), text) == 0;
}

/* A matchmaker can allocate a server that is Allocated already, and only the stamp shows that. */
static void note_allocation(struct agones *agones, const json_t *metadata) {
    const json_t *annotations = json_object_get(metadata, "annotations");
    const char *text = json_string_value(json_object_get(annotations, "agones.dev/last-allocated"));
    char stamp[STAMP_SIZE] = "";
    (void)snprintf(stamp, sizeof stamp, "%s", text ? text : "");
    if (agones->state != STATE_ALLOCATED || strcmp(stamp, agones->allocation_stamp) != 0)
        agones->allocated_ns = monotonic_ns();
    memcpy(agones->allocation_stamp, stamp, sizeof stamp);
    agones->state = STATE_ALLOCATED;
}

/* The sidecar agrees to a change before it makes it, and forgets it if it restarts. */
static void note_state(struct agones *agones, const json_t *game_server) {
    const json_t *state = json_object_get(json_object_get(game_server, "status"), "state");
    if (is_text(state, "Allocated"))
        note_allocation(agones, json_object_get(game_server, "object_meta"));
    else if (is_text(state, "Scheduled") || is_text(state, "Starting"))
        agones->state = STATE_UNKNOWN;
    else if (is_text(state, "Ready") && agones->state == STATE_ALLOCATED)
        agones->state = STATE_READY;
}

static bool awaits_players(const struct agones *agones) {
    return agones->state == STATE_ALLOCATED &&
           (double)(monotonic_ns() - agones->allocated_ns) <
               agones->report.allocation_seconds * (double)NS_PER_SECOND;
}

/* Ready is asked for only straight after a reading, lest it undo an allocation not yet seen. */
static void correct_state(struct agones *agones) {
    bool is_spare = agones->report.players == 0 && agones->report.capacity > 0;
    if (is_spare && agones->state != STATE_READY && !awaits_players(agones))
        ask_for(agones, STATE_READY);
    else if (agones->report.players > 0 && agones->state != STATE_ALLOCATED)
        ask_for(agones, STATE_ALLOCATED);
}

/* ---- The counter */

/* The sidecar writes 64-bit numbers as strings. */
static bool is_count(const json_t *value, uint32_t count) {
    char text[sizeof "4294967295"];
    (void)snprintf(text, sizeof text, "%" PRIu32, count);
    return is_text(value, text);
}

static void correct_counter(struct agones *agones, const json_t *status) {
    const json_t *counter = json_object_get(json_object_get(status, "counters"), COUNTER);
    if (!counter && !agones->has_missed_counter)
        log_warning("agones: the GameServer has no counter \"" COUNTER
                    "\", so Agones cannot count them; declare it under spec.counters");
    agones->has_missed_counter = !counter;

    uint32_t count = agones->report.players;
    uint32_t capacity = agones->report.capacity > count ? agones->report.capacity : count;
    if (!counter || sidecar_is_busy(agones->lines[LINE_COUNTER]) ||
        (is_count(json_object_get(counter, "count"), count) &&
         is_count(json_object_get(counter, "capacity"), capacity)))
        return;
    char body[COUNTER_BODY_SIZE];
    (void)snprintf(body, sizeof body, "{\"count\":\"%" PRIu32 "\",\"capacity\":\"%" PRIu32 "\"}",
                   count, capacity);
    sidecar_call(agones->lines[LINE_COUNTER], EVHTTP_REQ_PATCH, "/v1beta1/counters/" COUNTER, body);
}

/* ---- The round */

static void on_read(void *context, const json_t *game_server) {
    struct agones *agones = context;
    if (!game_server || agones->leave_by_ns != 0)
        return;
    const json_t *status = json_object_get(game_server, "status");
    if (!json_is_object(status) && !agones->has_missed_status)
        log_warning("agones: /gameserver: the answer has no status; check that port %u is the "
                    "sidecar's for HTTP",
                    agones->sidecar.port);
    agones->has_missed_status = !json_is_object(status);
    if (agones->has_missed_status)
        return;
    if (agones->needs_address && agones->address.found.port == 0)
        agones_address_read(&agones->address, status);
    correct_counter(agones, status);
    note_state(agones, game_server);
    correct_state(agones);
}

static void call_if_free(struct sidecar_line *line, enum evhttp_cmd_type method, const char *path,
                         const char *body) {
    if (!sidecar_is_busy(line))
        sidecar_call(line, method, path, body);
}

static void begin_round(struct agones *agones, uint64_t now_ns) {
    agones->due_ns = now_ns + ROUND_NS;
    agones->owes_call |= agones->leave_by_ns != 0 || agones->state != STATE_ALLOCATED;
    call_if_free(agones->lines[LINE_HEALTH], EVHTTP_REQ_POST, "/health", "{}");
    call_if_free(agones->lines[LINE_READ], EVHTTP_REQ_GET, "/gameserver", NULL);
}

static void give_up_leaving(struct agones *agones) {
    log_warning("agones: the sidecar did not take the shutdown; Agones will see the exit instead");
    agones->has_left = true;
}

void agones_report_alive(struct agones *agones, struct agones_report report, uint64_t now_ns) {
    if (agones->has_left)
        return;
    /* Whatever we last read: while the server is Ready, it may be deleted under its players. */
    agones->owes_call |= report.players > 0 && agones->report.players == 0;
    agones->report = report;
    if (now_ns >= agones->due_ns)
        begin_round(agones, now_ns);

    bool is_leaving = agones->leave_by_ns != 0;
    if (is_leaving && now_ns >= agones->leave_by_ns)
        give_up_leaving(agones);
    else if (agones->owes_call && (is_leaving || report.players > 0))
        ask_for(agones, is_leaving ? STATE_SHUTDOWN : STATE_ALLOCATED);
}

uint64_t agones_due_ns(const struct agones *agones) {
    return agones->due_ns;
}

struct address agones_public_address(const struct agones *agones) {
    return agones->address.found;
}

void agones_leave(struct agones *agones, uint64_t now_ns) {
    if (agones->leave_by_ns != 0)
        return;
    agones->leave_by_ns = now_ns + LEAVE_WITHIN_NS;
    agones->owes_call = true;
}

bool agones_has_left(const struct agones *agones) {
    return agones->has_left;
}

struct agones *agones_create(struct event_base *base, bool needs_address) {
    static sidecar_callback *const callbacks[LINE_COUNT] = {
        [LINE_READ] = on_read, [LINE_STATE] = on_state_set};
    struct agones *agones = calloc(1, sizeof *agones);
    if (!agones)
        return NULL;
    agones->sidecar = (struct sidecar){.base = base, .port = agones_port()};
    agones->needs_address = needs_address;
    for (int i = 0; i < LINE_COUNT; i++) {
        agones->lines[i] = sidecar_line_create(&agones->sidecar, callbacks[i], agones);
        if (!agones->lines[i]) {
            agones_destroy(agones);
            return NULL;
        }
    }
    return agones;
}

void agones_destroy(struct agones *agones) {
    if (!agones)
        return;
    for (int i = 0; i < LINE_COUNT; i++)
        sidecar_line_destroy(agones->lines[i]);
    agones_address_abandon(&agones->address);
    free(agones);
}
