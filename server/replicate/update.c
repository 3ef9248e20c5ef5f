#include "server/replicate/update.h"

#include <strings.h>

#include "proto/snapshot.h"
#include "server/game/rules.h"
#include "server/replicate/build.h"

struct builder {
    struct arena *arena;
    const struct roster *roster;
    Nest__Update *update;
};

static struct builder begin(struct arena *arena, const struct roster *roster, size_t most_events) {
    Nest__Update *update = BUILD(arena, update);
    update->tick = roster->room->tick;
    BUILD_LIST(arena, update, events, most_events);
    update->n_events = 0;
    return (struct builder){arena, roster, update};
}

static Nest__Event *append(struct builder *builder, Nest__Event__BodyCase body) {
    Nest__Event *event = BUILD(builder->arena, event);
    event->body_case = body;
    return builder->update->events[builder->update->n_events++] = event;
}

/* Appends an event and returns its empty body. */
#define APPEND(builder, CASE, field, type)                                                         \
    (append(builder, NEST__EVENT__BODY_##CASE)->field = BUILD((builder)->arena, type))

static void add_player(struct builder *builder, uint32_t id, enum player_change change) {
    Nest__Player *out = APPEND(builder, PLAYER, player, player);
    out->entity = id;
    out->change = (Nest__Player__Change)change;
    if (change == PLAYER_JOINED) {
        out->name = wire_text(builder->roster->profiles[entity_index(id)]->name);
        out->base_index = entity_index(id) % builder->roster->room->world->base_count;
    }
}

static Nest__Attribute *add_named_value(struct builder *builder, uint32_t id,
                                        struct named_value attribute) {
    Nest__Attribute *out = APPEND(builder, ATTRIBUTE, attribute, attribute);
    out->entity = id;
    out->name = wire_text(attribute.name);
    out->tick = builder->update->tick;
    if (!attribute.is_flag) {
        out->value_case = NEST__ATTRIBUTE__VALUE_NUMBER;
        out->number = attribute.value;
    } else {
        out->value_case = NEST__ATTRIBUTE__VALUE_FLAG;
        out->flag = attribute.value != 0;
    }
    return out;
}

static Nest__Attribute *add_attribute(struct builder *builder, uint32_t id, enum attribute name,
                                      int64_t value) {
    return add_named_value(
        builder, id, (struct named_value){attribute_name(name), attribute_is_flag(name), value});
}

static void add_egg(struct builder *builder, const struct egg *egg, enum egg_change change,
                    uint32_t holder) {
    Nest__Egg *out = APPEND(builder, EGG, egg, egg);
    out->nest = egg->nest;
    out->id = egg->id;
    out->state = (Nest__Egg__State)egg->state;
    out->change = (Nest__Egg__Change)change;
    out->pet = egg->pet;
    out->weight_grams = egg->weight_grams;
    out->mark = egg->mark;
    out->holder = holder;
    if (egg->state == EGG_DROPPED)
        out->position = build_point(builder->arena, egg->position);
}

static void add_next_reset(struct builder *builder, uint32_t tick) {
    Nest__NextReset *out = APPEND(builder, NEXT_RESET, next_reset, next_reset);
    out->tick = tick;
}

static void add_chase(struct builder *builder, uint32_t thief, uint32_t guardian,
                      enum chase_change change) {
    Nest__Chase *out = APPEND(builder, CHASE, chase, chase);
    out->thief = thief;
    out->guardian = guardian;
    out->change = (Nest__Chase__Change)change;
}

static void add_catch(struct builder *builder, uint32_t player, uint32_t catcher) {
    const struct world *world = builder->roster->room->world;
    Nest__Catch *out = APPEND(builder, CAUGHT, caught, catch);
    out->player = player;
    out->catcher = catcher;
    out->catcher_name = build_short_name(builder->arena, world_display_name(world, catcher),
                                         &out->catcher_full_name);
}

static void add_swing(struct builder *builder, uint32_t player, struct vec2 direction) {
    Nest__Swing *out = APPEND(builder, SWING, swing, swing);
    out->player = player;
    out->direction = (uint32_t)pose_from_direction(direction);
}

static void add_hit(struct builder *builder, uint32_t player, uint32_t target) {
    Nest__Hit *out = APPEND(builder, HIT, hit, hit);
    out->player = player;
    out->target = target;
}

static void add_trap(struct builder *builder, const struct trap *trap, enum trap_change change,
                     uint32_t victim) {
    Nest__Trap *out = APPEND(builder, TRAP, trap, trap);
    out->id = trap->id;
    out->change = (Nest__Trap__Change)change;
    out->owner = trap->owner;
    out->position = build_point(builder->arena, trap->position);
    out->armed_tick = trap->armed_tick;
    out->victim = victim;
}

static void add_enraged(struct builder *builder, uint32_t guardian) {
    Nest__Enraged *out = APPEND(builder, ENRAGED, enraged, enraged);
    out->guardian = guardian;
}

static void add_chassis(struct builder *builder, uint32_t index, const struct chassis *chassis) {
    Nest__Chassis *out = APPEND(builder, CHASSIS, chassis, chassis);
    out->index = index;
    out->wearer = chassis->wearer;
    out->position = build_point(builder->arena, chassis->position);
}

static void add_special_event(struct builder *builder, uint32_t index, bool is_running) {
    Nest__SpecialEvent *out = APPEND(builder, SPECIAL_EVENT, special_event, special_event);
    out->index = index;
    out->running = is_running;
}

static void add_event(struct builder *builder, const struct game_event *event) {
    switch (event->kind) {
    case EVENT_PLAYER:
        add_player(builder, event->subject, event->player.change);
        break;
    case EVENT_ATTRIBUTE:
        add_attribute(builder, event->subject, event->attribute.name, event->attribute.value);
        break;
    case EVENT_EGG:
        add_egg(builder, &event->egg.now, event->egg.change, event->subject);
        break;
    case EVENT_NEXT_RESET:
        add_next_reset(builder, event->next_reset_tick);
        break;
    case EVENT_CHASE:
        add_chase(builder, event->subject, event->other, event->chase);
        break;
    case EVENT_CATCH:
        add_catch(builder, event->subject, event->other);
        break;
    case EVENT_SWING:
        add_swing(builder, event->subject, event->swing_direction);
        break;
    case EVENT_HIT:
        add_hit(builder, event->subject, event->other);
        break;
    case EVENT_TRAP:
        add_trap(builder, &event->trap.now, event->trap.change, event->other);
        break;
    case EVENT_ENRAGED:
        add_enraged(builder, event->subject);
        break;
    case EVENT_CHASSIS:
        add_chassis(builder, event->chassis.index, &event->chassis.now);
        break;
    case EVENT_SPECIAL_EVENT:
        add_special_event(builder, event->special_event.index, event->special_event.is_running);
        break;
    case EVENT_RESULT:
    case EVENT_MOD_TOOL:
    case EVENT_EFFECT:
        break;
    }
}

Nest__Update *update_from_events(struct arena *arena, const struct roster *roster,
                                 const struct game_events *events) {
    struct builder builder = begin(arena, roster, events->count);
    for (uint32_t i = 0; i < events->count; i++)
        add_event(&builder, &events->list[i]);
    return builder.update;
}

static bool is_worth_announcing(const struct world *world, const struct settings *settings,
                                const struct egg *egg) {
    for (enum rarity rarity = 0; rarity <= world->pets[egg->pet].rarity; rarity++)
        if (strcasecmp(rarity_name(rarity), settings->chat.announce_rarity) == 0)
            return true;
    return egg->mark != 0;
}

void update_add_chat(struct arena *arena, Nest__Update *update, const struct room *room,
                     const struct settings *settings, const struct game_events *events) {
    update->chat = build_take(arena, events->count * sizeof(void *));
    for (const struct game_event *it = events->list; it < events->list + events->count; it++) {
        Nest__Chat chat = NEST__CHAT__INIT;
        chat.entity = it->subject;
        if (it->kind == EVENT_CATCH) {
            chat.kind = NEST__CHAT__KIND__CATCH;
            chat.catcher = it->other;
            chat.text = wire_text(world_display_name(room->world, it->other));
        } else if (it->kind == EVENT_SPECIAL_EVENT) {
            chat.kind = it->special_event.is_running ? NEST__CHAT__KIND__EVENT_BEGAN
                                                     : NEST__CHAT__KIND__EVENT_ENDED;
            chat.index = it->special_event.index;
        } else if (it->kind == EVENT_EGG && it->egg.change == EGG_DELIVERED &&
                   is_worth_announcing(room->world, settings, &it->egg.now)) {
            chat.kind = NEST__CHAT__KIND__RARE_DELIVERY;
            chat.index = it->egg.now.pet;
            chat.mark = it->egg.now.mark;
        } else {
            continue;
        }
        update->chat[update->n_chat++] = memcpy(build_take(arena, sizeof chat), &chat, sizeof chat);
    }
}

static void add_whole_player(struct builder *builder, const struct player *player) {
    add_player(builder, player->id, PLAYER_JOINED);
    if (player->chased_by != 0)
        add_chase(builder, player->id, player->chased_by, CHASE_BEGAN);
}

static void add_attribute_of_all(struct builder *builder, enum attribute name, bool is_brief) {
    const struct room *room = builder->roster->room;
    bool is_named = false;
    for (uint32_t seat = 0; seat < room->seat_count; seat++) {
        const struct player *player = &room->players[seat];
        int64_t value = player->id != 0 ? player_attribute(room, player, name) : 0;
        if (player->id == 0 || (is_brief && value == 0))
            continue;
        Nest__Attribute *out = add_attribute(builder, player->id, name, value);
        if (is_brief && is_named) {
            out->name = wire_text("");
            out->tick = 0;
        }
        is_named = true;
    }
}

Nest__Update *update_from_state(struct arena *arena, const struct roster *roster, bool is_brief) {
    const struct room *room = roster->room;
    struct builder builder = begin(arena, roster, EVENTS_MAX);

    for (uint32_t seat = 0; seat < room->seat_count; seat++)
        if (room->players[seat].id != 0)
            add_whole_player(&builder, &room->players[seat]);
    for (enum attribute name = 0; name < ATTRIBUTE_COUNT; name++)
        add_attribute_of_all(&builder, name, is_brief);
    for (uint32_t nest = 0; nest < room->world->nest_count; nest++)
        add_egg(&builder, &room->eggs[nest], EGG_UNCHANGED, room->eggs[nest].holder);
    for (uint32_t i = 0; i < room->trap_count; i++)
        add_trap(&builder, &room->traps[i], TRAP_PLACED, 0);
    for (uint32_t i = 0; i < room->world->guardian_count; i++)
        if (guardian_is_enraged(room, &room->guardians[i]))
            add_enraged(&builder, room->guardians[i].id);
    for (uint32_t i = 0; i < room->chassis_count; i++)
        add_chassis(&builder, i, &room->chassis[i]);
    for (uint32_t i = 0; i < room->world->special_event_count; i++)
        if (room->special_events >> i & 1)
            add_special_event(&builder, i, true);
    add_next_reset(&builder, room->reset_tick);
    return builder.update;
}

/* ---- What mods add */

void update_make_room(struct arena *arena, Nest__Update *update, size_t count) {
    update->events = memcpy(build_take(arena, (update->n_events + count) * sizeof(void *)),
                            update->events, update->n_events * sizeof(void *));
}

void update_add_attribute(struct arena *arena, Nest__Update *update, uint32_t player,
                          struct named_value attribute) {
    add_named_value(&(struct builder){arena, NULL, update}, player, attribute);
}

void update_add_tool_use(struct arena *arena, Nest__Update *update, uint32_t player,
                         uint32_t tool) {
    struct builder builder = {arena, NULL, update};
    Nest__ToolUsed *out = APPEND(&builder, TOOL_USED, tool_used, tool_used);
    out->player = player;
    out->tool = tool;
}
