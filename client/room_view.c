#include "client/room_view.h"

#include <stdlib.h>
#include <string.h>

#include "client/untrusted.h"

enum { TRAPS_MAX = 1024 };

bool room_view_init(struct room_view *view, const struct nest_map *map, uint32_t room_size) {
    *view = (struct room_view){
        .map = map,
        .player_capacity = room_size,
        .players = calloc(room_size, sizeof *view->players),
        .eggs = calloc(map->nest_count + 1, sizeof *view->eggs), /* never a request for nothing */
        .chassis = calloc(map->chassis_count + 1, sizeof *view->chassis),
        .special_events_running = calloc(map->special_event_count + 1, sizeof(bool)),
    };
    if (!view->players || !view->eggs || !view->chassis || !view->special_events_running)
        return false;
    for (uint32_t i = 0; i < map->nest_count; i++)
        view->eggs[i] = (struct nest_egg){.nest = i, .position = map->nests[i].position};
    return true;
}

void room_view_free(struct room_view *view) {
    free(view->players);
    free(view->eggs);
    free(view->traps);
    free(view->chassis);
    free(view->special_events_running);
    *view = (struct room_view){0};
}

/* `player_count` for somebody who is not there. */
static uint32_t place_of(const struct room_view *view, uint32_t entity) {
    uint32_t place = 0;
    while (place < view->player_count && view->entities[place] != entity)
        place++;
    return place;
}

struct nest_player *room_view_find_player(const struct room_view *view, uint32_t entity) {
    uint32_t place = place_of(view, entity);
    return place < view->player_count ? &view->players[place] : NULL;
}

/* ATTRIBUTE_COUNT for one that only a newer server has. */
static enum attribute attribute_named(const char *name) {
    enum attribute attribute = 0;
    while (attribute < ATTRIBUTE_COUNT && strcmp(name, attribute_name(attribute)) != 0)
        attribute++;
    return attribute;
}

static bool apply_attribute(struct room_view *view, const Nest__Attribute *message,
                            struct nest_event *event) {
    enum attribute attribute = attribute_named(message->name);
    bool is_flag = message->value_case == NEST__ATTRIBUTE__VALUE_FLAG;
    bool is_number = message->value_case == NEST__ATTRIBUTE__VALUE_NUMBER;
    if (attribute == ATTRIBUTE_KNOCKED_UNTIL ? !is_number : !is_flag)
        return false;

    event->kind = NEST_EVENT_ATTRIBUTE;
    event->entity = message->entity;
    event->change = attribute;
    event->number = is_flag ? message->flag != 0 : message->number;
    event->text = attribute_name(attribute);

    struct nest_player *player = room_view_find_player(view, message->entity);
    if (player && attribute == ATTRIBUTE_CARRYING)
        player->carrying = event->number;
    else if (player && attribute == ATTRIBUTE_CHASED)
        player->chased = event->number;
    else if (player)
        player->knocked_until_ms = event->number;
    return true;
}

static struct nest_player *add_player(struct room_view *view, const Nest__Player *message) {
    if (message->entity == 0 || place_of(view, message->entity) < view->player_count ||
        view->player_count == view->player_capacity || !is_text(message->name, PLAYER_NAME_SIZE))
        return NULL;
    /* A map need not have bases, but one that has them has one for everybody. */
    if (message->base_index > 0 && message->base_index >= view->map->base_count)
        return NULL;

    view->entities[view->player_count] = message->entity;
    struct nest_player *player = &view->players[view->player_count++];
    *player = (struct nest_player){.entity = message->entity, .base_index = message->base_index};
    memcpy(player->name, message->name, strlen(message->name));
    return player;
}

static bool apply_player(struct room_view *view, const Nest__Player *message,
                         struct nest_event *event) {
    struct nest_player *player = message->change == NEST__PLAYER__CHANGE__JOINED
                                     ? add_player(view, message)
                                     : room_view_find_player(view, message->entity);
    if (!player)
        return false;

    /* One who leaves is moved just past the end, where the name lasts until it has been queued. */
    if (message->change == NEST__PLAYER__CHANGE__LEFT) {
        struct nest_player leaver = *player;
        *player = view->players[--view->player_count];
        view->entities[player - view->players] = player->entity;
        player = &view->players[view->player_count];
        *player = leaver;
    }
    event->kind = NEST_EVENT_PLAYER;
    event->entity = message->entity;
    event->change = message->change;
    event->text = player->name;
    return true;
}

static bool apply_egg(struct room_view *view, const Nest__Egg *message, struct nest_event *event) {
    const struct nest_map *map = view->map;
    struct nest_egg egg = {.id = message->id,
                           .nest = message->nest,
                           .state = message->state,
                           .pet = message->pet,
                           .weight_grams = message->weight_grams,
                           .holder = message->holder,
                           .mark = message->mark};
    if (egg.nest >= map->nest_count || egg.state > NEST_EGG_HAULED || egg.pet >= map->pet_count ||
        egg.mark > map->mark_count)
        return false;
    egg.position = map->nests[egg.nest].position;
    if (egg.state == NEST_EGG_DROPPED && !point_from_message(message->position, &egg.position))
        return false;

    event->kind = NEST_EVENT_EGG;
    event->entity = egg.holder;
    event->change = message->change;
    event->egg = view->eggs[egg.nest] = egg;
    return true;
}

static void apply_chase(struct room_view *view, const Nest__Chase *message,
                        struct nest_event *event) {
    struct nest_player *thief = room_view_find_player(view, message->thief);
    if (thief && message->change == NEST__CHASE__CHANGE__BEGAN)
        thief->chaser = message->guardian;
    else if (thief && thief->chaser == message->guardian)
        thief->chaser = 0;

    event->kind = NEST_EVENT_CHASE;
    event->entity = message->thief;
    event->other = message->guardian;
    event->change = message->change;
}

static enum nest_error add_trap(struct room_view *view, struct nest_trap trap) {
    if (view->trap_count == TRAPS_MAX)
        return NEST_ERROR_BAD_MESSAGE;
    if (view->trap_count == view->trap_capacity) {
        uint32_t capacity = view->trap_capacity ? 2 * view->trap_capacity : 8;
        struct nest_trap *traps = realloc(view->traps, capacity * sizeof *traps);
        if (!traps)
            return NEST_ERROR_NO_MEMORY;
        view->traps = traps;
        view->trap_capacity = capacity;
    }
    view->traps[view->trap_count++] = trap;
    return NEST_OK;
}

static enum nest_error apply_trap(struct room_view *view, const Nest__Trap *message,
                                  struct nest_event *event) {
    struct nest_trap trap = {
        .id = message->id, .owner = message->owner, .armed_tick = message->armed_tick};
    bool placed = message->change == NEST__TRAP__CHANGE__PLACED;
    if ((placed || message->position) && !point_from_message(message->position, &trap.position))
        return NEST_ERROR_BAD_MESSAGE;

    for (uint32_t i = 0; !placed && i < view->trap_count; i++) {
        if (view->traps[i].id == trap.id) {
            trap = view->traps[i];
            view->traps[i] = view->traps[--view->trap_count];
            break;
        }
    }
    event->kind = NEST_EVENT_TRAP;
    event->entity = trap.owner;
    event->other = message->victim;
    event->change = message->change;
    event->trap = trap;
    return placed ? add_trap(view, trap) : NEST_OK;
}

static bool apply_chassis(struct room_view *view, const Nest__Chassis *message,
                          struct nest_event *event) {
    struct nest_chassis chassis = {.wearer = message->wearer};
    if (message->index >= view->map->chassis_count ||
        (chassis.wearer != 0 && !nest_map_find_creature(view->map, chassis.wearer)) ||
        ((chassis.wearer == 0 || message->position) &&
         !point_from_message(message->position, &chassis.position)))
        return false;
    view->chassis[message->index] = chassis;
    event->kind = NEST_EVENT_CHASSIS;
    event->entity = chassis.wearer;
    event->number = message->index;
    return true;
}

static bool apply_special_event(struct room_view *view, const Nest__SpecialEvent *message,
                                struct nest_event *event) {
    if (message->index >= view->map->special_event_count)
        return false;
    view->special_events_running[message->index] = message->running != 0;
    event->kind = NEST_EVENT_SPECIAL;
    event->change = message->running != 0;
    event->number = message->index;
    event->text = view->map->special_events[message->index].name;
    return true;
}

/* The events that change nothing in the view's lists. */
static bool apply_news(struct room_view *view, const Nest__Event *message,
                       struct nest_event *event) {
    switch (message->body_case) {
    case NEST__EVENT__BODY_CAUGHT:
        event->kind = NEST_EVENT_CATCH;
        event->entity = message->caught->player;
        event->other = message->caught->catcher;
        event->text = message->caught->catcher_name;
        return is_text(event->text, WORLD_NAME_SIZE);
    case NEST__EVENT__BODY_SWING:
        event->kind = NEST_EVENT_SWING;
        event->entity = message->swing->player;
        event->number = message->swing->direction;
        return true;
    case NEST__EVENT__BODY_HIT:
        event->kind = NEST_EVENT_HIT;
        event->entity = message->hit->player;
        event->other = message->hit->target;
        return true;
    case NEST__EVENT__BODY_ENRAGED:
        event->kind = NEST_EVENT_ENRAGED;
        event->entity = message->enraged->guardian;
        return true;
    case NEST__EVENT__BODY_NEXT_RESET:
        event->kind = NEST_EVENT_NEXT_RESET;
        event->number = view->next_reset_tick = message->next_reset->tick;
        return true;
    default:
        return false;
    }
}

static enum nest_error bad_unless(bool good) {
    return good ? NEST_OK : NEST_ERROR_BAD_MESSAGE;
}

static enum nest_error apply(struct room_view *view, const Nest__Event *message,
                             struct nest_event *event) {
    switch (message->body_case) {
    case NEST__EVENT__BODY_ATTRIBUTE:
        return bad_unless(apply_attribute(view, message->attribute, event));
    case NEST__EVENT__BODY_PLAYER:
        return bad_unless(apply_player(view, message->player, event));
    case NEST__EVENT__BODY_EGG:
        return bad_unless(apply_egg(view, message->egg, event));
    case NEST__EVENT__BODY_CHASE:
        apply_chase(view, message->chase, event);
        return NEST_OK;
    case NEST__EVENT__BODY_TRAP:
        return apply_trap(view, message->trap, event);
    case NEST__EVENT__BODY_CHASSIS:
        return bad_unless(apply_chassis(view, message->chassis, event));
    case NEST__EVENT__BODY_SPECIAL_EVENT:
        return bad_unless(apply_special_event(view, message->special_event, event));
    default:
        return bad_unless(apply_news(view, message, event));
    }
}

static bool is_from_a_newer_server(const Nest__Event *message) {
    return message->body_case == NEST__EVENT__BODY__NOT_SET ||
           (message->body_case == NEST__EVENT__BODY_ATTRIBUTE &&
            attribute_named(message->attribute->name) == ATTRIBUTE_COUNT);
}

enum nest_error room_view_update(struct room_view *view, const Nest__Update *update, bool initial,
                                 struct event_queue *queue) {
    for (size_t i = 0; i < update->n_events; i++) {
        if (is_from_a_newer_server(update->events[i]))
            continue;
        struct nest_event event = {.tick = update->tick, .initial = initial};
        enum nest_error error = apply(view, update->events[i], &event);
        if (!error)
            error = event_queue_add(queue, &event);
        if (error)
            return error;
    }
    return NEST_OK;
}
