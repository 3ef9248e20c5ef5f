/* What the window shows in place of play: connecting, reconnecting, or why it has stopped. */
#include "client/play/draw.h"
#include "client/play/palette.h"

#include <math.h>

enum { BUTTON_WIDTH = 200 };

static struct spot centre_of(const struct game *game) {
    return spot(game->canvas->width / 2, game->canvas->height / 2);
}

static struct area button_area(const struct game *game, enum choice choice) {
    struct spot at = shift(centre_of(game), choice == CHOICE_RETRY ? -BUTTON_WIDTH - 8 : 8, 150);
    return area(at.x, at.y, BUTTON_WIDTH, 44);
}

enum choice status_click(const struct game *game, struct spot at) {
    return is_inside(button_area(game, CHOICE_RETRY), at)  ? CHOICE_RETRY
           : is_inside(button_area(game, CHOICE_QUIT), at) ? CHOICE_QUIT
                                                           : CHOICE_NONE;
}

static void draw_heading(const struct game *game, struct spot at, const char *heading,
                         const char *server) {
    paint_box(game->canvas, area(0, 0, game->canvas->width, game->canvas->height),
              game->view ? GLASS : NIGHT);
    double bounce = game->client ? 18 * fabs(sin(game->seconds * 4)) : 0;
    paint_egg_shape(game->canvas, shift(at, 0, -70 - bounce), 30,
                    game->client ? INK_GOLD : INK_BAD);
    text_draw(game->text, at, GIANT | CENTRED, WHITE, "%s", heading);
    text_draw_within(game->text, shift(at, 0, 44), NORMAL | CENTRED, INK_DIM, TEXT_WRAP_WIDTH,
                     server);
}

static void draw_button(const struct game *game, enum choice choice, struct phrase key,
                        const char *label) {
    struct area box = button_area(game, choice);
    double light = is_inside(box, game->controls.pointer) ? 0.15 : 0;
    text_draw_button(game->text, box, mix(BUTTON_COLOUR, WHITE, light), WHITE, key.text, label);
}

void status_draw_failure(const struct game *game, const char *server, const char *reason) {
    draw_heading(game, shift(centre_of(game), 0, -90), "Not connected", server);
    text_draw(game->text, shift(centre_of(game), 0, 55), NORMAL | CENTRED | WRAPPED, WHITE, "%s",
              reason);
    draw_button(game, CHOICE_RETRY, game_key_name(game, KEY_USE, "A"), "Try again");
    draw_button(game, CHOICE_QUIT, game_key_name(game, KEY_CANCEL, "B"), "Quit");
}

void status_draw(const struct game *game, const char *server) {
    struct nest_status status;
    nest_client_status(game->client, &status);
    if (status.state == NEST_RECONNECTING)
        draw_heading(game, centre_of(game),
                     game->messages.is_being_moved ? "Moving to another server\u2026"
                                                   : "Reconnecting\u2026",
                     server);
    else if (!game->view)
        draw_heading(game, centre_of(game), "Connecting\u2026", server);
}
