/* The base panel: your slots, your inventory and the treadmill, and the orders that change them. */
#include "client/play/draw.h"
#include "client/play/palette.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* One grid: whole rows of slots, then the inventory. */
enum { COLUMNS = 8, ROWS = 3, CELL_WIDTH = 108, CELL_HEIGHT = 104, GAP = 8, MARGIN = 22 };
enum { TITLE_HEIGHT = 56, HEADING_HEIGHT = 26, FOOTER_HEIGHT = 96 };

#define CELL_COLOUR 0x2a3148U
#define SALE_COLOUR 0xc23b3bU

/* An order changes what the buttons mean, so a press that follows this soon was not meant. A slow
 * frame counts for little, as nobody has seen the change during it. */
#define DOUBLE_CLICK_SECONDS 0.5
#define FRAME_MAX_SECONDS 0.05

/* ---- What is in each cell */

static int slot_count(const struct game *game) {
    return (int)game_slot_count(game);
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
    game->panel.is_following = true;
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

static void choose_item(struct game *game, const char *id) {
    for (int cell = 0; cell < slot_cells(game) + loose_count(game); cell++) {
        const struct nest_item *item = item_in(game, cell);
        if (item && strcmp(item->id, id) == 0)
            choose(game, cell);
    }
}

/* The player has picked a cell, so their next press is no repeat of the last. */
static void pick(struct game *game, int cell) {
    choose(game, cell);
    game->panel.deaf_seconds = 0;
    game->panel.is_following = false;
}

static bool is_selling(const struct game *game, const struct nest_item *item) {
    return item && strcmp(game->panel.selling, item->id) == 0;
}

static void give_order(struct game *game, enum panel_command command) {
    struct panel *panel = &game->panel;
    const struct nest_item *item = item_in(game, panel->chosen);
    if (panel->deaf_seconds > 0)
        return;
    panel->deaf_seconds = DOUBLE_CLICK_SECONDS;
    if (command == PANEL_SELL && item && !is_selling(game, item)) {
        memcpy(panel->selling, item->id, sizeof panel->selling);
        return;
    }
    if (command == PANEL_UPGRADE)
        order(game, NEST_ORDER_UPGRADE, NULL, game->profile->progress.treadmill_level + 1);
    else if (command == PANEL_BUY_SLOT && game->profile->slot_price > 0)
        order(game, NEST_ORDER_BUY_SLOT, NULL, game->profile->slots_bought + 1);
    else if (command == PANEL_SELL && item)
        order(game, NEST_ORDER_SELL, item->id, 0);
    else if (command == PANEL_USE && item && !is_selling(game, item))
        use(game, item);
    panel->selling[0] = '\0';
}

void panel_command(struct game *game, enum panel_command command) {
    static const int steps[] = {
        [PANEL_LEFT] = -1, [PANEL_RIGHT] = 1, [PANEL_UP] = -COLUMNS, [PANEL_DOWN] = COLUMNS};
    struct panel *panel = &game->panel;
    if (!game->profile)
        return;
    if (command > PANEL_DOWN) {
        give_order(game, command);
        return;
    }
    pick(game, panel->chosen + steps[command]);
    if (command == PANEL_TOGGLE || command == PANEL_CLOSE)
        panel->is_open = !panel->is_open && command == PANEL_TOGGLE;
    if (panel->is_open)
        game->menu.rows = NULL;
    if (command == PANEL_TOGGLE && game->guide.egg)
        choose_item(game, game->guide.egg->id);
}

void panel_update(struct game *game) {
    game->panel.deaf_seconds -= fmin(game->frame_seconds, FRAME_MAX_SECONDS);
}

void panel_handle_event(struct game *game, const struct nest_event *event) {
    if (event->kind == NEST_EVENT_ORDER && event->result.action == NEST_ORDER_PLACE &&
        game->panel.is_following)
        choose_item(game, event->item.id);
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

struct button {
    enum panel_command command;
    struct area box;
    struct phrase key;
    bool is_enabled, is_next; /* the step that the guide asks for */
    char label[64];
};

enum { BUTTONS_MAX = 5, USE_WIDTH = 132, SELL_WIDTH = 280, UPGRADE_WIDTH = 330, BUY_WIDTH = 300 };

static struct area footer_area(const struct game *game, double x, double width) {
    struct area frame = frame_area(game);
    return area(frame.x + MARGIN + x, frame.y + frame.height - 56, width, 38);
}

static struct area upgrade_area(const struct game *game) {
    return footer_area(game, frame_area(game).width - 2 * MARGIN - UPGRADE_WIDTH, UPGRADE_WIDTH);
}

/* Stowing is not where hatching was, nor a sale where it was asked for, so however slow a double
 * click is, it does neither. Always two buttons. */
static void list_item_buttons(const struct game *game, const struct nest_item *item,
                              struct button *buttons) {
    static const char *const uses[] = {
        [NEST_ORDER_PLACE] = "Place", [NEST_ORDER_STOW] = "Stow", [NEST_ORDER_HATCH] = "Hatch"};
    enum nest_order next = next_order(item);
    struct button *use = buttons, *sell = buttons + 1;
    *use = (struct button){
        .command = PANEL_USE,
        .box = footer_area(game, next == NEST_ORDER_STOW ? USE_WIDTH + GAP : 0, USE_WIDTH),
        .key = game_key_name(game, KEY_USE, "A"),
        .is_enabled = next != NEST_ORDER_HATCH || item_growing_seconds(game, item) <= 0,
        .is_next = item == game->guide.egg};
    *sell = (struct button){.command = PANEL_SELL,
                            .box = footer_area(game, 2 * (USE_WIDTH + GAP), SELL_WIDTH),
                            .key = game_key_name(game, KEY_SELL, "X"),
                            .is_enabled = true};
    snprintf(use->label, sizeof use->label, "%s", uses[next]);
    snprintf(sell->label, sizeof sell->label, "%s for %s coins",
             is_selling(game, item) ? "Really sell" : "Sell",
             phrase_amount((double)item->price).text);
    if (!is_selling(game, item))
        return;
    *use = (struct button){PANEL_USE, sell->box, use->key, .is_enabled = true, .label = "Keep it"};
    sell->box = footer_area(game, 0, 2 * USE_WIDTH + GAP);
}

/* Returns how many there are. */
static size_t list_buttons(const struct game *game, struct button buttons[BUTTONS_MAX]) {
    const struct nest_progress *progress = &game->profile->progress;
    const struct nest_item *item = item_in(game, game->panel.chosen);
    struct area frame = frame_area(game);
    size_t count = 0;
    buttons[count++] = (struct button){
        PANEL_CLOSE, area(frame.x + frame.width - MARGIN - 120, frame.y + 14, 120, 36),
        game_key_name(game, KEY_BASE, "B"), .is_enabled = true, .label = "Close"};
    if (game->profile->slot_price > 0) {
        struct button *buy = &buttons[count++];
        *buy = (struct button){PANEL_BUY_SLOT,
                               area(middle(frame).x + GAP / 2.0, frame.y + TITLE_HEIGHT - 3,
                                    BUY_WIDTH, HEADING_HEIGHT - 1),
                               game_key_name(game, KEY_BUY_SLOT, "RB"),
                               .is_enabled = progress->coins >= game->profile->slot_price};
        snprintf(buy->label, sizeof buy->label, "Buy a slot for %s coins",
                 phrase_amount((double)game->profile->slot_price).text);
    }
    if (item) {
        list_item_buttons(game, item, buttons + count);
        count += 2;
    }
    if (progress->treadmill_level < game->rules->treadmill_max_level) {
        struct button *upgrade = &buttons[count++];
        *upgrade = (struct button){PANEL_UPGRADE, upgrade_area(game),
                                   game_key_name(game, KEY_UPGRADE, "Y"),
                                   .is_enabled = progress->coins >= progress->upgrade_price,
                                   .is_next = game->guide.step == STEP_UPGRADE};
        snprintf(upgrade->label, sizeof upgrade->label, "Upgrade for %s coins",
                 phrase_amount((double)progress->upgrade_price).text);
    }
    return count;
}

bool panel_click(struct game *game, struct spot at) {
    if (is_inside(panel_opener(), at)) {
        panel_command(game, PANEL_TOGGLE);
        return true;
    }
    if (!game->panel.is_open || !game->profile)
        return false;
    struct button buttons[BUTTONS_MAX];
    for (size_t i = list_buttons(game, buttons); i-- > 0;)
        if (is_inside(buttons[i].box, at))
            panel_command(game, buttons[i].command);
    for (int place = 0; place < ROWS * COLUMNS; place++)
        if (is_inside(cell_area(game, place), at)) {
            pick(game, game->panel.first_row * COLUMNS + place);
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
                     box.width - 6, pet_name(game->map, item->pet));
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
            text_draw(game->text, heading, SMALL, INK_DIM,
                      "%d SLOTS   eggs grow and pets earn here", slot_count(game));
        if (cell < slot_count(game) || cell >= slot_cells(game))
            draw_cell(game, box, cell);
    }
}

static void draw_button(const struct game *game, const struct button *button) {
    bool is_sale = button->command == PANEL_SELL && game->panel.selling[0];
    bool is_deaf = button->command != PANEL_CLOSE && game->panel.deaf_seconds > 0;
    uint32_t colour = is_sale ? SALE_COLOUR : BUTTON_COLOUR;
    if (!button->is_enabled || is_deaf)
        colour = mix(CELL_COLOUR, colour, button->is_enabled ? 0.4 : 0);
    else if (is_inside(button->box, game->controls.pointer))
        colour = mix(colour, WHITE, 0.15);
    if (button->is_next && button->is_enabled)
        paint_rounded(game->canvas, grow(button->box, 3), 12, INK_GOLD);
    text_draw_button(game->text, button->box, colour, button->is_enabled ? WHITE : INK_DIM,
                     button->key.text, button->label);
}

static void draw_item_caption(const struct game *game, struct spot at) {
    const struct nest_item *item = item_in(game, game->panel.chosen);
    if (!item) {
        text_draw(game->text, at, NORMAL, INK_DIM, "%s",
                  game->profile->item_count ? "Choose an egg or a pet."
                                            : "Bring an egg home, and it will be here.");
        return;
    }
    char line[TEXT_MAX_BYTES];
    item_describe(game, item, line);
    text_draw_within(game->text, at, NORMAL, rarity_colour(item->rarity), 560, line);
}

void panel_draw(const struct game *game) {
    const struct nest_progress *progress = &game->profile->progress;
    struct area frame = frame_area(game);
    paint_rounded(game->canvas, frame, 16, NIGHT);
    text_draw(game->text, spot(frame.x + MARGIN, frame.y + 32), LARGE, WHITE, "Your base");
    if (game->guide.title)
        text_draw(game->text, spot(middle(frame).x, frame.y + 32), NORMAL | CENTRED, INK_GOLD, "%s",
                  game->guide.title);
    draw_grid(game);

    struct spot caption = spot(frame.x + MARGIN, frame.y + frame.height - 76);
    draw_item_caption(game, caption);
    text_draw(game->text, spot(upgrade_area(game).x, caption.y), NORMAL, INK_SPEED,
              "Treadmill level %u: +%s Speed/s", progress->treadmill_level,
              phrase_amount(progress->speed_per_second).text);
    struct button buttons[BUTTONS_MAX];
    for (size_t i = list_buttons(game, buttons); i-- > 0;)
        draw_button(game, &buttons[i]);
}
