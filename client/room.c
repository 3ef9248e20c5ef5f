/* What the reliable channel has said of the room: the Welcome that opens it, its rules, and the
 * events that change its players, eggs, traps and chassis. */
#include <stdlib.h>
#include <string.h>

#include "client/client.h"
#include "client/untrusted.h"
#include "proto/portable.h"

enum { TRAPS_MAX = 1024, ATTRIBUTE_VALUES_MAX = 64 * ROOM_SIZE_MAX };
enum { TICK_RATE_MAX = 1000, GRACE_MAX_SECONDS = 24 * 60 * 60 };
static const int64_t UNIX_MAX_MS = INT64_MAX / 2;

struct attribute_value {
    uint32_t entity;
    int64_t value;
    char name[WORLD_NAME_SIZE];
};

struct nc_room {
    const struct nest_map *map;
    uint32_t player_count, player_capacity, trap_count, attribute_count;
    struct nest_player *players;
    struct attribute_value *attributes; /* of all the players */
    struct nest_egg *eggs;
    struct nest_trap *traps;
    struct nest_chassis *chassis;
    bool *special_events_running;
    uint32_t next_reset_tick;
    char name[ROOM_NAME_SIZE];
    uint32_t entities[ROOM_SIZE_MAX]; /* those of `players`, side by side for searching */
};

const size_t nc_room_bytes = sizeof(struct nc_room);

/* ---- Events. Each is checked, applied, and described for the caller. */

static struct nest_player *find_player(const struct nc_room *room, uint32_t entity) {
    for (uint32_t i = 0; i < room->player_count; i++)
        if (room->entities[i] == entity)
            return &room->players[i];
    return NULL;
}

static struct attribute_value *find_attribute(const struct nc_room *room, uint32_t entity,
                                              const char *name) {
    for (uint32_t i = 0; i < room->attribute_count; i++)
        if (room->attributes[i].entity == entity && strcmp(room->attributes[i].name, name) == 0)
            return &room->attributes[i];
    return NULL;
}

/* Reloads may bring new names without end, so those that mods no longer define take no room. */
void nc_room_forget_attribute(struct nest_client *client, const char *name) {
    struct nc_room *room = client->room;
    for (uint32_t i = room->attribute_count; i-- > 0;)
        if (strcmp(room->attributes[i].name, name) == 0)
            room->attributes[i] = room->attributes[--room->attribute_count];
}

static enum nest_error store_attribute(struct nc_room *room, const struct nest_event *event) {
    struct attribute_value *stored = find_attribute(room, event->entity, event->text);
    if (event->change == NEST_SAE_OTHER && event->number == 0) { /* as it reads when absent */
        if (stored)
            *stored = room->attributes[--room->attribute_count];
        return NEST_OK;
    }
    if (!stored) {
        if (room->attribute_count == ATTRIBUTE_VALUES_MAX)
            return NEST_ERROR_BAD_MESSAGE;
        stored = grow_list(room->attributes, room->attribute_count, sizeof *stored);
        if (!stored)
            return NEST_ERROR_NO_MEMORY;
        room->attributes = stored;
        stored += room->attribute_count++;
        stored->entity = event->entity;
        memcpy(stored->name, event->text, strlen(event->text) + 1);
    }
    stored->value = event->number;
    return NEST_OK;
}

/* The three that have a field in nest_player. Any other is known by its name alone. */
static enum nest_attribute attribute_named(const char *name) {
    for (enum attribute attribute = 0; attribute <= ATTRIBUTE_KNOCKED_UNTIL; attribute++)
        if (strcmp(name, attribute_name(attribute)) == 0)
            return (enum nest_attribute)attribute;
    return NEST_SAE_OTHER;
}

static enum nest_error apply_attribute(struct nc_room *room, const Nest__Attribute *message,
                                       struct nest_event *event) {
    enum nest_attribute attribute = attribute_named(message->name);
    bool is_flag = message->value_case == NEST__ATTRIBUTE__VALUE_FLAG;
    bool is_number = message->value_case == NEST__ATTRIBUTE__VALUE_NUMBER;
    if (attribute != NEST_SAE_OTHER &&
        !(attribute_is_flag((enum attribute)attribute) ? is_flag : is_number))
        return NEST_ERROR_BAD_MESSAGE;

    *event = EVENT(ATTRIBUTE, .entity = message->entity, .change = attribute,
                   .number = is_flag ? message->flag != 0 : message->number, .text = message->name);

    struct nest_player *player = find_player(room, message->entity);
    if (!player)
        return NEST_OK;
    if (attribute == NEST_SAE_CARRYING)
        player->carrying = event->number;
    else if (attribute == NEST_SAE_CHASED)
        player->chased = event->number;
    else if (attribute == NEST_SAE_KNOCKED_UNTIL)
        player->knocked_until_ms = event->number;
    return store_attribute(room, event);
}

static struct nest_player *add_player(struct nc_room *room, const Nest__Player *message) {
    if (message->entity == 0 || find_player(room, message->entity) ||
        room->player_count == room->player_capacity || !is_text(message->name, PLAYER_NAME_SIZE))
        return NULL;
    /* A map need not have bases, but one that has them has one for everybody. */
    if (message->base_index > 0 && message->base_index >= room->map->base_count)
        return NULL;

    room->entities[room->player_count] = message->entity;
    struct nest_player *player = &room->players[room->player_count++];
    *player = (struct nest_player){.entity = message->entity, .base_index = message->base_index};
    memcpy(player->name, message->name, strlen(message->name));
    return player;
}

static enum nest_error apply_player(struct nc_room *room, const Nest__Player *message,
                                    struct nest_event *event) {
    struct nest_player *player = message->change == NEST__PLAYER__CHANGE__JOINED
                                     ? add_player(room, message)
                                     : find_player(room, message->entity);
    if (!player)
        return NEST_ERROR_BAD_MESSAGE;

    /* One who leaves is moved just past the end, where the name lasts until it has been queued. */
    if (message->change == NEST__PLAYER__CHANGE__LEFT) {
        struct nest_player leaver = *player;
        *player = room->players[--room->player_count];
        room->entities[player - room->players] = player->entity;
        player = &room->players[room->player_count];
        *player = leaver;
        for (uint32_t i = room->attribute_count; i-- > 0;)
            if (room->attributes[i].entity == leaver.entity)
                room->attributes[i] = room->attributes[--room->attribute_count];
    }
    *event =
        EVENT(PLAYER, .entity = message->entity, .change = message->change, .text = player->name);
    return NEST_OK;
}

static enum nest_error apply_egg(struct nc_room *room, const Nest__Egg *message,
                                 struct nest_event *event) {
    const struct nest_map *map = room->map;
    struct nest_egg egg = {.id = message->id,
                           .nest = message->nest,
                           .state = message->state,
                           .pet = message->pet,
                           .weight_grams = message->weight_grams,
                           .holder = message->holder,
                           .mark = message->mark};
    if (egg.nest >= map->nest_count || egg.state > NEST_EGG_HAULED || egg.pet >= map->pet_count ||
        egg.mark > map->mark_count)
        return NEST_ERROR_BAD_MESSAGE;
    egg.position = map->nests[egg.nest].position;
    if (egg.state == NEST_EGG_DROPPED && !point_from_message(message->position, &egg.position))
        return NEST_ERROR_BAD_MESSAGE;

    *event = EVENT(EGG, .entity = egg.holder, .change = message->change, .egg = egg);
    room->eggs[egg.nest] = egg;
    return NEST_OK;
}

static void apply_chase(struct nc_room *room, const Nest__Chase *message,
                        struct nest_event *event) {
    struct nest_player *thief = find_player(room, message->thief);
    if (thief && message->change == NEST__CHASE__CHANGE__BEGAN)
        thief->chaser = message->guardian;
    else if (thief && thief->chaser == message->guardian)
        thief->chaser = 0;

    *event = EVENT(CHASE, .entity = message->thief, .other = message->guardian,
                   .change = message->change);
}

static enum nest_error apply_trap(struct nc_room *room, const Nest__Trap *message,
                                  struct nest_event *event) {
    struct nest_trap trap = {
        .id = message->id, .owner = message->owner, .armed_tick = message->armed_tick};
    bool placed = message->change == NEST__TRAP__CHANGE__PLACED;
    if ((placed || message->position) && !point_from_message(message->position, &trap.position))
        return NEST_ERROR_BAD_MESSAGE;

    for (uint32_t i = 0; !placed && i < room->trap_count; i++) {
        if (room->traps[i].id == trap.id) {
            trap = room->traps[i];
            room->traps[i] = room->traps[--room->trap_count];
            break;
        }
    }
    *event = EVENT(TRAP, .entity = trap.owner, .other = message->victim, .change = message->change,
                   .trap = trap);
    if (!placed)
        return NEST_OK;
    if (room->trap_count == TRAPS_MAX)
        return NEST_ERROR_BAD_MESSAGE;
    struct nest_trap *traps = grow_list(room->traps, room->trap_count, sizeof *traps);
    if (!traps)
        return NEST_ERROR_NO_MEMORY;
    room->traps = traps;
    traps[room->trap_count++] = trap;
    return NEST_OK;
}

static enum nest_error apply_chassis(struct nc_room *room, const Nest__Chassis *message,
                                     struct nest_event *event) {
    struct nest_chassis chassis = {.wearer = message->wearer};
    if (message->index >= room->map->chassis_count ||
        (chassis.wearer != 0 && !nest_map_find_creature(room->map, chassis.wearer)) ||
        ((chassis.wearer == 0 || message->position) &&
         !point_from_message(message->position, &chassis.position)))
        return NEST_ERROR_BAD_MESSAGE;
    room->chassis[message->index] = chassis;
    *event = EVENT(CHASSIS, .entity = chassis.wearer, .number = message->index);
    return NEST_OK;
}

static enum nest_error apply_special_event(struct nc_room *room, const Nest__SpecialEvent *message,
                                           struct nest_event *event) {
    if (message->index >= room->map->special_event_count)
        return NEST_ERROR_BAD_MESSAGE;
    room->special_events_running[message->index] = message->running != 0;
    *event = EVENT(SPECIAL, .change = message->running != 0, .number = message->index,
                   .text = room->map->special_events[message->index].name);
    return NEST_OK;
}

static enum nest_error apply(struct nc_room *room, const Nest__Event *message,
                             struct nest_event *event) {
    switch (message->body_case) {
    case NEST__EVENT__BODY_ATTRIBUTE:
        return apply_attribute(room, message->attribute, event);
    case NEST__EVENT__BODY_PLAYER:
        return apply_player(room, message->player, event);
    case NEST__EVENT__BODY_EGG:
        return apply_egg(room, message->egg, event);
    case NEST__EVENT__BODY_CHASE:
        apply_chase(room, message->chase, event);
        return NEST_OK;
    case NEST__EVENT__BODY_TRAP:
        return apply_trap(room, message->trap, event);
    case NEST__EVENT__BODY_CHASSIS:
        return apply_chassis(room, message->chassis, event);
    case NEST__EVENT__BODY_SPECIAL_EVENT:
        return apply_special_event(room, message->special_event, event);
    case NEST__EVENT__BODY_CAUGHT:
        *event = EVENT(CATCH, .entity = message->caught->player, .other = message->caught->catcher);
        return take_name(&event->text, message->caught->catcher_name,
                         message->caught->catcher_full_name)
                   ? NEST_OK
                   : NEST_ERROR_BAD_MESSAGE;
    case NEST__EVENT__BODY_SWING:
        *event =
            EVENT(SWING, .entity = message->swing->player, .number = message->swing->direction);
        return NEST_OK;
    case NEST__EVENT__BODY_HIT:
        *event = EVENT(HIT, .entity = message->hit->player, .other = message->hit->target);
        return NEST_OK;
    case NEST__EVENT__BODY_ENRAGED:
        *event = EVENT(ENRAGED, .entity = message->enraged->guardian);
        return NEST_OK;
    case NEST__EVENT__BODY_NEXT_RESET:
        *event = EVENT(NEXT_RESET, .number = message->next_reset->tick);
        room->next_reset_tick = message->next_reset->tick;
        return NEST_OK;
    default:
        return NEST_ERROR_BAD_MESSAGE;
    }
}

/* An event of a new kind, or an attribute with a new kind of value or of name. */
static bool is_from_a_newer_server(const Nest__Event *message) {
    if (message->body_case != NEST__EVENT__BODY_ATTRIBUTE)
        return message->body_case == NEST__EVENT__BODY__NOT_SET;
    const Nest__Attribute *attribute = message->attribute;
    return attribute_named(attribute->name) == NEST_SAE_OTHER &&
           (attribute->value_case == NEST__ATTRIBUTE__VALUE__NOT_SET ||
            !is_text(attribute->name, WORLD_NAME_SIZE));
}

/* A Welcome without a map names each attribute once. */
static void inherit_name(Nest__Event *message, const Nest__Event *previous) {
    if (message->body_case == NEST__EVENT__BODY_ATTRIBUTE &&
        previous->body_case == NEST__EVENT__BODY_ATTRIBUTE && message->attribute->name[0] == '\0')
        message->attribute->name = previous->attribute->name;
}

static enum nest_error apply_update(struct nc_room *room, const Nest__Update *update, bool initial,
                                    struct event_queue *queue) {
    for (size_t i = 0; i < update->n_events; i++) {
        if (initial && i > 0)
            inherit_name(update->events[i], update->events[i - 1]);
        if (is_from_a_newer_server(update->events[i]) ||
            update->events[i]->body_case == NEST__EVENT__BODY_TOOL_USED) /* mods.c reads those */
            continue;
        struct nest_event event = {0};
        enum nest_error error = apply(room, update->events[i], &event);
        event.tick = update->tick;
        event.initial = initial;
        if (!error)
            error = nc_event_queue_add(queue, &event);
        if (error)
            return error;
    }
    return NEST_OK;
}

enum nest_error nc_room_read_update(struct nest_client *client, const Nest__Update *update) {
    return apply_update(client->room, update, false, &client->events);
}

/* It is not part of an Update, so it may overtake the news that the player has joined. */
enum nest_error nc_room_read_renamed(struct nest_client *client, const Nest__Renamed *renamed) {
    if (!is_text(renamed->name, PLAYER_NAME_SIZE))
        return NEST_ERROR_BAD_MESSAGE;
    struct nest_player *player = find_player(client->room, renamed->entity);
    if (!player)
        return NEST_OK;
    copy_argument(player->name, sizeof player->name, renamed->name);
    if (renamed->entity == client->entity)
        copy_argument(client->profile.name, sizeof client->profile.name, renamed->name);
    return nc_emit(client, EVENT(RENAMED, .entity = renamed->entity, .text = renamed->name));
}

/* ---- The rules and the Welcome */

static bool read_bat_rules(const Nest__Rules *from, struct nest_rules *to) {
    return TAKE(bat_range, is_measure) && TAKE_ANY(bat_cone_dot) && fabs(to->bat_cone_dot) <= 1 &&
           TAKE(bat_knockback, is_measure) && TAKE_ANY(bat_cooldown_ticks) &&
           TAKE_ANY(bat_usable_while_carrying) && TAKE_ANY(bat_hits_players) &&
           TAKE_ANY(bat_stun_ticks);
}

static bool read_trap_rules(const Nest__Rules *from, struct nest_rules *to) {
    return TAKE_ANY(trap_requires_carried_egg) && TAKE_ANY(trap_requires_chased) &&
           TAKE_ANY(trap_cooldown_ticks) && TAKE_ANY(trap_arm_ticks) &&
           TAKE_ANY(trap_max_per_player) && TAKE(trap_trigger_radius, is_measure) &&
           TAKE_ANY(trap_stun_ticks);
}

static bool read_rules(const Nest__Rules *from, struct nest_rules *to) {
    if (!from || from->tick_rate < 1 || from->tick_rate > TICK_RATE_MAX || from->room_size < 1 ||
        from->room_size > ROOM_SIZE_MAX || from->base_slots > BASE_SLOTS_MAX ||
        from->grace_seconds > GRACE_MAX_SECONDS)
        return false;
    to->chat_max_characters = MIN(from->chat_max_characters, CHAT_CHARACTERS_MAX);
    return TAKE_ANY(tick_rate) && TAKE_ANY(room_size) && TAKE(max_walk_speed, is_measure) &&
           TAKE(max_push_speed, is_measure) && TAKE_ANY(hold_ticks) &&
           TAKE_ANY(pickup_cooldown_ticks) && TAKE(pickup_distance, is_measure) &&
           TAKE(pickup_tolerance, is_measure) && TAKE_ANY(awake_delay_ticks) &&
           TAKE_ANY(stuns_per_theft) && TAKE(catch_distance, is_measure) &&
           TAKE(carry_lift, is_measure) && read_bat_rules(from, to) && read_trap_rules(from, to) &&
           TAKE_ANY(base_slots) && TAKE_ANY(inventory_size) && TAKE_ANY(treadmill_max_level) &&
           TAKE(grace_seconds, is_rate) && TAKE_ANY(knockback_ticks) && TAKE_ANY(repath_ticks) &&
           TAKE_ANY(max_wait_ticks);
}

enum nest_error nc_room_read_rules(struct nest_client *client, const Nest__Rules *message) {
    /* Clocks and arrays were sized by these three. */
    struct nest_rules rules = {0};
    if (!read_rules(message, &rules) || rules.tick_rate != client->rules.tick_rate ||
        rules.room_size != client->rules.room_size || rules.base_slots != client->rules.base_slots)
        return NEST_ERROR_BAD_MESSAGE;
    client->rules = rules;
    return nc_emit(client, (struct nest_event){.kind = NEST_EVENT_RULES});
}

static bool is_valid_welcome(const Nest__Welcome *welcome) {
    return welcome->version == NEST__PROTOCOL__PROTOCOL_VERSION && welcome->you != 0 &&
           is_text(welcome->room, ROOM_NAME_SIZE) && welcome->state && welcome->slot_count >= 1 &&
           welcome->slot_count <= SNAPSHOT_SLOTS_MAX &&
           is_text(welcome->room_instance, ROOM_INSTANCE_SIZE) && welcome->unix_ms >= 0 &&
           welcome->unix_ms <= UNIX_MAX_MS;
}

static void free_room(struct nest_socket *socket, struct nc_room *room) {
    nc_map_release(&socket->maps, room->map);
    free(room->players);
    free(room->attributes);
    free(room->eggs);
    free(room->traps);
    free(room->chassis);
    free(room->special_events_running);
}

void nc_room_free(struct nest_client *client) {
    free_room(client->socket, client->room);
}

/* The room has its map, and nothing else yet. */
/* A Welcome with no map leaves these out, but the caller hears of them as after any other. */
static enum nest_error announce_zeros(const struct nc_room *room, uint32_t entity, uint32_t tick,
                                      struct event_queue *queue) {
    enum nest_error error = NEST_OK;
    for (enum attribute it = 0; !error && it <= ATTRIBUTE_KNOCKED_UNTIL; it++)
        if (!find_attribute(room, entity, attribute_name(it)))
            error = nc_event_queue_add(queue, &EVENT(ATTRIBUTE, .tick = tick, .initial = true,
                                                     .entity = entity, .change = it,
                                                     .text = attribute_name(it)));
    return error;
}

static enum nest_error fill_room(struct nc_room *room, const Nest__Welcome *welcome,
                                 struct event_queue *queue) {
    const struct nest_map *map = room->map;
    memcpy(room->name, welcome->room, strlen(welcome->room) + 1);
    room->player_capacity = welcome->rules->room_size;
    room->players = calloc(room->player_capacity, sizeof *room->players);
    room->eggs = calloc(map->nest_count + 1, sizeof *room->eggs); /* never a request for nothing */
    room->chassis = calloc(map->chassis_count + 1, sizeof *room->chassis);
    room->special_events_running = calloc(map->special_event_count + 1, sizeof(bool));
    if (!room->players || !room->eggs || !room->chassis || !room->special_events_running)
        return NEST_ERROR_NO_MEMORY;
    for (uint32_t i = 0; i < map->nest_count; i++)
        room->eggs[i] = (struct nest_egg){.nest = i, .position = map->nests[i].position};

    struct nest_event joined =
        EVENT(JOINED, .tick = welcome->state->tick, .entity = welcome->you, .text = welcome->room,
              .change = welcome->resumed ? NEST_ARRIVED_RESUMED : NEST_ARRIVED_AFRESH);
    enum nest_error error = nc_event_queue_add(queue, &joined);
    if (!error)
        error = apply_update(room, welcome->state, true, queue);
    for (uint32_t i = 0; !error && !welcome->map && i < room->player_count; i++)
        error = announce_zeros(room, room->players[i].entity, welcome->state->tick, queue);
    if (!error && !find_player(room, welcome->you))
        error = NEST_ERROR_BAD_MESSAGE;
    return error;
}

/* It is read into a fresh room, so that the caller sees all of it or none. */
enum nest_error nc_room_read_welcome(struct nest_client *client, const Nest__Welcome *welcome) {
    struct nest_rules rules = {0};
    if (!is_valid_welcome(welcome) || !read_rules(welcome->rules, &rules))
        return NEST_ERROR_BAD_MESSAGE;
    struct nc_room fresh = {0};
    enum nest_error error = NEST_OK;
    if (!welcome->map && nc_connection_has_map(client, welcome))
        fresh.map = nc_map_share(client->map);
    else
        error = nc_map_acquire(&client->socket->maps, welcome->map, &fresh.map);
    if (error)
        return error;

    /* Their nests, pets and marks are places in the old map's lists. */
    if (fresh.map != client->map) {
        nc_event_queue_discard(&client->events, NEST_EVENT_EGG);
        nc_event_queue_discard(&client->events, NEST_EVENT_CHAT);
    }

    size_t written_before = client->events.written;
    error = fill_room(&fresh, welcome, &client->events);
    if (!error)
        error = nc_inventory_read_welcome(client, welcome);
    free_room(client->socket, error ? &fresh : client->room);
    if (error) {
        client->events.written = written_before;
        return error;
    }
    *client->room = fresh;
    client->map = fresh.map;
    client->entity = welcome->you;
    client->rules = rules;
    memcpy(client->room_instance, welcome->room_instance, strlen(welcome->room_instance) + 1);
    return NEST_OK;
}

/* ---- The caller's questions */

const struct nest_rules *nest_client_rules(const struct nest_client *client) {
    return client->map ? &client->rules : NULL;
}

const struct nest_map *nest_client_map(const struct nest_client *client) {
    return client->map;
}

const char *nest_client_room(const struct nest_client *client) {
    return client->map ? client->room->name : NULL;
}

const char *nest_client_room_instance(const struct nest_client *client) {
    return client->map ? client->room_instance : NULL;
}

const struct nest_player *nest_client_players(const struct nest_client *client, uint32_t *count) {
    *count = client->room->player_count;
    return client->room->players;
}

const struct nest_player *nest_client_find_player(const struct nest_client *client,
                                                  uint32_t entity) {
    return find_player(client->room, entity);
}

int64_t nest_client_attribute(const struct nest_client *client, uint32_t entity, const char *name) {
    const struct attribute_value *stored = find_attribute(client->room, entity, name);
    return stored ? stored->value : 0;
}

const struct nest_egg *nest_client_eggs(const struct nest_client *client, uint32_t *count) {
    *count = client->map ? client->map->nest_count : 0;
    return client->room->eggs;
}

const struct nest_trap *nest_client_traps(const struct nest_client *client, uint32_t *count) {
    *count = client->room->trap_count;
    return client->room->traps;
}

const struct nest_chassis *nest_client_chassis(const struct nest_client *client, uint32_t *count) {
    *count = client->map ? client->map->chassis_count : 0;
    return client->room->chassis;
}

bool nest_client_special_event_runs(const struct nest_client *client, uint32_t index) {
    return client->map && index < client->map->special_event_count &&
           client->room->special_events_running[index];
}

uint32_t nest_client_next_reset_tick(const struct nest_client *client) {
    return client->room->next_reset_tick;
}
