/* Taking in the server's Welcome, and answering questions about the room that it opened. */
#include <stdlib.h>
#include <string.h>

#include "client/client.h"
#include "client/untrusted.h"

enum { TICK_RATE_MAX = 1000 };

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
           rules->room_size <= ROOM_SIZE_MAX && fabs(rules->bat_cone_dot) <= 1;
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
    };
}

static bool welcome_is_sane(const Nest__Welcome *welcome) {
    return welcome->version == NEST__PROTOCOL__PROTOCOL_VERSION && welcome->you != 0 &&
           is_text(welcome->room, ROOM_NAME_SIZE) && welcome->rules &&
           rules_are_sane(welcome->rules) && welcome->state && welcome->slot_count >= 1 &&
           welcome->slot_count <= SNAPSHOT_SLOTS_MAX;
}

static enum nest_error enter_room(struct nest_client *client, const Nest__Welcome *welcome,
                                  const struct nest_map *map) {
    client->slots = calloc(welcome->slot_count, sizeof *client->slots);
    if (!client->slots || !room_view_init(&client->view, map, welcome->rules->room_size))
        return NEST_ERROR_NO_MEMORY;

    struct nest_event joined = {.kind = NEST_EVENT_JOINED,
                                .tick = welcome->state->tick,
                                .entity = welcome->you,
                                .text = welcome->room};
    enum nest_error error = event_queue_add(&client->events, &joined);
    if (!error)
        error = room_view_update(&client->view, welcome->state, true, &client->events);
    if (!error && !room_view_find_player(&client->view, welcome->you))
        error = NEST_ERROR_BAD_MESSAGE;
    return error;
}

enum nest_error client_read_welcome(struct nest_client *client, const Nest__Welcome *welcome) {
    if (!welcome_is_sane(welcome))
        return NEST_ERROR_BAD_MESSAGE;
    struct shared_map *map;
    enum nest_error error = map_acquire(&client->socket->maps, welcome->map, &map);
    if (error)
        return error;

    /* The caller sees all of a welcome or none of it. */
    error = enter_room(client, welcome, &map->view);
    if (error) {
        event_queue_free(&client->events);
        room_view_free(&client->view);
        map_release(&client->socket->maps, map);
        return error;
    }

    client->state = NEST_PLAYING;
    client->entity = welcome->you;
    client->map = map;
    client->slot_count = welcome->slot_count;
    client->rules = rules_from_message(welcome->rules);
    client->prediction.terrain = &map->terrain;
    client->prediction.tick_rate = client->rules.tick_rate;
    memcpy(client->room, welcome->room, strlen(welcome->room) + 1);
    return NEST_OK;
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

uint32_t nest_client_next_reset_tick(const struct nest_client *client) {
    return client->view.next_reset_tick;
}
