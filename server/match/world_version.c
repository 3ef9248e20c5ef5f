#include "server/match/world_version.h"

#include <stdlib.h>
#include <string.h>

static void copy_orders(struct director *to, const struct director *from) {
    for (uint32_t i = 0; i < to->world->special_event_count; i++)
        for (uint32_t k = 0; k < from->world->special_event_count; k++)
            if (strcmp(to->world->special_events[i].id, from->world->special_events[k].id) == 0)
                to->orders[i] = from->orders[k];
}

struct world_version *world_version_create(const struct world *world, struct world_version *older) {
    struct world_version *version = calloc(1, sizeof *version);
    if (!version)
        return NULL;
    version->older = older;
    version->world = world;
    director_open(&version->director, world);
    if (older)
        copy_orders(&version->director, &older->director);
    return version;
}

static void destroy(struct world_version **place) {
    struct world_version *version = *place;
    *place = version->older;
    world_destroy(version->owned);
    free(version->settings);
    free(version);
}

void world_versions_step(struct world_version *newest, int64_t now_unix_ms) {
    director_step(&newest->director, now_unix_ms);
    for (struct world_version **place = &newest->older; *place;) {
        if ((*place)->room_count == 0) {
            destroy(place);
            continue;
        }
        /* An operator speaks to the newest, and means every room. */
        copy_orders(&(*place)->director, &newest->director);
        director_step(&(*place)->director, now_unix_ms);
        place = &(*place)->older;
    }
}

void world_versions_destroy(struct world_version *newest) {
    while (newest)
        destroy(&newest);
}
