#include "client/play/hud.h"
#include "client/play/palette.h"
#include "client/play/scene.h"

#include <math.h>

enum { BAR_HEIGHT = 56, STRIP_TOP = 9, STRIP_HEIGHT = 22, LEFT_WIDTH = 240, RIGHT_WIDTH = 200 };

static struct spot place(const struct game *game, struct nest_point point) {
    struct nest_box bounds = game->map->bounds;
    double along = limit((point.x - bounds.min.x) / fmax(1, bounds.max.x - bounds.min.x), 0, 1);
    double down = limit((point.z - bounds.min.z) / fmax(1, bounds.max.z - bounds.min.z), 0, 1);
    return spot(LEFT_WIDTH + along * (game->canvas->width - LEFT_WIDTH - RIGHT_WIDTH),
                STRIP_TOP + 3 + down * (STRIP_HEIGHT - 6));
}

static void draw_stretch(const struct game *game, double from_x, double to_x, uint32_t colour,
                         const char *caption, uint32_t ink) {
    double left = place(game, (struct nest_point){from_x, 0}).x;
    struct area box =
        area(left, STRIP_TOP, place(game, (struct nest_point){to_x, 0}).x - left - 2, STRIP_HEIGHT);
    paint_rounded(game->canvas, box, 4, mix(colour, WHITE, 0.06));
    if (text_width(game->text, SMALL, caption) <= box.width + 4)
        text_draw(game->text, shift(middle(box), 0, 23), SMALL | CENTRED, ink, "%s", caption);
}

/* A biome that no Speed escapes has 0 for both. */
static bool can_be_escaped(const struct nest_biome *biome) {
    return biome->escape_walk_speed > 0;
}

static uint32_t escape_ink(const struct game *game, const struct nest_biome *biome) {
    bool is_enough = can_be_escaped(biome) && game->profile->progress.speed >= biome->escape_speed;
    return is_enough ? INK_GOOD : INK_WARNING;
}

static void draw_dots(const struct game *game) {
    for (uint32_t i = game->view->figure_count; i-- > 0;) {
        const struct nest_figure *figure = &game->view->figures[i];
        bool is_chasing = figure->kind == NEST_FIGURE_GUARDIAN && figure->activity == NEST_CHASING;
        if (figure->kind != NEST_FIGURE_PLAYER && !is_chasing)
            continue;
        struct spot at = place(game, figure->position);
        double radius = i == 0 ? 5 : 2.5;
        paint_disc(game->canvas, at, radius + 1.5, i == 0 ? WHITE : OUTLINE);
        paint_disc(game->canvas, at, radius, is_chasing ? 0xff2020 : player_colour(figure->entity));
    }
}

static void draw_whereabouts(const struct game *game) {
    struct spot name = spot(16, 19), note = spot(16, 41);
    if (game_is_safe(game) || game->map->biome_count == 0) {
        text_draw(game->text, name, NORMAL, WHITE, "Safe zone");
        text_draw(game->text, note, SMALL, INK_DIM, "Speed needed to escape \u203a");
        return;
    }
    const struct nest_biome *biome =
        &game->map->biomes[ground_biome(game->map, game_you(game)->position.x)];
    text_draw_within(game->text, name, NORMAL, WHITE, LEFT_WIDTH - 24, biome->name);
    if (can_be_escaped(biome))
        text_draw(game->text, note, SMALL, escape_ink(game, biome), "Big egg needs %s Speed",
                  phrase_amount((double)biome->escape_speed).text);
    else
        text_draw(game->text, note, SMALL, INK_WARNING, "Nobody outruns this guardian");
}

static void draw_room(const struct game *game) {
    struct nest_status status;
    nest_client_status(game->client, &status);
    double right = game->canvas->width - 16;
    uint32_t ping = status.round_trip_ms;
    uint32_t ink = ping < 100 ? INK_GOOD : ping < 200 ? INK_WARNING : INK_BAD;
    text_draw(game->text, spot(right, 19), SMALL | RIGHT, ink, "%u ms", ping);
    text_draw_within(game->text, spot(right - RIGHT_WIDTH + 30, 19), SMALL, INK_DIM, 116,
                     nest_client_room(game->client));
    text_draw(game->text, spot(right - RIGHT_WIDTH + 30, 41), SMALL, INK_DIM, "New eggs in %s",
              phrase_duration(game->view->reset_seconds).text);
}

void strip_map_draw(const struct game *game) {
    const struct nest_map *map = game->map;
    paint_box(game->canvas, area(0, 0, game->canvas->width, BAR_HEIGHT), NIGHT);
    draw_stretch(game, map->bounds.min.x, map->safe_x, SAFE_GROUND, "", INK_DIM);
    for (uint32_t i = 0; i < map->biome_count; i++) {
        const struct nest_biome *biome = &map->biomes[i];
        draw_stretch(game, biome->min_x, biome->max_x, biome_theme(i)->ground,
                     can_be_escaped(biome) ? phrase_amount((double)biome->escape_speed).text : "-",
                     escape_ink(game, biome));
    }
    draw_dots(game);
    draw_whereabouts(game);
    draw_room(game);
}
