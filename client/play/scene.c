/* Draws the room, from far to near. */
#include "client/play/draw.h"

#include "client/play/palette.h"

#include <math.h>
#include <stdlib.h>

/* More than nestd can put in a room. */
enum { DRAWABLES_MAX = 2048 };

/* How far out of sight a thing may be and still show. */
#define MARGIN_STUDS 24.0

/* One of the three. */
struct drawable {
    double z;
    size_t order;
    const struct nest_obstacle *obstacle;
    const struct nest_egg *egg;
    const struct nest_figure *figure;
};

struct draw_list {
    struct drawable things[DRAWABLES_MAX];
    size_t count;
};

static void add(struct draw_list *list, struct drawable thing) {
    thing.order = list->count;
    if (list->count < DRAWABLES_MAX)
        list->things[list->count++] = thing;
}

static int compare_depth(const void *left, const void *right) {
    const struct drawable *a = left, *b = right;
    if (a->z != b->z)
        return a->z < b->z ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

static bool is_shown(const struct game *game, const struct nest_figure *figure) {
    return camera_sees(game, figure->position, MARGIN_STUDS) &&
           !(figure->kind == NEST_FIGURE_CREATURE && figure->activity == NEST_CREATURE_HIDDEN);
}

static void gather(const struct game *game, struct draw_list *list) {
    for (uint32_t i = game->view->figure_count; i-- > 0;) {
        const struct nest_figure *figure = &game->view->figures[i];
        if (is_shown(game, figure))
            add(list, (struct drawable){.z = figure->position.z, .figure = figure});
    }
    struct nest_box sight = camera_sight(game, MARGIN_STUDS);
    for (uint32_t i = 0; i < game->map->obstacle_count; i++) {
        const struct nest_obstacle *obstacle = &game->map->obstacles[i];
        if (obstacle->box.max.x > sight.min.x && obstacle->box.min.x < sight.max.x)
            add(list, (struct drawable){.z = obstacle->box.min.z, .obstacle = obstacle});
    }
    uint32_t count;
    const struct nest_egg *eggs = nest_client_eggs(game->client, &count);
    for (uint32_t i = 0; i < count; i++)
        if ((eggs[i].state == NEST_EGG_IN_NEST || eggs[i].state == NEST_EGG_DROPPED) &&
            camera_sees(game, eggs[i].position, MARGIN_STUDS))
            add(list, (struct drawable){.z = eggs[i].position.z, .egg = &eggs[i]});
    qsort(list->things, list->count, sizeof *list->things, compare_depth);
}

static void draw_lying_egg(const struct game *game, const struct nest_egg *egg) {
    struct spot foot = camera_spot(&game->camera, egg->position, 0);
    double radius = egg_radius(game, egg);
    paint_oval(game->canvas, foot, radius * 0.8, radius * 0.35, SHADOW);
    if (egg->state == NEST_EGG_DROPPED) {
        double pulse = fmod(game->seconds, 1);
        paint_ring(game->canvas, foot, radius * (1 + pulse), 2, 1, fade(WHITE, 1 - pulse));
    }
    egg_draw(game, egg, foot);
}

/* Of players whose names would run together, only the one at the back is named. */
static bool is_crowded(const struct game *game, const struct drawable *first,
                       const struct drawable *thing) {
    enum { NAME_WIDTH = 80, NAME_HEIGHT = 36 };
    if (thing->figure->kind != NEST_FIGURE_PLAYER)
        return false;
    for (const struct drawable *other = first; other < thing; other++)
        if (other->figure && (thing->z - other->z) * game->camera.zoom < NAME_HEIGHT &&
            fabs(thing->figure->position.x - other->figure->position.x) * game->camera.zoom <
                NAME_WIDTH)
            return true;
    return false;
}

uint32_t scene_draw(const struct game *game) {
    static struct draw_list list;
    list.count = 0;
    gather(game, &list);
    const struct drawable *end = list.things + list.count;

    ground_draw(game);
    safe_zone_draw(game);
    props_draw_flat(game);
    for (const struct drawable *thing = list.things; thing < end; thing++)
        if (thing->figure)
            figure_draw_range(game, thing->figure);
    for (const struct drawable *thing = list.things; thing < end; thing++) {
        if (thing->obstacle)
            props_draw_obstacle(game, thing->obstacle);
        else if (thing->egg)
            draw_lying_egg(game, thing->egg);
        else
            figure_draw(game, thing->figure);
    }
    effects_draw(game);
    ground_draw_names(game);

    uint32_t figures = 0;
    for (const struct drawable *thing = list.things; thing < end; thing++)
        if (thing->figure) {
            figure_draw_label(game, thing->figure, !is_crowded(game, list.things, thing));
            figures++;
        }
    return figures;
}
