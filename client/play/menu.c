/* A menu of numbered rows, in pages. chat.c and mods.c each have rows for it. */
#include "client/play/draw.h"
#include "client/play/palette.h"

#include <math.h>

/* A page has a row for each of the keys 1 to 9. */
enum { PAGE_ROWS = 9, ROW_HEIGHT = 28, MENU_WIDTH = 300, MARGIN = 10, FOOTER_HEIGHT = 26 };

static int first_row(const struct game *game) {
    return game->menu.chosen / PAGE_ROWS * PAGE_ROWS;
}

void menu_toggle(struct game *game, const struct menu_rows *rows) {
    if (!game->profile)
        return;
    game->menu = (struct menu){.rows = game->menu.rows == rows ? NULL : rows};
    game->panel.is_open &= !game->menu.rows;
}

/* It closes, so that a double click counts once. */
static void use_row(struct game *game, int row) {
    if (row < game->menu.rows->count(game))
        game->menu.rows->use(game, row);
    game->menu.rows = NULL;
}

void menu_command(struct game *game, enum panel_command command) {
    static const int steps[] = {
        [PANEL_LEFT] = -PAGE_ROWS, [PANEL_RIGHT] = PAGE_ROWS, [PANEL_UP] = -1, [PANEL_DOWN] = 1};
    struct menu *menu = &game->menu;
    if (command == PANEL_CLOSE)
        menu->rows = NULL;
    else if (command == PANEL_USE)
        use_row(game, menu->chosen);
    else if (command <= PANEL_DOWN)
        menu->chosen =
            (int)limit(menu->chosen + steps[command], 0, fmax(0, menu->rows->count(game) - 1));
}

void menu_press_number(struct game *game, int number) {
    if (game->menu.rows)
        use_row(game, first_row(game) + number - 1);
    else if (game->profile)
        nest_client_say_phrase(game->client, (uint32_t)number - 1);
}

/* ---- Drawing, and clicks on what is drawn */

static struct area menu_area(const struct game *game) {
    double height = PAGE_ROWS * ROW_HEIGHT + 2 * MARGIN + FOOTER_HEIGHT;
    return area(game->canvas->width - MENU_WIDTH - 12, game->canvas->height - height - 120,
                MENU_WIDTH, height);
}

static struct area row_area(const struct game *game, int place) {
    struct area menu = menu_area(game);
    return area(menu.x + MARGIN, menu.y + MARGIN + place * ROW_HEIGHT, MENU_WIDTH - 2 * MARGIN,
                ROW_HEIGHT);
}

/* On the page, or -1. */
static int place_at(const struct game *game, struct spot at) {
    for (int place = 0; place < PAGE_ROWS; place++)
        if (is_inside(row_area(game, place), at))
            return place;
    return -1;
}

void menu_point(struct game *game, struct spot at) {
    int place = game->menu.rows ? place_at(game, at) : -1;
    if (place >= 0 && first_row(game) + place < game->menu.rows->count(game))
        game->menu.chosen = first_row(game) + place;
}

bool menu_click(struct game *game, struct spot at) {
    if (!game->menu.rows || !is_inside(menu_area(game), at))
        return false;
    if (place_at(game, at) >= 0)
        menu_press_number(game, place_at(game, at) + 1);
    return true;
}

/* To the left of its row. */
static void draw_detail(const struct game *game, struct area row, const char *detail) {
    double width = text_width(game->text, SMALL | WRAPPED, detail);
    double height = text_height(game->text, SMALL | WRAPPED, detail);
    struct spot at = spot(row.x - 3 * MARGIN - width, middle(row).y);
    paint_rounded(game->canvas, grow(area(at.x, at.y - height / 2, width, height), MARGIN), 12,
                  NIGHT);
    text_draw(game->text, at, SMALL | WRAPPED, WHITE, "%s", detail);
}

static void draw_row(const struct game *game, int number) {
    struct area box = row_area(game, number % PAGE_ROWS);
    struct menu_row row = {.ink = WHITE, .detail = ""};
    game->menu.rows->describe(game, number, &row);
    if (number == game->menu.chosen)
        paint_rounded(game->canvas, box, 7, BUTTON_COLOUR);
    if (number == game->menu.chosen && row.detail[0])
        draw_detail(game, box, row.detail);
    struct spot at = spot(box.x + 6, middle(box).y);
    text_draw_key(game->text, at, (char[]){(char)('1' + number % PAGE_ROWS), '\0'});
    double taken = text_draw(game->text, shift(at, box.width - 12, 0), SMALL | RIGHT, row.ink, "%s",
                             row.note.text);
    text_draw_within(game->text, shift(at, 30, 0), NORMAL, row.ink, box.width - 48 - taken,
                     row.label);
}

void menu_draw(const struct game *game) {
    if (!game->menu.rows)
        return;
    struct area menu = menu_area(game);
    int first = first_row(game), count = game->menu.rows->count(game);
    paint_rounded(game->canvas, menu, 14, NIGHT);
    for (int row = first; row < first + PAGE_ROWS && row < count; row++)
        draw_row(game, row);
    struct spot footer = spot(middle(menu).x, menu.y + menu.height - 18);
    if (count > PAGE_ROWS)
        text_draw(game->text, footer, SMALL | CENTRED, INK_DIM, "\u2039 Page %d of %d \u203a",
                  first / PAGE_ROWS + 1, (count - 1) / PAGE_ROWS + 1);
    else if (count == 0)
        text_draw(game->text, footer, SMALL | CENTRED, INK_DIM, "%s", game->menu.rows->if_empty);
}
