/* What is drawn over the room. */
#include <math.h>
#include <stdio.h>

#include "client/play/draw.h"
#include "client/play/palette.h"

/* ---- The alert: the one thing that matters most just now, such as a chase */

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
        snprintf(title, sizeof title, "RUN! " NAME " is after you", chaser->name);
    } else {
        snprintf(title, sizeof title, "Bring " NAME " home", game->map->pets[you->egg->pet].name);
    }
    draw_banner(game, chaser ? ALARM : GLASS, title, detail);
}

static void draw_countdown(const struct game *game, const char *title, const char *until,
                           double seconds) {
    char detail[TEXT_MAX_BYTES];
    snprintf(detail, sizeof detail, "%s in %.1f s", until, seconds);
    draw_banner(game, GLASS, title, detail);
}

static void draw_restart_countdown(const struct game *game) {
    double seconds = game->view->countdown_seconds;
    struct spot at = spot(game->canvas->width / 2, 186);
    paint_disc(game->canvas, at, 46, GLASS);
    paint_ring(game->canvas, at, 40, 6, fmod(seconds, 1), INK_GOLD);
    text_draw(game->text, at, GIANT | CENTRED, WHITE, "%.0f", ceil(seconds));
}

static void draw_alert(const struct game *game) {
    const struct nest_view *view = game->view;
    if (view->countdown_seconds > 0)
        draw_banner(game, ALARM, "Get ready!",
                    "The server has restarted. Nothing moves until the count is over.");
    else if (game_you(game)->flags & NEST_FLAG_DEAD)
        draw_countdown(game, "You died", "Back in the safe zone", view->respawn_seconds);
    else if (view->knocked_seconds > 0)
        draw_countdown(game, "Knocked down", "On your feet", view->knocked_seconds);
    else if (view->stunned_seconds > 0)
        draw_countdown(game, "Stunned", "Moving again", view->stunned_seconds);
    else if (view->chaser || game_you(game)->egg)
        draw_carrying(game);
    else if (game->guide.title && !game->panel.is_open)
        draw_banner(game, GLASS, game->guide.title, game->guide.detail);
}

/* ---- The minimap: the whole corridor along the top, with each biome's escape speed */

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

static void draw_location(const struct game *game) {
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

static void draw_minimap(const struct game *game) {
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
    draw_location(game);
    draw_room(game);
}

/* ---- The rest */

enum { HELP_HEIGHT = 30, LEADERS_SHOWN = 8 };

/* The row with no button is shown only where free text is allowed. */
static const struct help {
    SDL_Scancode keys[4];
    const char *or_else, *button, *does, *button_does;
} help[] = {
    {{KEY_UP, KEY_LEFT, KEY_DOWN, KEY_RIGHT}, "", "Left stick", "walk", NULL},
    {{0}, "Shift", "Right stick", "creep", "aim"},
    {{KEY_TAKE}, "", "A", "hold to take", NULL},
    {{KEY_DROP}, "", "B", "drop", NULL},
    {{KEY_BAT}, " / click", "RT", "bat", NULL},
    {{KEY_TRAP}, " / right click", "LT", "trap", NULL},
    {{KEY_BASE}, "", "Start", "base", NULL},
    {{KEY_PHRASES}, " / 1\u20139", "R3", "say", NULL},
    {{KEY_TYPE}, "", NULL, "type", NULL},
    {{KEY_LEADERBOARD}, "", "Back", "leaders", NULL},
    {{KEY_RESPAWN}, "", "L3", "respawn", NULL},
};

static struct phrase name_keys(const struct help *row) {
    struct phrase name = {""};
    for (size_t i = 0; i < SDL_arraysize(row->keys) && row->keys[i]; i++)
        SDL_strlcat(name.text, key_label(row->keys[i]).text, sizeof name.text);
    SDL_strlcat(name.text, row->or_else, sizeof name.text);
    return name;
}

void hud_log_controls(const struct game *game) {
    for (const struct help *row = help; row < help + SDL_arraysize(help); row++)
        messages_log(game, "control: %s: %s", row->does, name_keys(row).text);
}

static void draw_help(const struct game *game) {
    const struct canvas *canvas = game->canvas;
    bool has_gamepad = game->controls.device == DEVICE_GAMEPAD;
    paint_box(canvas, area(0, canvas->height - HELP_HEIGHT, canvas->width, HELP_HEIGHT), NIGHT);
    struct spot at = spot(14, canvas->height - HELP_HEIGHT / 2.0);
    for (const struct help *row = help; row < help + SDL_arraysize(help); row++) {
        if (!row->button && (has_gamepad || game->rules->chat_max_characters == 0))
            continue;
        const char *does = has_gamepad && row->button_does ? row->button_does : row->does;
        struct phrase keys = name_keys(row);
        at.x += text_draw_key(game->text, at, has_gamepad ? row->button : keys.text) + 6;
        at.x += text_draw(game->text, at, SMALL, INK_DIM, "%s", does) + 16;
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

static void draw_party(const struct game *game, struct area card, const struct nest_party *party) {
    struct spot at = spot(middle(card).x, card.y + 15);
    paint_rounded(game->canvas, card, 14, GLASS);
    text_draw(game->text, at, SMALL | CENTRED, INK_DIM, "%s: %u of %u here",
              party->private_room ? "Private party" : "Party", party->member_count,
              SDL_max(party->size, party->member_count));
    text_draw(game->text, shift(at, 0, 20), NORMAL | CENTRED, INK_GOOD, "%s", party->code);
}

/* Returns where the next thing down the left side goes. */
static struct spot draw_badges(const struct game *game) {
    struct area opener = panel_opener();
    struct area badge = area(opener.x, opener.y + opener.height + 8, opener.width, 26);
    const struct nest_party *party = nest_client_party(game->client);
    if (party) {
        draw_party(game, area(badge.x, badge.y, badge.width, 2 * badge.height), party);
        badge.y += 2 * badge.height + 8;
    }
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
    badge = mods_draw_badges(game, grants_draw_badges(game, badge));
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

static void draw_all(const struct game *game) {
    if (game->view->prompt)
        prompt_draw(game, game->view->prompt);
    draw_alert(game);
    draw_minimap(game);
    draw_totals(game);
    struct spot below = draw_badges(game);
    draw_tools(game);
    mods_draw_tools(game);
    draw_help(game);
    bases_draw_caption(game);
    if (game->panel.is_open)
        panel_draw(game);
    else if (game_is_safe(game) != game->controls.flips_leaderboard)
        draw_leaderboard(game, below);
    messages_draw(game);
    menu_draw(game);
    chat_draw(game);
    grants_draw(game);
    if (game->view->countdown_seconds > 0)
        draw_restart_countdown(game);
}

void hud_draw(const struct game *game) {
    /* Nothing harms a player with empty hands, so they may read the panel in peace. */
    if (game->panel.is_open && !game_you(game)->egg)
        draw_all(game);
    else
        threats_show_through(game, draw_all);
}
