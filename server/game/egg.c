#include "server/game/rules.h"

uint32_t egg_due_tick(const struct egg *egg) {
    switch (egg->state) {
    case EGG_NEST:
        return UINT32_MAX;
    case EGG_GONE:
        return egg->restock_tick != 0 ? egg->restock_tick : UINT32_MAX;
    case EGG_DROPPED:
        return egg->dropped_until < egg->away_until ? egg->dropped_until : egg->away_until;
    default:
        return egg->away_until;
    }
}

static void note_due(struct room *room, const struct egg *egg) {
    if (egg_due_tick(egg) < room->eggs_due_tick)
        room->eggs_due_tick = egg_due_tick(egg);
}

static void change_state(struct room *room, struct egg *egg, enum egg_state state, uint32_t holder,
                         enum egg_change change) {
    uint32_t subject = holder != 0 ? holder : egg->holder;
    room->dropped_count -= egg->state == EGG_DROPPED;
    room->dropped_count += state == EGG_DROPPED;
    egg->state = state;
    egg->holder = holder;
    note_due(room, egg);
    room_emit(room, (struct game_event){EVENT_EGG, subject, .egg = {change, *egg}});
}

static void stock(struct room *room, uint32_t nest) {
    struct egg *egg = &room->eggs[nest];
    *egg = (struct egg){
        .id = ++room->last_egg_id,
        .nest = nest,
        .position = room->world->nests[nest].position,
    };
    roll_egg(room, egg);
    change_state(room, egg, EGG_NEST, 0, EGG_STOCKED);
}

static void reset_nests(struct room *room) {
    for (uint32_t nest = 0; nest < room->world->nest_count; nest++)
        if (room->eggs[nest].state == EGG_NEST || room->eggs[nest].state == EGG_GONE)
            stock(room, nest);
    room->reset_tick = room_after(room, room->settings->eggs.reset_seconds);
    room_emit(room, (struct game_event){EVENT_NEXT_RESET, .next_reset_tick = room->reset_tick});
}

void eggs_open(struct room *room) {
    reset_nests(room);
}

void eggs_change_special_events(struct room *room, uint32_t special_events) {
    uint32_t changed = room->special_events ^ special_events;
    room->special_events = special_events;
    for (uint32_t i = 0; i < room->world->special_event_count; i++)
        if (changed >> i & 1)
            room_emit(room, (struct game_event){EVENT_SPECIAL_EVENT,
                                                .special_event = {i, special_events >> i & 1}});

    for (uint32_t nest = 0; nest < room->world->nest_count; nest++)
        if (room->eggs[nest].state == EGG_NEST &&
            ((changed & special_events) != 0 || !roll_is_current(room, &room->eggs[nest])))
            stock(room, nest);
}

static void time_out(struct room *room, struct egg *egg) {
    if (egg->state == EGG_GONE)
        stock(room, egg->nest);
    else if (egg->state == EGG_CARRIED)
        carry_lose(room, room_player(room, egg->holder), false);
    else
        egg_return(room, egg);
}

void eggs_step(struct room *room) {
    if (room->tick >= room->reset_tick)
        reset_nests(room);
    if (room->tick < room->eggs_due_tick)
        return;

    room->eggs_due_tick = UINT32_MAX;
    for (struct egg *egg = room->eggs; egg < room->eggs + room->world->nest_count; egg++) {
        if (room->tick >= egg_due_tick(egg))
            time_out(room, egg);
        note_due(room, egg);
    }
}

struct egg *egg_find(struct room *room, uint32_t id) {
    for (struct egg *egg = room->eggs; egg < room->eggs + room->world->nest_count; egg++)
        if (egg->id == id && egg->state != EGG_GONE)
            return egg;
    return NULL;
}

void egg_carry(struct room *room, struct egg *egg, uint32_t player) {
    if (egg->state == EGG_NEST)
        egg->away_until = room_after(room, room->settings->eggs.reset_seconds);
    change_state(room, egg, EGG_CARRIED, player, EGG_TAKEN);
}

void egg_haul(struct room *room, struct egg *egg, uint32_t guardian) {
    egg->paused_ticks = egg->dropped_until - room->tick;
    change_state(room, egg, EGG_HAULED, guardian, EGG_GRABBED);
}

void egg_drop(struct room *room, struct egg *egg, struct vec2 position) {
    if (!world_is_reachable(room->world, position)) {
        egg_return(room, egg);
        return;
    }
    egg->position = position;
    egg->dropped_until = egg->state == EGG_HAULED
                             ? room->tick + egg->paused_ticks
                             : room_after(room, room->settings->carry.dropped_return_seconds);
    change_state(room, egg, EGG_DROPPED, 0, EGG_FELL);
}

void egg_return(struct room *room, struct egg *egg) {
    egg->position = room->world->nests[egg->nest].position;
    change_state(room, egg, EGG_NEST, 0, EGG_RETURNED);
    if (!roll_is_current(room, egg))
        stock(room, egg->nest);
}

void egg_deliver(struct room *room, struct egg *egg) {
    double restock_seconds = room->settings->eggs.restock_seconds;
    egg->restock_tick = restock_seconds > 0 ? room_after(room, restock_seconds) : 0;
    change_state(room, egg, EGG_GONE, 0, EGG_DELIVERED);
}

double egg_hauled_height(const struct room *room, const struct egg *egg) {
    return room->world->guardians[entity_index(egg->holder)].height_studs +
           room->settings->guardian.carry_lift;
}
