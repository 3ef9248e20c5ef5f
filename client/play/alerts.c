#include "client/play/hud.h"
#include "client/play/palette.h"

#include <math.h>
#include <stdio.h>

#define ALARM 0x18b81f2eU

static void draw_banner(const struct game *game, uint32_t colour, const char *title,
                        const char *detail) {
    double width =
        48 + fmax(text_width(game->text, LARGE, title), text_width(game->text, SMALL, detail));
    struct spot at = spot(game->canvas->width / 2, 90);
    paint_rounded(game->canvas, area(at.x - width / 2, 68, width, 62), 16, colour);
    text_draw(game->text, at, LARGE | CENTRED, WHITE, "%s", title);
    text_draw(game->text, shift(at, 0, 25), SMALL | CENTRED, WHITE, "%s", detail);
}

static void draw_red_edges(const struct game *game) {
    enum { BANDS = 12, BAND_WIDTH = 4 };
    const struct canvas *canvas = game->canvas;
    double strength = 0.5 + 0.15 * sin(game->seconds * 8);
    for (int band = 0; band < BANDS; band++) {
        uint32_t colour = fade(0xff1a1a, strength * (BANDS - band) / BANDS);
        paint_box(canvas, area(band * BAND_WIDTH, 0, BAND_WIDTH, canvas->height), colour);
        paint_box(canvas,
                  area(canvas->width - (band + 1) * BAND_WIDTH, 0, BAND_WIDTH, canvas->height),
                  colour);
    }
}

/* A chaser that is out of sight is pointed at from the edge. */
static void point_at(const struct game *game, const struct nest_figure *chaser) {
    if (camera_sees(game, chaser->position, 0))
        return;
    struct spot truly = camera_spot(&game->camera, chaser->position, 0);
    struct spot at = spot(limit(truly.x, 70, game->canvas->width - 70),
                          limit(truly.y, 100, game->canvas->height - 100));
    paint_wedge(game->canvas, towards(at, atan2(truly.y - at.y, truly.x - at.x), 34), 24,
                atan2(at.y - truly.y, at.x - truly.x), 0.6, WHITE);
    paint_disc(game->canvas, at, 17, ALARM);
    text_draw(game->text, at, LARGE | CENTRED, WHITE, "!");
}

static void draw_carrying(const struct game *game) {
    const struct nest_figure *you = game_you(game), *chaser = game->view->chaser;
    char title[TEXT_MAX_BYTES], detail[TEXT_MAX_BYTES];
    snprintf(detail, sizeof detail, "\u2039 %.0f studs to the safe zone%s",
             fmax(0, you->position.x - game->map->safe_x),
             chaser && chaser->flags & NEST_FLAG_ENRAGED ? "; bats and traps no longer work" : "");
    if (chaser) {
        draw_red_edges(game);
        point_at(game, chaser);
        snprintf(title, sizeof title, "RUN! %s is after you", chaser->name);
    } else {
        snprintf(title, sizeof title, "Bring %s home", game->map->pets[you->egg->pet].name);
    }
    draw_banner(game, chaser ? ALARM : GLASS, title, detail);
}

static void draw_countdown(const struct game *game, const char *title, const char *until,
                           double seconds) {
    char detail[TEXT_MAX_BYTES];
    snprintf(detail, sizeof detail, "%s in %.1f s", until, seconds);
    draw_banner(game, GLASS, title, detail);
}

void alerts_draw(const struct game *game) {
    const struct nest_view *view = game->view;
    const struct nest_progress *progress = &game->profile->progress;
    if (game_you(game)->flags & NEST_FLAG_DEAD)
        draw_countdown(game, "You died", "Back in the safe zone", view->respawn_seconds);
    else if (view->knocked_seconds > 0)
        draw_countdown(game, "Knocked down", "On your feet", view->knocked_seconds);
    else if (view->stunned_seconds > 0)
        draw_countdown(game, "Stunned", "Moving again", view->stunned_seconds);
    else if (view->chaser || game_you(game)->egg)
        draw_carrying(game);
    else if (progress->eggs_delivered == 0 && game_is_safe(game))
        draw_banner(game, GLASS, "Steal an egg \u203a",
                    "Small nests have no guardian. Train on the treadmill for the big ones.");
}
