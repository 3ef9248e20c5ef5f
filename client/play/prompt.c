/* The card that offers an egg, on whichever side of it hides nothing that matters. */
#include "client/play/draw.h"
#include "client/play/palette.h"

#include <math.h>

/* Round a threat, for its name; and at the top and bottom of the window, for the HUD. */
enum { THREAT_MARGIN = 20, TOP_MARGIN = 134, BOTTOM_MARGIN = 34 };

static bool is_clear(const struct game *game, struct area card) {
    return card.y >= TOP_MARGIN && card.y + card.height <= game->canvas->height - BOTTOM_MARGIN &&
           !overlaps(card, figure_area(game, game_you(game))) &&
           !threats_are_in(game, grow(card, THREAT_MARGIN));
}

static struct area place_card(const struct game *game, struct spot foot, double width,
                              double height) {
    double gap = 8.5 * game->camera.zoom;
    struct area above = area(foot.x - width / 2, foot.y - gap - height, width, height);
    struct area sides[] = {
        above,
        area(above.x, foot.y + gap * 0.6, width, height),
        area(foot.x - gap - width, foot.y - height / 2, width, height),
        area(foot.x + gap, foot.y - height / 2, width, height),
        area(above.x, foot.y + gap * 1.4, width, height),
    };
    for (size_t i = 0; i < SDL_arraysize(sides); i++)
        if (is_clear(game, sides[i]))
            return sides[i];
    return above;
}

void prompt_draw(const struct game *game, const struct nest_egg *egg) {
    const struct nest_pet *pet = &game->map->pets[egg->pet];
    struct spot foot = camera_spot(&game->camera, egg->position, 0);
    double width = 84 + fmax(150, text_width(game->text, NORMAL, pet->name));
    struct area card = place_card(game, foot, width, egg->mark ? 78 : 62);
    paint_rounded(game->canvas, card, 14, GLASS);

    struct spot key = spot(card.x + 34, middle(card).y), line = spot(card.x + 68, card.y + 15);
    paint_ring(game->canvas, key, 20, 6, 1, fade(WHITE, 0.25));
    paint_ring(game->canvas, key, 20, 6, game->view->hold_progress, INK_GOLD);
    text_draw(game->text, key, LARGE | CENTRED, WHITE, "%s",
              game_key_name(game, KEY_TAKE, "A").text);
    text_draw(game->text, line, SMALL, INK_DIM, "Hold to take egg");
    text_draw(game->text, shift(line, 0, 16), NORMAL, WHITE, "%s", pet->name);
    text_draw(game->text, shift(line, 0, 33), SMALL, rarity_colour(pet->rarity), "%s, %.1f kg",
              rarity_word(pet->rarity), egg->weight_grams / 1e3);
    if (egg->mark)
        text_draw(game->text, shift(line, 0, 49), SMALL, INK_SPECIAL, "%s",
                  game->map->marks[egg->mark - 1].name);
}
