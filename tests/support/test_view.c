#include "tests/support/test_view.h"

#include <stdio.h>
#include <string.h>

#include "server/game/world.h"
#include "tests/support/test.h"

static struct view_player *known_player(struct view *view, uint32_t entity) {
    struct view_player *player = &view->players[entity_index(entity)];
    ck_assert_uint_eq(player->entity, entity);
    return player;
}

static void apply_player(struct view *view, const Nest__Player *event) {
    if (event->change == NEST__PLAYER__CHANGE__JOINED) {
        struct view_player *player = &view->players[entity_index(event->entity)];
        ck_assert_uint_eq(player->entity, 0);
        player->entity = event->entity;
        player->base_index = event->base_index;
        snprintf(player->name, sizeof player->name, "%s", event->name);
    } else if (event->change == NEST__PLAYER__CHANGE__LEFT) {
        memset(known_player(view, event->entity), 0, sizeof(struct view_player));
    }
}

bool view_is_mod_attribute(const Nest__Attribute *attribute) {
    return attribute->name[0] != '\0' && strncmp(attribute->name, "SAE_", strlen("SAE_")) != 0;
}

static void apply_attribute(struct view *view, const Nest__Attribute *event, bool is_whole_state) {
    if (view_is_mod_attribute(event))
        return;
    enum attribute name = 0;
    while (name < ATTRIBUTE_COUNT && strcmp(attribute_name(name), event->name) != 0)
        name++;
    ck_assert_int_lt(name, ATTRIBUTE_COUNT);

    int64_t value = event->value_case == NEST__ATTRIBUTE__VALUE_FLAG ? event->flag : event->number;
    int64_t *known = &known_player(view, event->entity)->attributes[name];
    ck_assert_msg(is_whole_state || *known != value, "%s was repeated", event->name);
    *known = value;
}

static void apply_chase(struct view *view, const Nest__Chase *event) {
    bool began = event->change == NEST__CHASE__CHANGE__BEGAN;
    struct view_player *thief = known_player(view, event->thief);
    ck_assert_uint_eq(thief->chased_by, began ? 0 : event->guardian);
    thief->chased_by = began ? event->guardian : 0;
}

static void apply_egg(struct view *view, const Nest__Egg *event) {
    ck_assert_uint_lt(event->nest, VIEW_NESTS_MAX);
    struct view_egg *egg = &view->eggs[event->nest];
    memset(egg, 0, sizeof *egg);
    if (event->state == NEST__EGG__STATE__GONE)
        return;
    egg->id = event->id;
    egg->state = event->state;
    egg->pet = event->pet;
    egg->mark = event->mark;
    egg->weight_grams = event->weight_grams;
    if (event->state == NEST__EGG__STATE__CARRIED || event->state == NEST__EGG__STATE__HAULED)
        egg->holder = event->holder;
    if (event->state == NEST__EGG__STATE__DROPPED)
        egg->position = (struct vec2){event->position->x, event->position->z};
}

static void apply_trap(struct view *view, const Nest__Trap *event) {
    ck_assert_uint_lt(event->id, VIEW_TRAPS_MAX);
    struct view_trap *trap = &view->traps[event->id];
    bool is_placed = event->change == NEST__TRAP__CHANGE__PLACED;
    ck_assert_uint_eq(trap->owner, is_placed ? 0 : event->owner);
    *trap = (struct view_trap){0};
    if (is_placed)
        *trap = (struct view_trap){
            event->owner, event->armed_tick, {event->position->x, event->position->z}};
}

static void apply_chassis(struct view *view, const Nest__Chassis *event) {
    ck_assert_uint_lt(event->index, VIEW_CHASSIS_MAX);
    struct view_chassis *chassis = &view->chassis[event->index];
    *chassis = (struct view_chassis){.wearer = event->wearer};
    if (event->wearer == 0)
        chassis->position = (struct vec2){event->position->x, event->position->z};
}

static void apply_special_event(struct view *view, const Nest__SpecialEvent *event) {
    ck_assert_uint_eq(view->special_events >> event->index & 1, !event->running);
    view->special_events ^= UINT32_C(1) << event->index;
}

void view_apply(struct view *view, const Nest__Update *update, bool is_whole_state) {
    for (size_t i = 0; i < update->n_events; i++) {
        const Nest__Event *event = update->events[i];
        if (event->body_case == NEST__EVENT__BODY_PLAYER)
            apply_player(view, event->player);
        else if (event->body_case == NEST__EVENT__BODY_ATTRIBUTE)
            apply_attribute(view, event->attribute, is_whole_state);
        else if (event->body_case == NEST__EVENT__BODY_CHASE)
            apply_chase(view, event->chase);
        else if (event->body_case == NEST__EVENT__BODY_EGG)
            apply_egg(view, event->egg);
        else if (event->body_case == NEST__EVENT__BODY_TRAP)
            apply_trap(view, event->trap);
        else if (event->body_case == NEST__EVENT__BODY_CHASSIS)
            apply_chassis(view, event->chassis);
        else if (event->body_case == NEST__EVENT__BODY_SPECIAL_EVENT)
            apply_special_event(view, event->special_event);
        else if (event->body_case == NEST__EVENT__BODY_NEXT_RESET)
            view->reset_tick = event->next_reset->tick;
    }
}

static bool player_equal(const struct view_player *a, const struct view_player *b) {
    return a->entity == b->entity && a->base_index == b->base_index &&
           a->chased_by == b->chased_by && strcmp(a->name, b->name) == 0 &&
           memcmp(a->attributes, b->attributes, sizeof a->attributes) == 0;
}

static bool egg_equal(const struct view_egg *a, const struct view_egg *b) {
    return a->id == b->id && a->state == b->state && a->pet == b->pet && a->mark == b->mark &&
           a->weight_grams == b->weight_grams && a->holder == b->holder &&
           vec2_equal(a->position, b->position);
}

static bool trap_equal(const struct view_trap *a, const struct view_trap *b) {
    return a->owner == b->owner && a->armed_tick == b->armed_tick &&
           vec2_equal(a->position, b->position);
}

bool view_equal(const struct view *a, const struct view *b) {
    bool is_equal = a->reset_tick == b->reset_tick && a->special_events == b->special_events;
    for (size_t i = 0; i < VIEW_CHASSIS_MAX; i++)
        is_equal &= a->chassis[i].wearer == b->chassis[i].wearer &&
                    vec2_equal(a->chassis[i].position, b->chassis[i].position);
    for (size_t i = 0; i < ROOM_SIZE_MAX; i++)
        is_equal &= player_equal(&a->players[i], &b->players[i]);
    for (size_t i = 0; i < VIEW_NESTS_MAX; i++)
        is_equal &= egg_equal(&a->eggs[i], &b->eggs[i]);
    for (size_t i = 0; i < VIEW_TRAPS_MAX; i++)
        is_equal &= trap_equal(&a->traps[i], &b->traps[i]);
    return is_equal;
}
