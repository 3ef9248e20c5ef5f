/* An egg's life: what it is rolled to be, and every change of its state. */
#include "server/game/rules.h"

/* The share of the time between resets for which a player must have been in the room, to have the
 * rare eggs of the next. Whoever goes from room to room then sees at most 1 / 0.9 times as many
 * resets as one who stays, and friends who come a little late lose nothing. */
#define RESET_WAIT_SHARE 0.9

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

static double usual_pool_weight(const struct room *room, uint32_t biome, uint32_t pet) {
    return roll_pool_weight(room->world, room->settings, 0, biome, pet);
}

/* `rarity`; or, in a pool that has nothing so humble, the least that it has. */
static enum rarity rarity_or_least(const struct room *room, uint32_t biome, enum rarity rarity) {
    enum rarity least = RARITY_EVENT;
    for (uint32_t pet = 0; pet < room->world->pet_count; pet++)
        if (room->world->pets[pet].rarity < least && usual_pool_weight(room, biome, pet) > 0)
            least = room->world->pets[pet].rarity;
    return least > rarity ? least : rarity;
}

/* Fills in every pet's weight, which is 0 above the rarity `best`, and returns their sum. */
static double weigh_pool(const struct room *room, uint32_t special_events, uint32_t biome,
                         enum rarity best, double *weights) {
    double total = 0;
    for (uint32_t pet = 0; pet < room->world->pet_count; pet++) {
        weights[pet] =
            room->world->pets[pet].rarity > best
                ? 0
                : roll_pool_weight(room->world, room->settings, special_events, biome, pet);
        total += weights[pet];
    }
    return total;
}

static uint32_t roll_pet(struct room *room, uint32_t special_events, uint32_t biome,
                         enum rarity best) {
    double weights[PETS_MAX];
    double total = weigh_pool(room, special_events, biome, best, weights);
    if (total == 0)
        total = weigh_pool(room, 0, biome, best, weights);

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

static void roll_weight(struct room *room, struct egg *egg) {
    double spread = room->settings->eggs.weight_spread;
    double kg = room->world->pets[egg->pet].usual_weight_kg;
    kg *= rng_between(&room->rng, 1 - spread, 1 + spread);
    if (room->world->nests[egg->nest].guarded)
        kg *= room->settings->eggs.big_egg_weight_mul;
    egg->weight_grams = (uint32_t)clamp(kg * 1000 + 0.5, 1, UINT32_MAX);
}

void roll_egg(struct room *room, struct egg *egg) {
    uint32_t biome = room->world->nests[egg->nest].biome;
    egg->pet = roll_pet(room, room->special_events, biome, RARITY_EVENT);
    egg->mark = roll_mark(room, biome);
    roll_weight(room, egg);
}

static void roll_plain_egg(struct room *room, struct egg *egg) {
    uint32_t biome = room->world->nests[egg->nest].biome;
    egg->pet = roll_pet(room, 0, biome, rarity_or_least(room, biome, RARITY_UNCOMMON));
    roll_weight(room, egg);
}

static bool is_rare(const struct room *room, const struct egg *egg) {
    uint32_t biome = room->world->nests[egg->nest].biome;
    return egg->mark != 0 || usual_pool_weight(room, biome, egg->pet) == 0 ||
           room->world->pets[egg->pet].rarity > rarity_or_least(room, biome, RARITY_RARE);
}

/* Whether the special events that gave the egg its pet and its mark are still running. */
static bool roll_is_current(const struct room *room, const struct egg *egg) {
    uint32_t biome = room->world->nests[egg->nest].biome;
    if (usual_pool_weight(room, biome, egg->pet) == 0 &&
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

/* Anybody can have a new room, or a crowd of guests, for nothing, so neither brings rare eggs. */
static void stock(struct room *room, uint32_t nest, uint32_t reserved_tick) {
    struct egg *egg = &room->eggs[nest];
    *egg = (struct egg){
        .id = ++room->last_egg_id,
        .nest = nest,
        .position = room->world->nests[nest].position,
    };
    if (room->world->nests[nest].is_spare || (room->tick == 0 && room->settings->eggs.open_plain))
        roll_plain_egg(room, egg);
    else
        roll_egg(room, egg);
    egg->reserved_tick = is_rare(room, egg) ? reserved_tick : 0;
    change_state(room, egg, EGG_NEST, 0, EGG_STOCKED);
}

void egg_stock(struct room *room, uint32_t nest) {
    stock(room, nest, room->tick);
}

void eggs_open(struct room *room) {
    for (uint32_t nest = 0; nest < room->world->nest_count; nest++) {
        egg_stock(room, nest);
        if (room->world->nests[nest].is_spare)
            room->eggs[nest].state = EGG_GONE;
    }
    room->reset_tick = room_after(room, room->settings->eggs.reset_seconds);
}

void eggs_reset(struct room *room) {
    double reset_seconds = room->settings->eggs.reset_seconds;
    uint32_t wait_ticks = settings_ticks(room->settings, RESET_WAIT_SHARE * reset_seconds);
    for (uint32_t nest = 0; nest < room->world->nest_count; nest++)
        if ((room->eggs[nest].state == EGG_NEST || room->eggs[nest].state == EGG_GONE) &&
            !room->world->nests[nest].is_spare)
            stock(room, nest, room->tick > wait_ticks ? room->tick - wait_ticks : 1);
    room->reset_tick = room_after(room, reset_seconds);
    room_emit(room, (struct game_event){EVENT_NEXT_RESET, .next_reset_tick = room->reset_tick});
}

/* Those who are after an egg there. To be in the room, or to stand about, is not enough. */
static uint32_t count_seekers(const struct room *room, uint32_t biome) {
    uint32_t count = 0;
    for (const struct player *it = room->players; it < room->players + room->seat_count; it++)
        count += player_is_alive(it) && !it->carrying &&
                 biome_contains(&room->world->biomes[biome], it->body.position) &&
                 (it->hold.active || !vec2_equal(it->step_from, it->body.position));
    return count;
}

void eggs_feed_crowd(struct room *room) {
    if (!room->settings->eggs.fill_spare_nests ||
        room->tick % room->settings->server.tick_rate != 0)
        return;
    uint32_t spares[BIOMES_MAX] = {0};
    for (uint32_t nest = 0; nest < room->world->nest_count; nest++) {
        uint32_t biome = room->world->nests[nest].biome;
        if (!room->world->nests[nest].is_spare)
            continue;
        spares[biome]++;
        if (room->eggs[nest].state == EGG_GONE && count_seekers(room, biome) > spares[biome])
            egg_stock(room, nest);
    }
}

void eggs_change_special_events(struct room *room, uint32_t special_events) {
    uint32_t changed = room->special_events ^ special_events;
    room->special_events = special_events;
    for (uint32_t i = 0; i < room->world->special_event_count; i++)
        if (has_bit(changed, i))
            room_emit(room, (struct game_event){EVENT_SPECIAL_EVENT,
                                                .special_event = {i, has_bit(special_events, i)}});

    /* A new room hears on its first tick of those that were running already. */
    bool has_started =
        (changed & special_events) != 0 && !(room->tick == 1 && room->settings->eggs.open_plain);
    for (uint32_t nest = 0; nest < room->world->nest_count; nest++)
        if (room->eggs[nest].state == EGG_NEST &&
            (has_started || !roll_is_current(room, &room->eggs[nest])))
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
    egg->paused_ticks = egg->dropped_until > room->tick ? egg->dropped_until - room->tick : 0;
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
    bool is_timed = restock_seconds > 0 && !room->world->nests[egg->nest].is_spare;
    egg->restock_tick = is_timed ? room_after(room, restock_seconds) : 0;
    change_state(room, egg, EGG_GONE, 0, EGG_DELIVERED);
}
