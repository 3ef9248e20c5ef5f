#include "client/play/hud.h"

#include "client/play/palette.h"

#include <math.h>

enum { HELP_HEIGHT = 30, LEADERS_SHOWN = 8 };

const char *hud_key(const struct game *game, const char *key, const char *button) {
    return game->controls.device == DEVICE_GAMEPAD ? button : key;
}

double hud_draw_key(const struct game *game, struct spot at, const char *key) {
    struct area cap = area(at.x, at.y - 10, text_width(game->text, SMALL, key) + 12, 20);
    paint_rounded(game->canvas, cap, 5, fade(WHITE, 0.2));
    text_draw(game->text, middle(cap), SMALL | CENTRED, WHITE, "%s", key);
    return cap.width;
}

static void draw_help(const struct game *game) {
    static const struct {
        const char *key, *button, *does;
    } help[] = {
        {"WASD", "Left stick", "walk"}, {"Shift", "Right stick", NULL},
        {"E", "A", "hold to take"},     {"Q", "B", "drop"},
        {"Space / click", "RT", "bat"}, {"F / right click", "LT", "trap"},
        {"Tab", "Start", "base"},       {"L", "Back", "leaders"},
        {"Backspace", "L3", "respawn"},
    };
    const struct canvas *canvas = game->canvas;
    paint_box(canvas, area(0, canvas->height - HELP_HEIGHT, canvas->width, HELP_HEIGHT), NIGHT);
    struct spot at = spot(14, canvas->height - HELP_HEIGHT / 2.0);
    for (size_t i = 0; i < SDL_arraysize(help); i++) {
        const char *does = help[i].does ? help[i].does : hud_key(game, "creep", "aim");
        at.x += hud_draw_key(game, at, hud_key(game, help[i].key, help[i].button)) + 6;
        at.x += text_draw(game->text, at, SMALL, INK_DIM, "%s", does) + 20;
    }
}

static void draw_total(const struct game *game, struct spot at, uint32_t ink, int64_t amount,
                       const char *unit) {
    at.x += text_draw(game->text, at, LARGE, ink, "%s", phrase_amount((double)amount).text);
    text_draw(game->text, shift(at, 7, 3), SMALL, INK_DIM, "%s", unit);
}

static void draw_totals(const struct game *game) {
    const struct nest_progress *progress = &game->profile->progress;
    struct area card = panel_opener();
    struct spot icon = spot(card.x + 24, card.y + 24);
    paint_rounded(game->canvas, card, 14, GLASS);
    for (int i = 0; i < 2; i++)
        paint_triangle(game->canvas, shift(icon, i * 9 - 8, -9), shift(icon, i * 9 - 8, 9),
                       shift(icon, i * 9 + 2, 0), INK_SPEED);
    draw_total(game, shift(icon, 20, 0), INK_SPEED, progress->speed, "Speed");

    char earning[TEXT_MAX_BYTES] = "coins";
    if (progress->coins_per_second > 0)
        SDL_snprintf(earning, sizeof earning, "+%s/s",
                     phrase_amount(progress->coins_per_second).text);
    paint_disc(game->canvas, shift(icon, 0, 34), 10, INK_GOLD);
    paint_ring(game->canvas, shift(icon, 0, 34), 6, 1.5, 1, 0xc7951c);
    draw_total(game, shift(icon, 20, 34), INK_GOLD, progress->coins, earning);

    paint_egg_shape(game->canvas, shift(icon, 0, 68), 11, rarity_colour(NEST_RARITY_COMMON));
    draw_total(game, shift(icon, 20, 68), WHITE, progress->eggs_delivered, "brought home");
}

/* Returns where the next thing down the left side goes. */
static struct spot draw_special_events(const struct game *game) {
    struct area opener = panel_opener();
    struct area badge = area(opener.x, opener.y + opener.height + 8, opener.width, 26);
    for (uint32_t i = 0; i < game->map->special_event_count; i++) {
        if (!nest_client_special_event_runs(game->client, i))
            continue;
        struct spot at = spot(badge.x + 24, middle(badge).y);
        paint_rounded(game->canvas, badge, 13, GLASS);
        paint_disc(game->canvas, at, 4.5 + sin(game->seconds * 4), INK_SPECIAL);
        text_draw_within(game->text, shift(at, 20, 0), SMALL, INK_SPECIAL, badge.width - 54,
                         game->map->special_events[i].name);
        badge.y += badge.height + 8;
    }
    return spot(badge.x, badge.y);
}

static void draw_leaderboard(const struct game *game, struct spot corner) {
    uint32_t count;
    const struct nest_leader *leaders = nest_client_leaderboard(game->client, &count);
    count = SDL_min(count, LEADERS_SHOWN);
    struct area card = area(corner.x, corner.y, panel_opener().width, 42 + 20.0 * count);
    double right = card.x + card.width - 14;
    paint_rounded(game->canvas, card, 14, GLASS);
    text_draw(game->text, spot(card.x + 14, card.y + 20), NORMAL, WHITE, "Leaderboard");
    text_draw(game->text, spot(right, card.y + 21), SMALL | RIGHT, INK_DIM, "Speed");
    for (uint32_t i = 0; i < count; i++) {
        double y = card.y + 44 + 20.0 * i;
        uint32_t ink = leaders[i].player == game->profile->id ? INK_GOLD : WHITE;
        text_draw(game->text, spot(card.x + 14, y), SMALL, INK_DIM, "%u", i + 1);
        text_draw_within(game->text, spot(card.x + 32, y), SMALL, ink, 112, leaders[i].name);
        text_draw(game->text, spot(right, y), SMALL | RIGHT, INK_SPEED, "%s",
                  phrase_amount((double)leaders[i].speed).text);
    }
}

static void draw_tool(const struct game *game, struct spot at, const char *name, bool is_usable,
                      double seconds, uint32_t cooldown_ticks) {
    double ready = 1 - seconds * game->rules->tick_rate / fmax(1, cooldown_ticks);
    paint_disc(game->canvas, at, 31, GLASS);
    paint_ring(game->canvas, at, 27, 4, ready,
               !is_usable  ? fade(WHITE, 0.2)
               : ready < 1 ? INK_WARNING
                           : INK_GOOD);
    text_draw(game->text, at, SMALL | CENTRED, fade(WHITE, is_usable ? 1 : 0.45), "%s", name);
}

static void draw_tools(const struct game *game) {
    const struct nest_rules *rules = game->rules;
    const struct nest_view *view = game->view;
    bool carries = game_you(game)->egg != NULL;
    bool can_trap = !game_is_safe(game) && (carries || !rules->trap_requires_carried_egg) &&
                    (view->chaser || !rules->trap_requires_chased);
    struct spot at = spot(game->canvas->width - 46, game->canvas->height - HELP_HEIGHT - 44);
    draw_tool(game, shift(at, -72, 0), "BAT", !carries || rules->bat_usable_while_carrying,
              view->bat_seconds, rules->bat_cooldown_ticks);
    draw_tool(game, at, "TRAP", can_trap, view->trap_seconds, rules->trap_cooldown_ticks);
}

void hud_draw(const struct game *game) {
    alerts_draw(game);
    strip_map_draw(game);
    draw_totals(game);
    struct spot below = draw_special_events(game);
    draw_tools(game);
    draw_help(game);
    if (game->panel.is_open)
        panel_draw(game);
    else if (game_is_safe(game) != game->controls.flips_leaderboard)
        draw_leaderboard(game, below);
    news_draw(game);
}

static const char *link_heading(const struct game *game, enum nest_state state) {
    if (state == NEST_RECONNECTING)
        return game->news.is_being_moved ? "Moving to another server\u2026" : "Reconnecting\u2026";
    return state == NEST_CLOSED ? "Disconnected" : "Connecting\u2026";
}

void hud_draw_link(const struct game *game, const char *server) {
    struct nest_status status;
    nest_client_status(game->client, &status);
    if (game->view && status.state == NEST_PLAYING)
        return;
    struct area whole = area(0, 0, game->canvas->width, game->canvas->height);
    struct spot at = middle(whole);
    bool is_closed = status.state == NEST_CLOSED;
    paint_box(game->canvas, whole, game->view ? GLASS : NIGHT);
    paint_egg_shape(game->canvas,
                    shift(at, 0, is_closed ? -70 : -70 - 18 * fabs(sin(game->seconds * 4))), 30,
                    is_closed ? INK_BAD : INK_GOLD);
    text_draw(game->text, at, GIANT | CENTRED, WHITE, "%s", link_heading(game, status.state));
    text_draw_within(game->text, shift(at, 0, 44), NORMAL | CENTRED, INK_DIM, whole.width - 40,
                     is_closed ? status.text : server);
}
