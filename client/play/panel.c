/* The base panel: your slots, your inventory and the treadmill, and the orders that change them. */
#include "client/play/draw.h"
#include "client/play/palette.h"

#include <stdio.h>
#include <string.h>

/* One grid: whole rows of slots, then the inventory. */
enum { COLUMNS = 8, ROWS = 3, CELL_WIDTH = 108, CELL_HEIGHT = 104, GAP = 8, MARGIN = 22 };
enum { TITLE_HEIGHT = 56, HEADING_HEIGHT = 26, FOOTER_HEIGHT = 96, SLOTS_MAX = 4096 };

#define CELL_COLOUR 0x2a3148U
#define BUTTON_COLOUR 0x3d6fd1U

/* ---- What is in each cell */

static int slot_count(const struct game *game) {
    return (int)SDL_min(game->rules->base_slots, SLOTS_MAX);
}

static int slot_cells(const struct game *game) {
    return (slot_count(game) + COLUMNS - 1) / COLUMNS * COLUMNS;
}

static bool is_in_slot(const struct game *game, const struct nest_item *item) {
    return item->place == NEST_IN_SLOT && item->slot < (uint32_t)slot_count(game);
}

static const struct nest_item *item_in(const struct game *game, int cell) {
    int next_loose = slot_cells(game);
    for (uint32_t i = 0; i < game->profile->item_count; i++) {
        const struct nest_item *item = &game->profile->items[i];
        if (cell == (is_in_slot(game, item) ? (int)item->slot : next_loose++))
            return item;
    }
    return NULL;
}

static int loose_count(const struct game *game) {
    int count = 0;
    for (uint32_t i = 0; i < game->profile->item_count; i++)
        count += !is_in_slot(game, &game->profile->items[i]);
    return count;
}

/* ---- Orders */

static enum nest_order next_order(const struct nest_item *item) {
    if (item->place != NEST_IN_SLOT)
        return NEST_ORDER_PLACE;
    return item->hatched ? NEST_ORDER_STOW : NEST_ORDER_HATCH;
}

static void order(struct game *game, enum nest_order kind, const char *item, uint32_t number) {
    if (nest_client_order(game->client, kind, item, number) == 0)
        messages_notice(game, INK_WARNING, "The server is not answering; try again in a moment.");
}

static void use(struct game *game, const struct nest_item *item) {
    int slot = 0;
    if (next_order(item) == NEST_ORDER_PLACE) {
        while (slot < slot_count(game) && item_in(game, slot))
            slot++;
        if (slot == slot_count(game)) {
            messages_notice(game, INK_WARNING, "Every slot is taken; stow or sell a pet first.");
            return;
        }
    }
    order(game, next_order(item), item->id, (uint32_t)slot);
}

static void choose(struct game *game, int cell) {
    struct panel *panel = &game->panel;
    int last = slot_cells(game) + SDL_max(loose_count(game), 1) - 1;
    panel->chosen = SDL_clamp(cell, 0, last);
    int row = panel->chosen / COLUMNS;
    panel->first_row = SDL_clamp(panel->first_row, row - ROWS + 1, row);
    panel->selling[0] = '\0';
}

void panel_command(struct game *game, enum panel_command command) {
    static const int steps[] = {
        [PANEL_LEFT] = -1, [PANEL_RIGHT] = 1, [PANEL_UP] = -COLUMNS, [PANEL_DOWN] = COLUMNS};
    struct panel *panel = &game->panel;
    if (!game->profile)
        return;
    const struct nest_item *item = item_in(game, panel->chosen);
    if (command == PANEL_SELL && item && strcmp(panel->selling, item->id) != 0) {
        memcpy(panel->selling, item->id, sizeof panel->selling);
        return;
    }
    if (command == PANEL_TOGGLE || command == PANEL_CLOSE)
        panel->is_open = !panel->is_open && command == PANEL_TOGGLE;
    else if (command == PANEL_UPGRADE)
        order(game, NEST_ORDER_UPGRADE, NULL, game->profile->progress.treadmill_level + 1);
    else if (command == PANEL_USE && item)
        use(game, item);
    else if (command == PANEL_SELL && item)
        order(game, NEST_ORDER_SELL, item->id, 0);
    choose(game, panel->chosen + (command <= PANEL_DOWN ? steps[command] : 0));
}

/* ---- Where everything is */

struct area panel_opener(void) {
    return area(12, 66, 214, 116);
}

static struct area frame_area(const struct game *game) {
    double width = COLUMNS * (CELL_WIDTH + GAP) - GAP + 2 * MARGIN;
    double height = TITLE_HEIGHT + 2 * HEADING_HEIGHT + ROWS * (CELL_HEIGHT + GAP) + FOOTER_HEIGHT;
    return area((game->canvas->width - width) / 2 + 90, (game->canvas->height - height) / 2 - 24,
                width, height);
}

/* `place` counts the cells in sight. */
static struct area cell_area(const struct game *game, int place) {
    struct area frame = frame_area(game);
    int first = game->panel.first_row * COLUMNS, row = place / COLUMNS;
    int headings = first < slot_cells(game) && first + place >= slot_cells(game) ? 2 : 1;
    return area(frame.x + MARGIN + place % COLUMNS * (CELL_WIDTH + GAP),
                frame.y + TITLE_HEIGHT + headings * HEADING_HEIGHT + row * (CELL_HEIGHT + GAP),
                CELL_WIDTH, CELL_HEIGHT);
}

static struct area button_area(const struct game *game, enum panel_command command) {
    struct area frame = frame_area(game);
    double y = frame.y + frame.height - 56, right = frame.x + frame.width - MARGIN;
    if (command == PANEL_CLOSE)
        return area(right - 120, frame.y + 14, 120, 36);
    if (command == PANEL_UPGRADE)
        return area(right - 330, y, 330, 38);
    return command == PANEL_USE ? area(frame.x + MARGIN, y, 160, 38)
                                : area(frame.x + MARGIN + 160 + GAP, y, 270, 38);
}

bool panel_click(struct game *game, struct spot at) {
    static const enum panel_command buttons[] = {PANEL_CLOSE, PANEL_USE, PANEL_SELL, PANEL_UPGRADE};
    if (is_inside(panel_opener(), at)) {
        panel_command(game, PANEL_TOGGLE);
        return true;
    }
    if (!game->panel.is_open || !game->profile)
        return false;
    for (size_t i = 0; i < SDL_arraysize(buttons); i++)
        if (is_inside(button_area(game, buttons[i]), at))
            panel_command(game, buttons[i]);
    for (int place = 0; place < ROWS * COLUMNS; place++)
        if (is_inside(cell_area(game, place), at)) {
            choose(game, game->panel.first_row * COLUMNS + place);
            break;
        }
    return true;
}

/* ---- Drawing */

static void draw_cell(const struct game *game, struct area box, int cell) {
    const struct nest_item *item = item_in(game, cell);
    if (cell == game->panel.chosen)
        paint_rounded(game->canvas, grow(box, 3), 12, INK_GOLD);
    paint_rounded(game->canvas, box, 9,
                  item ? mix(CELL_COLOUR, rarity_colour(item->rarity), 0.12)
                       : mix(CELL_COLOUR, NIGHT, 0.5));
    if (!item)
        return;
    struct spot centre = middle(box), note = shift(centre, 0, 37);
    item_draw(game, item, shift(centre, 0, -18), 22);
    text_draw_within(game->text, shift(centre, 0, 20), SMALL | CENTRED, rarity_colour(item->rarity),
                     box.width - 6, item_pet_name(game->map, item));
    double seconds = item_growing_seconds(game, item);
    if (item->hatched)
        text_draw(game->text, note, SMALL | CENTRED, is_in_slot(game, item) ? INK_GOLD : INK_DIM,
                  "+%s/s", phrase_amount(item->coins_per_second).text);
    else if (item->place != NEST_IN_SLOT)
        text_draw(game->text, note, SMALL | CENTRED, INK_DIM, "%.1f kg", item->weight_grams / 1e3);
    else
        text_draw(game->text, note, SMALL | CENTRED, seconds > 0 ? INK_DIM : INK_GOOD, "%s",
                  seconds > 0 ? phrase_duration(seconds).text : "Ready!");
}

static void draw_grid(const struct game *game) {
    for (int place = 0; place < ROWS * COLUMNS; place++) {
        int cell = game->panel.first_row * COLUMNS + place;
        struct area box = cell_area(game, place);
        struct spot heading = spot(box.x, box.y - HEADING_HEIGHT / 2.0 - 2);
        if (cell == slot_cells(game) || (place == 0 && cell > slot_cells(game)))
            text_draw(game->text, heading, SMALL, INK_DIM, "INVENTORY   %d of %u",
                      loose_count(game), game->rules->inventory_size);
        else if (place == 0)
            text_draw(game->text, heading, SMALL, INK_DIM, "SLOTS   eggs grow and pets earn here");
        if (cell < slot_count(game) || cell >= slot_cells(game))
            draw_cell(game, box, cell);
    }
}

static void draw_button(const struct game *game, enum panel_command command, const char *key,
                        const char *label, bool is_enabled) {
    struct area box = button_area(game, command);
    uint32_t colour = command == PANEL_SELL && game->panel.selling[0] ? 0xc23b3b : BUTTON_COLOUR;
    if (is_inside(box, game->controls.pointer))
        colour = mix(colour, WHITE, 0.15);
    paint_rounded(game->canvas, box, 9, is_enabled ? colour : CELL_COLOUR);
    struct spot at = spot(box.x + 10, middle(box).y);
    at.x += text_draw_key(game->text, at, key) + 9;
    text_draw(game->text, at, NORMAL, is_enabled ? WHITE : INK_DIM, "%s", label);
}

static void draw_item_orders(const struct game *game, struct spot caption) {
    static const char *const uses[] = {
        [NEST_ORDER_PLACE] = "Place", [NEST_ORDER_STOW] = "Stow", [NEST_ORDER_HATCH] = "Hatch"};
    const struct nest_item *item = item_in(game, game->panel.chosen);
    if (!item) {
        text_draw(game->text, caption, NORMAL, INK_DIM, "%s",
                  game->profile->item_count ? "Choose an egg or a pet."
                                            : "Bring an egg home, and it will be here.");
        return;
    }
    char line[TEXT_MAX_BYTES];
    snprintf(line, sizeof line, "%s %s%s, %.1f kg   %s", rarity_word(item->rarity),
             item_pet_name(game->map, item), item->hatched ? "" : " egg", item->weight_grams / 1e3,
             item_mark_name(game->map, item));
    text_draw_within(game->text, caption, NORMAL, rarity_colour(item->rarity), 560, line);
    draw_button(game, PANEL_USE, game_key_name(game, "Enter", "A"), uses[next_order(item)],
                next_order(item) != NEST_ORDER_HATCH || item_growing_seconds(game, item) <= 0);
    snprintf(line, sizeof line, "%s for %s coins", game->panel.selling[0] ? "Really sell" : "Sell",
             phrase_amount((double)item->price).text);
    draw_button(game, PANEL_SELL, "X", line, true);
}

static void draw_treadmill_order(const struct game *game, double caption_y) {
    const struct nest_progress *progress = &game->profile->progress;
    text_draw(game->text, spot(button_area(game, PANEL_UPGRADE).x, caption_y), NORMAL, INK_SPEED,
              "Treadmill level %u: +%s Speed/s", progress->treadmill_level,
              phrase_amount(progress->speed_per_second).text);
    if (progress->treadmill_level >= game->rules->treadmill_max_level)
        return;
    char label[TEXT_MAX_BYTES];
    snprintf(label, sizeof label, "Upgrade for %s coins",
             phrase_amount((double)progress->upgrade_price).text);
    draw_button(game, PANEL_UPGRADE, game_key_name(game, "U", "Y"), label,
                progress->coins >= progress->upgrade_price);
}

void panel_draw(const struct game *game) {
    struct area frame = frame_area(game);
    paint_rounded(game->canvas, frame, 16, NIGHT);
    text_draw(game->text, spot(frame.x + MARGIN, frame.y + 32), LARGE, WHITE, "Your base");
    draw_button(game, PANEL_CLOSE, game_key_name(game, "Tab", "B"), "Close", true);
    draw_grid(game);
    struct spot caption = spot(frame.x + MARGIN, frame.y + frame.height - 76);
    draw_item_orders(game, caption);
    draw_treadmill_order(game, caption.y);
}
