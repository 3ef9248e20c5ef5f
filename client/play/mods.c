/* What the server's mods add: tools on the function keys, a menu of the shop and the tools, and
 * the attributes that have a name. */
#include "client/play/draw.h"
#include "client/play/palette.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

static const struct nest_mods *mods_of(const struct game *game) {
    return nest_client_mods(game->client);
}

static double wait_seconds(const struct game *game, const struct nest_tool *tool) {
    return nest_client_tool_seconds(game->client, tool->id, to_ms(game->seconds));
}

void mods_use_tool(struct game *game, uint32_t index) {
    if (game->profile && index < mods_of(game)->tool_count)
        nest_client_use_tool(game->client, mods_of(game)->tools[index].id);
}

/* ---- The menu's rows: each shop item, and then each tool */

static int count_rows(const struct game *game) {
    return (int)(mods_of(game)->shop_item_count + mods_of(game)->tool_count);
}

static void describe_row(const struct game *game, int number, struct menu_row *row) {
    const struct nest_mods *mods = mods_of(game);
    if (number < (int)mods->shop_item_count) {
        const struct nest_shop_item *item = &mods->shop_items[number];
        row->ink = game->profile->progress.coins >= item->price ? INK_GOLD : INK_DIM;
        row->detail = item->description;
        snprintf(row->label, sizeof row->label, "%s", item->name);
        SDL_snprintf(row->note.text, sizeof row->note.text, "%s coins",
                     phrase_amount((double)item->price).text);
        return;
    }
    const struct nest_tool *tool = &mods->tools[number - (int)mods->shop_item_count];
    double seconds = wait_seconds(game, tool);
    row->detail = tool->description;
    row->note = seconds > 0 ? phrase_duration(seconds) : (struct phrase){"Use"};
    snprintf(row->label, sizeof row->label, "%s", tool->name);
}

static void use_row(struct game *game, int number) {
    const struct nest_mods *mods = mods_of(game);
    if (number >= (int)mods->shop_item_count)
        mods_use_tool(game, (uint32_t)number - mods->shop_item_count);
    else if (nest_client_buy(game->client, mods->shop_items[number].id))
        SDL_strlcpy(game->messages.buying, mods->shop_items[number].name,
                    sizeof game->messages.buying);
    else
        messages_notice(game, INK_WARNING, "The server is not answering; try again in a moment.");
}

const struct menu_rows mods_rows = {count_rows, describe_row, use_row,
                                    "This server has no shop and no other tools."};

/* No press may buy what has just taken the chosen item's place, or at a price not yet seen. */
void mods_handle_event(struct game *game, const struct nest_event *event) {
    bool are_new = event->kind == NEST_EVENT_MODS || event->kind == NEST_EVENT_JOINED;
    if (are_new && game->menu.rows == &mods_rows)
        game->menu.rows = NULL;
}

/* ---- The HUD */

static void draw_pill(const struct game *game, struct area pill, const char *key, const char *name,
                      double share_left, struct phrase note) {
    paint_rounded(game->canvas, pill, 9, GLASS);
    if (share_left > 0)
        paint_box(game->canvas,
                  area(pill.x + 9, pill.y + pill.height - 3, (pill.width - 18) * share_left, 2),
                  INK_WARNING);
    struct spot at = spot(pill.x + 6, middle(pill).y), end = shift(at, pill.width - 16, 0);
    at.x += (key[0] ? text_draw_key(game->text, at, key) : 0) + 8;
    end.x -= text_draw(game->text, end, SMALL | RIGHT, INK_WARNING, "%s", note.text) + 6;
    text_draw_within(game->text, at, SMALL, share_left > 0 ? INK_DIM : WHITE, end.x - at.x, name);
}

void mods_draw_tools(const struct game *game) {
    const struct nest_mods *mods = mods_of(game);
    struct area pill = area(game->canvas->width - 212, panel_opener().y, 200, 27);
    if (count_rows(game) > 0)
        draw_pill(game, pill, game_key_name(game, KEY_SHOP, "R3 R3").text,
                  mods->shop_item_count ? "Shop and tools" : "Tools", 0, (struct phrase){""});
    for (uint32_t i = 0; i < mods->tool_count; i++) {
        const struct nest_tool *tool = &mods->tools[i];
        double seconds = wait_seconds(game, tool);
        pill.y += pill.height + 2;
        draw_pill(game, pill, i < TOOL_KEYS ? game_key_name(game, KEY_FIRST_TOOL + i, "").text : "",
                  tool->name, seconds > 0 ? fmin(1, seconds / tool->cooldown_seconds) : 0,
                  seconds > 0 ? phrase_duration(seconds) : (struct phrase){""});
    }
}

static struct area draw_badge(const struct game *game, struct area badge, const char *name,
                              uint32_t ink, struct phrase value) {
    struct spot at = spot(badge.x + 14, middle(badge).y);
    paint_rounded(game->canvas, badge, 11, GLASS);
    double taken = text_draw(game->text, shift(at, badge.width - 28, 0), SMALL | RIGHT, WHITE, "%s",
                             value.text);
    text_draw_within(game->text, at, SMALL, ink, badge.width - 34 - taken, name);
    badge.y += badge.height + 2;
    return badge;
}

struct area mods_draw_badges(const struct game *game, struct area first) {
    const struct nest_mods *mods = mods_of(game);
    struct area badge = area(first.x, first.y, first.width, 22);
    if (game->view->speed_seconds > 0)
        badge = draw_badge(game, badge, "Speed changed", INK_SPEED,
                           phrase_duration(game->view->speed_seconds));
    for (uint32_t i = 0; i < mods->attribute_count; i++) {
        const struct nest_mod_attribute *it = &mods->attributes[i];
        int64_t number = nest_client_attribute(game->client, game_you(game)->entity, it->id);
        struct phrase value;
        if (it->flag)
            snprintf(value.text, sizeof value.text, "%s", number ? "Yes" : "No");
        else
            snprintf(value.text, sizeof value.text, "%" PRId64, number);
        if (it->name[0])
            badge = draw_badge(game, badge, it->name, INK_DIM, value);
    }
    first.y = badge.y + (badge.y > first.y ? 6 : 0);
    return first;
}
