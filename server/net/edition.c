#include "server/net/edition.h"

#include <stdlib.h>
#include <string.h>

static void copy_orders(struct director *to, const struct director *from) {
    for (uint32_t i = 0; i < to->world->occasion_count; i++)
        for (uint32_t k = 0; k < from->world->occasion_count; k++)
            if (strcmp(to->world->occasions[i].id, from->world->occasions[k].id) == 0)
                to->orders[i] = from->orders[k];
}

struct edition *edition_create(const struct world *world, struct edition *older) {
    struct edition *edition = calloc(1, sizeof *edition);
    if (!edition)
        return NULL;
    edition->older = older;
    edition->world = world;
    director_open(&edition->director, world);
    if (older)
        copy_orders(&edition->director, &older->director);
    return edition;
}

static void destroy(struct edition **place) {
    struct edition *edition = *place;
    *place = edition->older;
    world_destroy(edition->owned);
    free(edition->settings);
    free(edition);
}

void editions_step(struct edition *newest, int64_t now_unix_ms) {
    director_step(&newest->director, now_unix_ms);
    for (struct edition **place = &newest->older; *place;) {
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

void editions_destroy(struct edition *newest) {
    while (newest)
        destroy(&newest);
}
