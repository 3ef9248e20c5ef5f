/* Taking in the server's Welcome, and answering questions about the room that it opened. */
#include <stdlib.h>
#include <string.h>

#include "client/client.h"
#include "client/untrusted.h"

enum { TICK_RATE_MAX = 1000, GRACE_MAX_SECONDS = 24 * 60 * 60 };
static const int64_t UNIX_MAX_MS = INT64_MAX / 2;

/* A Welcome is read into this first, so that a bad one leaves the last room as it was. */
struct arrival {
    struct shared_map *map;
    struct slot_history *slots;
    struct newest_record *newest;
    struct room_view view;
    struct holdings holdings;
};

static bool rules_are_sane(const Nest__Rules *rules) {
    const double measures[] = {
        rules->max_walk_speed,   rules->max_push_speed, rules->pickup_distance,
        rules->pickup_tolerance, rules->catch_distance, rules->carry_lift,
        rules->bat_range,        rules->bat_knockback,  rules->trap_trigger_radius,
    };
    for (size_t i = 0; i < sizeof measures / sizeof measures[0]; i++)
        if (!is_measure(measures[i]))
            return false;
    return rules->tick_rate >= 1 && rules->tick_rate <= TICK_RATE_MAX && rules->room_size >= 1 &&
           rules->room_size <= ROOM_SIZE_MAX && fabs(rules->bat_cone_dot) <= 1 &&
           rules->base_slots <= BASE_SLOTS_MAX && rules->grace_seconds >= 0 &&
           rules->grace_seconds <= GRACE_MAX_SECONDS;
}

static struct nest_rules rules_from_message(const Nest__Rules *rules) {
    return (struct nest_rules){
        .tick_rate = rules->tick_rate,
        .room_size = rules->room_size,
        .max_walk_speed = rules->max_walk_speed,
        .max_push_speed = rules->max_push_speed,
        .hold_ticks = rules->hold_ticks,
        .pickup_cooldown_ticks = rules->pickup_cooldown_ticks,
        .pickup_distance = rules->pickup_distance,
        .pickup_tolerance = rules->pickup_tolerance,
        .awake_delay_ticks = rules->awake_delay_ticks,
        .stuns_per_theft = rules->stuns_per_theft,
        .catch_distance = rules->catch_distance,
        .carry_lift = rules->carry_lift,
        .bat_range = rules->bat_range,
        .bat_cone_dot = rules->bat_cone_dot,
        .bat_knockback = rules->bat_knockback,
        .bat_cooldown_ticks = rules->bat_cooldown_ticks,
        .bat_usable_while_carrying = rules->bat_usable_while_carrying,
        .bat_hits_players = rules->bat_hits_players,
        .trap_requires_carried_egg = rules->trap_requires_carried_egg,
        .trap_requires_chased = rules->trap_requires_chased,
        .trap_cooldown_ticks = rules->trap_cooldown_ticks,
        .trap_arm_ticks = rules->trap_arm_ticks,
        .trap_max_per_player = rules->trap_max_per_player,
        .trap_trigger_radius = rules->trap_trigger_radius,
        .base_slots = rules->base_slots,
        .inventory_size = rules->inventory_size,
        .treadmill_max_level = rules->treadmill_max_level,
        .grace_seconds = rules->grace_seconds,
    };
}

static bool welcome_is_sane(const Nest__Welcome *welcome) {
    return welcome->version == NEST__PROTOCOL__PROTOCOL_VERSION && welcome->you != 0 &&
           is_text(welcome->room, ROOM_NAME_SIZE) && welcome->rules &&
           rules_are_sane(welcome->rules) && welcome->state && welcome->slot_count >= 1 &&
           welcome->slot_count <= SNAPSHOT_SLOTS_MAX && welcome->ticket.len == TICKET_BYTES &&
           is_text(welcome->room_instance, ROOM_INSTANCE_SIZE) && welcome->unix_ms >= 0 &&
           welcome->unix_ms <= UNIX_MAX_MS;
}

static bool is_new_guest(const struct identity *identity) {
    return !identity->has_secret && !identity->token[0];
}

static enum nest_error read_room(struct nest_client *client, const Nest__Welcome *welcome,
                                 struct arrival *arrival) {
    arrival->slots = calloc(welcome->slot_count, sizeof *arrival->slots);
    arrival->newest = calloc(welcome->slot_count, sizeof *arrival->newest);
    if (!arrival->slots || !arrival->newest ||
        !room_view_init(&arrival->view, &arrival->map->view, welcome->rules->room_size))
        return NEST_ERROR_NO_MEMORY;

    struct nest_event joined = {
        .kind = NEST_EVENT_JOINED,
        .tick = welcome->state->tick,
        .entity = welcome->you,
        .change = welcome->resumed ? NEST_ARRIVED_RESUMED : NEST_ARRIVED_AFRESH,
        .text = welcome->room,
    };
    enum nest_error error = event_queue_add(&client->events, &joined);
    if (!error)
        error = room_view_update(&arrival->view, welcome->state, true, &client->events);
    if (!error && !room_view_find_player(&arrival->view, welcome->you))
        error = NEST_ERROR_BAD_MESSAGE;
    return error;
}

/* The caller sees all of a welcome or none of it. */
static enum nest_error read_arrival(struct nest_client *client, const Nest__Welcome *welcome,
                                    struct arrival *arrival) {
    enum nest_error error = holdings_read(&arrival->holdings, welcome->profile);
    if (!error)
        error = map_acquire(&client->socket->maps, welcome->map, &arrival->map);
    if (error)
        return error;

    /* Their nests and pets are places in the old map's lists. */
    if (arrival->map != client->map)
        event_queue_discard(&client->events, NEST_EVENT_EGG);

    size_t written_before = client->events.written;
    error = read_room(client, welcome, arrival);
    if (!error && client->map)
        error = client_confirm_missed(client, &arrival->holdings);
    if (error)
        client->events.written = written_before;
    return error;
}

static void exchange(struct nest_client *client, struct arrival *arrival) {
    struct arrival old = {client->map, client->slots, client->newest, client->view,
                          client->holdings};
    client->map = arrival->map;
    client->slots = arrival->slots;
    client->newest = arrival->newest;
    client->view = arrival->view;
    client->holdings = arrival->holdings;
    *arrival = old;
}

static void keep_credentials(struct identity *identity, const Nest__Welcome *welcome) {
    if (is_new_guest(identity)) {
        memcpy(identity->secret, welcome->secret.data, SECRET_BYTES);
        identity->has_secret = true;
    }
    if (identity->has_next_secret && welcome->secret_replaced)
        memcpy(identity->secret, identity->next_secret, SECRET_BYTES);
    identity->has_next_secret = false;
    memcpy(identity->ticket, welcome->ticket.data, TICKET_BYTES);
    identity->has_ticket = true;
    identity->has_pass = false;
}

static void start_playing(struct nest_client *client, const Nest__Welcome *welcome) {
    client->reconnects += client->state == NEST_RECONNECTING;
    client->state = NEST_PLAYING;
    if (client->is_holding_on)
        client->failures = 0; /* they were no fault of the link's */
    client->is_holding_on = client->has_server_stopped = client->was_token_refused = false;
    client->hold_seconds = 0;
    client->attempt.phase = PHASE_WELCOMED;
    client->welcomed_ms = client->socket->now_ms;
    client->welcomed_unix_ms = welcome->unix_ms;
    client->entity = welcome->you;
    client->slot_count = welcome->slot_count;
    client->rules = rules_from_message(welcome->rules);
    client->prediction =
        (struct prediction){.terrain = &client->map->terrain, .tick_rate = client->rules.tick_rate};
    memcpy(client->room, welcome->room, strlen(welcome->room) + 1);
    memcpy(client->room_instance, welcome->room_instance, strlen(welcome->room_instance) + 1);
}

enum nest_error client_read_welcome(struct nest_client *client, const Nest__Welcome *welcome) {
    if (!welcome_is_sane(welcome) ||
        (is_new_guest(&client->identity) && welcome->secret.len != SECRET_BYTES))
        return NEST_ERROR_BAD_MESSAGE;

    struct arrival arrival = {0};
    enum nest_error error = read_arrival(client, welcome, &arrival);
    if (!error)
        exchange(client, &arrival);
    room_view_free(&arrival.view);
    holdings_free(&arrival.holdings);
    map_release(&client->socket->maps, arrival.map);
    free(arrival.slots);
    free(arrival.newest);
    if (error)
        return error;

    display_clear(&client->display);
    keep_credentials(&client->identity, welcome);
    course_arrive(&client->course);
    start_playing(client, welcome);
    return client_repeat_orders(client);
}

enum nest_error client_read_rules(struct nest_client *client, const Nest__Rules *rules) {
    /* Clocks and arrays were made to the measure of these three. */
    if (!rules_are_sane(rules) || rules->tick_rate != client->rules.tick_rate ||
        rules->room_size != client->rules.room_size ||
        rules->base_slots != client->rules.base_slots)
        return NEST_ERROR_BAD_MESSAGE;
    client->rules = rules_from_message(rules);
    struct nest_event event = {.kind = NEST_EVENT_RULES, .tick = client->prediction.server_tick};
    return event_queue_add(&client->events, &event);
}

const struct nest_rules *nest_client_rules(const struct nest_client *client) {
    return client->map ? &client->rules : NULL;
}

const struct nest_map *nest_client_map(const struct nest_client *client) {
    return client->map ? &client->map->view : NULL;
}

const char *nest_client_room(const struct nest_client *client) {
    return client->map ? client->room : NULL;
}

const char *nest_client_room_instance(const struct nest_client *client) {
    return client->map ? client->room_instance : NULL;
}

const struct nest_player *nest_client_players(const struct nest_client *client, uint32_t *count) {
    *count = client->view.player_count;
    return client->view.players;
}

const struct nest_player *nest_client_find_player(const struct nest_client *client,
                                                  uint32_t entity) {
    return room_view_find_player(&client->view, entity);
}

const struct nest_egg *nest_client_eggs(const struct nest_client *client, uint32_t *count) {
    *count = client->map ? client->map->view.nest_count : 0;
    return client->view.eggs;
}

const struct nest_trap *nest_client_traps(const struct nest_client *client, uint32_t *count) {
    *count = client->view.trap_count;
    return client->view.traps;
}

const struct nest_chassis *nest_client_chassis(const struct nest_client *client, uint32_t *count) {
    *count = client->view.map ? client->view.map->chassis_count : 0;
    return client->view.chassis;
}

bool nest_client_special_event_runs(const struct nest_client *client, uint32_t index) {
    const struct room_view *view = &client->view;
    return view->map && index < view->map->special_event_count &&
           view->special_events_running[index];
}

uint32_t nest_client_next_reset_tick(const struct nest_client *client) {
    return client->view.next_reset_tick;
}
