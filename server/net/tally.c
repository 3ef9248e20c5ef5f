#include "server/net/tally.h"

#include <string.h>

/* The client chooses the numbers, so one packet may claim only so much. */
enum { GAP_MAX = 8 };

static struct biome_tally *find_or_add(struct server_tally *tally, const struct biome *biome) {
    for (size_t i = 0; i < TALLY_BIOMES && tally->biomes[i].name[0]; i++)
        if (strcmp(tally->biomes[i].name, biome->name) == 0)
            return &tally->biomes[i];
    struct biome_tally *added = &tally->biomes[tally->biomes_added++ % TALLY_BIOMES];
    *added = (struct biome_tally){0};
    memcpy(added->name, biome->name, sizeof added->name);
    return added;
}

void server_tally_world(struct server_tally *tally, const struct world *world) {
    for (uint32_t i = 0; i < world->biome_count; i++)
        find_or_add(tally, &world->biomes[i]);
}

void server_tally_event(struct server_tally *tally, const struct world *world,
                        const struct event *event) {
    if (event->kind == EVENT_RESULT) {
        tally->actions[event->result.outcome]++;
    } else if (event->kind == EVENT_CHASE) {
        uint32_t biome = world->guardians[entity_index(event->other)].biome;
        find_or_add(tally, &world->biomes[biome])->chases[event->chase]++;
    } else if (event->kind == EVENT_EGG && event->egg.change == EGG_DELIVERED) {
        uint32_t biome = world->nests[event->egg.now.nest].biome;
        find_or_add(tally, &world->biomes[biome])->deliveries++;
    }
}

void server_tally_input_packet(struct server_tally *tally, uint32_t sequence_before,
                               uint32_t sequence) {
    if (sequence_before == 0 || sequence <= sequence_before)
        return;
    uint32_t gap = sequence - sequence_before - 1;
    tally->input_packets++;
    tally->input_packets_lost += gap < GAP_MAX ? gap : GAP_MAX;
}
