/* Keeps guardians and creatures in sight. What is drawn over the room keeps clear of them where it
 * can, and is otherwise seen through. */
#include "client/play/draw.h"

/* The pixels round each threat, one after another: enough for dozens on the largest of screens. */
static uint32_t kept[1 << 22];

static bool threat_area(const struct game *game, const struct nest_figure *figure,
                        struct area *box) {
    if (figure->kind == NEST_FIGURE_PLAYER ||
        (figure->kind == NEST_FIGURE_CREATURE && figure->activity == NEST_CREATURE_HIDDEN))
        return false;
    *box = figure_area(game, figure);
    return overlaps(*box, area(0, 0, game->canvas->width, game->canvas->height));
}

bool threats_are_in(const struct game *game, struct area cover) {
    struct area box;
    for (uint32_t i = 0; i < game->view->figure_count; i++)
        if (threat_area(game, &game->view->figures[i], &box) && overlaps(box, cover))
            return true;
    return false;
}

static void copy_patches(const struct game *game, bool is_saving) {
    size_t used = 0;
    struct area box;
    for (uint32_t i = 0; i < game->view->figure_count; i++) {
        if (!threat_area(game, &game->view->figures[i], &box))
            continue;
        box = grow(box, box.width / 4);
        size_t pixels = canvas_patch_pixels(game->canvas, box);
        if (pixels > SDL_arraysize(kept) - used)
            return;
        if (is_saving)
            canvas_save_patch(game->canvas, box, kept + used);
        else
            paint_patch(game->canvas, box, kept + used);
        used += pixels;
    }
}

void threats_show_through(const struct game *game, void (*draw)(const struct game *)) {
    copy_patches(game, true);
    draw(game);
    copy_patches(game, false);
}
