#include "client-sim/atlas.h"

#include <stdlib.h>

#include "client/map_terrain.h"

struct bot_atlas {
    struct chart *charts;
};

struct bot_atlas *bot_atlas_create(void) {
    return calloc(1, sizeof(struct bot_atlas));
}

void bot_atlas_destroy(struct bot_atlas *atlas) {
    while (atlas && atlas->charts) {
        struct chart *chart = atlas->charts;
        atlas->charts = chart->next;
        nav_destroy(chart->ways.nav);
        free(chart);
    }
    free(atlas);
}

const struct chart *atlas_chart(struct bot_atlas *atlas, const struct nest_map *map) {
    for (const struct chart *chart = atlas->charts; chart; chart = chart->next)
        if (chart->fingerprint == map->fingerprint)
            return chart;

    struct chart *chart = calloc(1, sizeof *chart);
    if (!chart)
        return NULL;
    terrain_from_map(&chart->terrain, map);
    chart->ways =
        (struct ways){&chart->terrain, nav_create_for_player(&chart->terrain, STEER_MARGIN_STUDS)};
    if (!chart->ways.nav) {
        free(chart);
        return NULL;
    }
    chart->fingerprint = map->fingerprint;
    chart->next = atlas->charts;
    return atlas->charts = chart;
}
