#include "server/match/counters.h"

#include <string.h>

/* The client chooses the numbers, so one packet may claim only so much. */
enum { GAP_MAX = 8 };

static struct biome_counters *find_or_add(struct play_counters *counters,
                                          const struct biome *biome) {
    for (size_t i = 0; i < COUNTED_BIOMES && counters->biomes[i].name[0]; i++)
        if (strcmp(counters->biomes[i].name, biome->name) == 0)
            return &counters->biomes[i];
    struct biome_counters *added = &counters->biomes[counters->biomes_added++ % COUNTED_BIOMES];
    *added = (struct biome_counters){0};
    memcpy(added->name, biome->name, sizeof added->name);
    return added;
}

void counters_add_world(struct play_counters *counters, const struct world *world) {
    for (uint32_t i = 0; i < world->biome_count; i++)
        find_or_add(counters, &world->biomes[i]);
}

void counters_add_event(struct play_counters *counters, const struct world *world,
                        const struct game_event *event) {
    if (event->kind == EVENT_RESULT) {
        counters->actions[event->result.outcome]++;
    } else if (event->kind == EVENT_CHASE) {
        uint32_t biome = world->guardians[entity_index(event->other)].biome;
        find_or_add(counters, &world->biomes[biome])->chases[event->chase]++;
    } else if (event->kind == EVENT_EGG && event->egg.change == EGG_DELIVERED) {
        uint32_t biome = world->nests[event->egg.now.nest].biome;
        find_or_add(counters, &world->biomes[biome])->deliveries++;
        counters->deliveries++;
    }
}

void counters_add_input_packet(struct play_counters *counters, uint32_t lost_before) {
    counters->input_packets++;
    counters->input_packets_lost += lost_before < GAP_MAX ? lost_before : GAP_MAX;
}
