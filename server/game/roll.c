#include "server/game/roll.h"

double roll_pool_weight(const struct room *room, uint32_t pet) {
    const struct pet *entry = &room->world->pets[pet];
    return entry->source == PET_SOURCE_WORLD ? room->settings->rarity_weights[entry->rarity] : 0;
}

static uint32_t roll_pet(struct room *room, const struct biome *biome) {
    uint32_t end = biome->first_pet + biome->pet_count;
    double total = 0;
    for (uint32_t pet = biome->first_pet; pet < end; pet++)
        total += roll_pool_weight(room, pet);

    /* Should rounding leave a crumb over, it goes to the last pet that is in the pool. */
    double ticket = rng_unit(&room->rng) * total;
    uint32_t chosen = biome->first_pet;
    for (uint32_t pet = biome->first_pet; pet < end && ticket >= 0; pet++) {
        double weight = roll_pool_weight(room, pet);
        if (weight > 0)
            chosen = pet;
        ticket -= weight;
    }
    return chosen;
}

void roll_egg(struct room *room, struct egg *egg) {
    const struct nest *nest = &room->world->nests[egg->nest];
    egg->pet = roll_pet(room, &room->world->biomes[nest->biome]);

    double spread = room->settings->eggs.weight_spread;
    double kg = room->world->pets[egg->pet].usual_weight_kg;
    kg *= rng_between(&room->rng, 1 - spread, 1 + spread);
    if (nest->guarded)
        kg *= room->settings->eggs.big_egg_weight_mul;
    egg->weight_grams = (uint32_t)clamp(kg * 1000 + 0.5, 1, UINT32_MAX);
}
