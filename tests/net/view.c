#include "tests/net/view.h"

#include <stdio.h>
#include <string.h>

#include "server/game/entity.h"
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

static void apply_attribute(struct view *view, const Nest__Attribute *event, bool is_whole_state) {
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
    egg->weight_grams = event->weight_grams;
    if (event->state == NEST__EGG__STATE__CARRIED || event->state == NEST__EGG__STATE__HAULED)
        egg->holder = event->holder;
    if (event->state == NEST__EGG__STATE__DROPPED) {
        egg->x = event->position->x;
        egg->z = event->position->z;
    }
}

static void apply_trap(struct view *view, const Nest__Trap *event) {
    ck_assert_uint_lt(event->id, VIEW_TRAPS_MAX);
    struct view_trap *trap = &view->traps[event->id];
    bool is_placed = event->change == NEST__TRAP__CHANGE__PLACED;
    ck_assert_uint_eq(trap->owner, is_placed ? 0 : event->owner);
    *trap = is_placed ? (struct view_trap){event->owner, event->armed_tick, event->position->x,
                                           event->position->z}
                      : (struct view_trap){0};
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
        else if (event->body_case == NEST__EVENT__BODY_NEXT_RESET)
            view->reset_tick = event->next_reset->tick;
    }
}
