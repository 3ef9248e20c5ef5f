/* An egg's life: what it is rolled to be, and every change of its state. */
#include "server/game/rules.h"

/* ---- Rolling */

static bool has_bit(uint32_t set, uint32_t member) {
    return set >> member & 1;
}

double roll_pool_weight(const struct world *world, const struct settings *settings,
                        uint32_t special_events, uint32_t biome, uint32_t pet) {
    const struct pet *entry = &world->pets[pet];
    bool is_native = entry->source == PET_SOURCE_WORLD && entry->biome == biome;
    double weight = is_native ? settings->rarity_weights[entry->rarity] : 0;
    double factor = 1;

    for (uint32_t i = 0; i < world->special_event_count; i++) {
        const struct special_event *event = &world->special_events[i];
        for (uint32_t k = 0; has_bit(special_events, i) && k < event->modifier_count; k++) {
            const struct modifier *modifier = &event->modifiers[k];
            bool fits = modifier->kind == MODIFIER_SCALE_RARITY ? modifier->rarity == entry->rarity
                                                                : modifier->pet == pet;
            if (!fits || !has_bit(modifier->biomes, biome))
                continue;
            if (modifier->kind == MODIFIER_ADD_PET)
                weight += modifier->amount;
            else
                factor *= modifier->amount;
        }
    }
    return weight * factor;
}

/* Fills in every pet's weight, and returns their sum. */
static double weigh_pool(const struct room *room, uint32_t special_events, uint32_t biome,
                         double *weights) {
    double total = 0;
    for (uint32_t pet = 0; pet < room->world->pet_count; pet++) {
        weights[pet] = roll_pool_weight(room->world, room->settings, special_events, biome, pet);
        total += weights[pet];
    }
    return total;
}

static uint32_t roll_pet(struct room *room, uint32_t biome) {
    double weights[PETS_MAX];
    double total = weigh_pool(room, room->special_events, biome, weights);
    if (total == 0)
        total = weigh_pool(room, 0, biome, weights);

    /* If rounding leaves a remainder, it goes to the last pet that is in the pool. */
    double ticket = rng_unit(&room->rng) * total;
    uint32_t chosen = 0;
    for (uint32_t pet = 0; pet < room->world->pet_count && ticket >= 0; pet++) {
        if (weights[pet] > 0)
            chosen = pet;
        ticket -= weights[pet];
    }
    return chosen;
}

/* The decorator after `*place` that applies in the biome, or NULL. Start with 0. */
static const struct decorator *next_decorator(const struct room *room, uint32_t biome,
                                              uint32_t *place) {
    for (; *place < room->world->special_event_count * DECORATORS_MAX; ++*place) {
        uint32_t index = *place / DECORATORS_MAX;
        const struct special_event *event = &room->world->special_events[index];
        const struct decorator *decorator = &event->decorators[*place % DECORATORS_MAX];
        if (has_bit(room->special_events, index) &&
            *place % DECORATORS_MAX < event->decorator_count && has_bit(decorator->biomes, biome)) {
            ++*place;
            return decorator;
        }
    }
    return NULL;
}

static uint32_t roll_mark(struct room *room, uint32_t biome) {
    uint32_t place = 0;
    for (const struct decorator *decorator; (decorator = next_decorator(room, biome, &place));)
        if (rng_unit(&room->rng) < decorator->chance)
            return decorator->mark + 1;
    return 0;
}

void roll_egg(struct room *room, struct egg *egg) {
    const struct nest *nest = &room->world->nests[egg->nest];
    egg->pet = roll_pet(room, nest->biome);
    egg->mark = roll_mark(room, nest->biome);

    double spread = room->settings->eggs.weight_spread;
    double kg = room->world->pets[egg->pet].usual_weight_kg;
    kg *= rng_between(&room->rng, 1 - spread, 1 + spread);
    if (nest->guarded)
        kg *= room->settings->eggs.big_egg_weight_mul;
    egg->weight_grams = (uint32_t)clamp(kg * 1000 + 0.5, 1, UINT32_MAX);
}

/* Whether the special events that gave the egg its pet and its mark are still running. */
static bool roll_is_current(const struct room *room, const struct egg *egg) {
    uint32_t biome = room->world->nests[egg->nest].biome;
    if (roll_pool_weight(room->world, room->settings, 0, biome, egg->pet) == 0 &&
        roll_pool_weight(room->world, room->settings, room->special_events, biome, egg->pet) == 0)
        return false;

    uint32_t place = 0;
    for (const struct decorator *decorator; (decorator = next_decorator(room, biome, &place));)
        if (decorator->mark + 1 == egg->mark)
            return true;
    return egg->mark == 0;
}

/* ---- Changes of state */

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

void egg_note_due(struct room *room, const struct egg *egg) {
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
    egg_note_due(room, egg);
    room_emit(room, (struct game_event){EVENT_EGG, subject, .egg = {change, *egg}});
}

void egg_stock(struct room *room, uint32_t nest) {
    struct egg *egg = &room->eggs[nest];
    *egg = (struct egg){
        .id = ++room->last_egg_id,
        .nest = nest,
        .position = room->world->nests[nest].position,
    };
    roll_egg(room, egg);
    change_state(room, egg, EGG_NEST, 0, EGG_STOCKED);
}

void eggs_reset(struct room *room) {
    for (uint32_t nest = 0; nest < room->world->nest_count; nest++)
        if (room->eggs[nest].state == EGG_NEST || room->eggs[nest].state == EGG_GONE)
            egg_stock(room, nest);
    room->reset_tick = room_after(room, room->settings->eggs.reset_seconds);
    room_emit(room, (struct game_event){EVENT_NEXT_RESET, .next_reset_tick = room->reset_tick});
}

void eggs_change_special_events(struct room *room, uint32_t special_events) {
    uint32_t changed = room->special_events ^ special_events;
    room->special_events = special_events;
    for (uint32_t i = 0; i < room->world->special_event_count; i++)
        if (has_bit(changed, i))
            room_emit(room, (struct game_event){EVENT_SPECIAL_EVENT,
                                                .special_event = {i, has_bit(special_events, i)}});

    for (uint32_t nest = 0; nest < room->world->nest_count; nest++)
        if (room->eggs[nest].state == EGG_NEST &&
            ((changed & special_events) != 0 || !roll_is_current(room, &room->eggs[nest])))
            egg_stock(room, nest);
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
        egg_stock(room, egg->nest);
}

void egg_deliver(struct room *room, struct egg *egg) {
    double restock_seconds = room->settings->eggs.restock_seconds;
    egg->restock_tick = restock_seconds > 0 ? room_after(room, restock_seconds) : 0;
    change_state(room, egg, EGG_GONE, 0, EGG_DELIVERED);
}
