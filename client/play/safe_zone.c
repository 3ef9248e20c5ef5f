/* The safe zone: its edge, the treadmill, and the bases, with your pets on yours. */
#include "client/play/eggs.h"
#include "client/play/palette.h"
#include "client/play/scene.h"

#include <math.h>

static void draw_edge(const struct game *game) {
    const struct nest_map *map = game->map;
    struct area strip =
        camera_area(&game->camera, (struct nest_box){{map->safe_x - 1, map->bounds.min.z},
                                                     {map->safe_x, map->bounds.max.z}});
    for (int band = 1; band <= 4; band++)
        paint_box(game->canvas,
                  area(strip.x - strip.width * band, strip.y, strip.width, strip.height),
                  fade(0x4be38a, 0.5 - band * 0.1));
    paint_box(game->canvas, strip, 0xe9fff1);
    text_draw(game->text, spot(strip.x - 4 * strip.width - 8, strip.y + strip.height * 0.76),
              LARGE | RIGHT, fade(WHITE, 0.8), "\u2039 Safe zone");
}

static void draw_treadmill(const struct game *game) {
    enum { SLATS = 8 };
    const struct canvas *canvas = game->canvas;
    struct area belt = camera_area(&game->camera, game->map->treadmill);
    double zoom = game->camera.zoom, pitch = belt.width / SLATS;
    bool in_use = is_inside(belt, camera_spot(&game->camera, game_you(game)->position, 0));
    struct area frame = grow(belt, zoom);
    paint_rounded(canvas, area(frame.x, frame.y + zoom, frame.width, frame.height), zoom * 1.5,
                  0x4d566e);
    paint_rounded(canvas, frame, zoom * 1.5, in_use ? INK_SPEED : 0x8e9ab8);
    paint_box(canvas, belt, 0x2e3448);
    double rolled = 1 - fmod(game->seconds * (in_use ? 4 : 1), 1);
    for (int slat = 0; slat < SLATS; slat++)
        paint_box(canvas, area(belt.x + (slat + rolled) * pitch - 1, belt.y, 2, belt.height),
                  0x49526e);
    struct spot caption = spot(middle(belt).x, frame.y + frame.height + zoom + 20);
    paint_rounded(canvas, area(caption.x - 112, caption.y - 13, 224, 26), 13, GLASS);
    text_draw(game->text, caption, SMALL | CENTRED, INK_SPEED, "%s +%s Speed/s",
              in_use ? "Training:" : "Stand here for",
              phrase_amount(game->profile->progress.speed_per_second).text);
}

static void draw_pets(const struct game *game, struct area plot) {
    uint32_t slots = game->rules->base_slots;
    uint32_t columns = (uint32_t)limit(round(sqrt(slots / 2.0)), 1, 64);
    double width = plot.width / columns, height = plot.height / ceil((double)slots / columns);
    for (uint32_t i = 0; i < game->profile->item_count; i++) {
        const struct nest_item *item = &game->profile->items[i];
        uint32_t row = item->slot / columns;
        if (item->place == NEST_IN_SLOT && item->slot < slots)
            item_draw(
                game, item,
                spot(plot.x + (item->slot % columns + 0.5) * width, plot.y + (row + 0.5) * height),
                fmin(width, height) * 0.42);
    }
}

/* Players share a base when there are too few; yours is shown as yours. */
static const struct nest_player *owner_of(const struct game *game, uint32_t base) {
    uint32_t count;
    const struct nest_player *players = nest_client_players(game->client, &count), *owner = NULL;
    for (uint32_t i = 0; i < count; i++)
        if (players[i].base_index == base && (!owner || players[i].entity == game->news.you))
            owner = &players[i];
    return owner;
}

static void draw_base(const struct game *game, uint32_t base) {
    struct area plot = camera_area(&game->camera, game->map->bases[base]);
    const struct nest_player *owner = owner_of(game, base);
    double zoom = game->camera.zoom;
    uint32_t colour = owner ? player_colour(owner->entity) : mix(SAFE_GROUND, BLACK, 0.15);
    paint_rounded(game->canvas, plot, zoom, mix(colour, BLACK, owner ? 0.25 : 0));
    paint_rounded(game->canvas, grow(plot, -zoom * 0.4), zoom * 0.7, mix(colour, SAFE_GROUND, 0.6));
    if (!owner)
        return;
    bool is_yours = owner->entity == game->news.you;
    struct area sign = area(plot.x, plot.y, plot.width, 20);
    paint_rounded(game->canvas, sign, zoom * 0.7, mix(colour, BLACK, 0.45));
    text_draw_within(game->text, middle(sign), SMALL | CENTRED, is_yours ? INK_GOLD : WHITE,
                     plot.width - 4, is_yours ? "Your base" : owner->name);
    if (is_yours)
        draw_pets(game, grow(area(plot.x, plot.y + 20, plot.width, plot.height - 20), -zoom / 2));
}

void safe_zone_draw(const struct game *game) {
    if (camera_sight(game, 20).min.x > game->map->safe_x)
        return;
    draw_edge(game);
    draw_treadmill(game);
    for (uint32_t base = 0; base < game->map->base_count; base++)
        draw_base(game, base);
}
