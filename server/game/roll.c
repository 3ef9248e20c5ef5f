#include "server/game/rules.h"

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
        const struct special_event *special_event = &world->special_events[i];
        for (uint32_t k = 0; has_bit(special_events, i) && k < special_event->modifier_count; k++) {
            const struct modifier *modifier = &special_event->modifiers[k];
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

    /* Should rounding leave a crumb over, it goes to the last pet that is in the pool. */
    double ticket = rng_unit(&room->rng) * total;
    uint32_t chosen = 0;
    for (uint32_t pet = 0; pet < room->world->pet_count && ticket >= 0; pet++) {
        if (weights[pet] > 0)
            chosen = pet;
        ticket -= weights[pet];
    }
    return chosen;
}

/* The decorator after `*place` that is at work in the biome, or NULL. Start with 0. */
static const struct decorator *next_decorator(const struct room *room, uint32_t biome,
                                              uint32_t *place) {
    for (; *place < room->world->special_event_count * DECORATORS_MAX; ++*place) {
        uint32_t index = *place / DECORATORS_MAX;
        const struct special_event *special_event = &room->world->special_events[index];
        const struct decorator *decorator = &special_event->decorators[*place % DECORATORS_MAX];
        if (has_bit(room->special_events, index) &&
            *place % DECORATORS_MAX < special_event->decorator_count &&
            has_bit(decorator->biomes, biome)) {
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

bool roll_is_current(const struct room *room, const struct egg *egg) {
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
