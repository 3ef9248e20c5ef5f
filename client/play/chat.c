/* Saying things: a menu of the world's phrases and of players to block, and a line to type on. */
#include "client/play/draw.h"
#include "client/play/palette.h"

#include <stdio.h>
#include <string.h>

/* ---- The menu's rows: each phrase, and then each other player */

/* NULL past the last. */
static const struct nest_base *other_player(const struct game *game, int row) {
    uint32_t count;
    const struct nest_player *players = nest_client_players(game->client, &count);
    int next = (int)game->map->phrase_count;
    for (uint32_t i = 0; i < count; i++) {
        const struct nest_base *base = nest_client_find_base(game->client, players[i].entity);
        if (base && base->player != game->profile->id && row == next++)
            return base;
    }
    return NULL;
}

static int row_count(const struct game *game) {
    int count = (int)game->map->phrase_count;
    while (other_player(game, count))
        count++;
    return count;
}

static bool is_blocked(const struct game *game, uint64_t player) {
    for (uint32_t i = 0; i < game->profile->blocked_player_count; i++)
        if (game->profile->blocked_players[i] == player)
            return true;
    return false;
}

static void use_row(struct game *game, int row) {
    const struct nest_base *base = other_player(game, row);
    if (base)
        nest_client_block(game->client, base->player, !is_blocked(game, base->player));
    else
        nest_client_say_phrase(game->client, (uint32_t)row);
}

static void describe_row(const struct game *game, int number, struct menu_row *row) {
    const struct nest_base *base = other_player(game, number);
    if (base) {
        snprintf(row->label, sizeof row->label, "%s " NAME,
                 is_blocked(game, base->player) ? "Unblock" : "Block",
                 nest_client_find_player(game->client, base->entity)->name);
        row->ink = INK_WARNING;
    } else {
        snprintf(row->label, sizeof row->label, "%s", game->map->phrases[number].text);
        row->ink = game->map->phrases[number].emote ? INK_SPEED : WHITE;
    }
}

const struct menu_rows chat_rows = {row_count, describe_row, use_row, "This world has no phrases."};

/* ---- Typing */

void chat_begin_typing(struct game *game) {
    if (!game->profile)
        return;
    if (game->rules->chat_max_characters == 0) {
        messages_notice(game, INK_WARNING, "Only phrases can be said here; press %s for them.",
                        key_label(KEY_PHRASES).text);
        return;
    }
    game->chat = (struct chat){.is_typing = true};
    game->panel.is_open = false;
    game->menu.rows = NULL;
    SDL_StartTextInput();
    messages_log(game, "typing");
}

void chat_close(struct game *game) {
    if (game->chat.is_typing)
        SDL_StopTextInput();
    game->chat.is_typing = false;
}

static void add_text(struct game *game, const char *text) {
    char *line = game->chat.line;
    if (SDL_utf8strlen(line) + SDL_utf8strlen(text) <= game->rules->chat_max_characters)
        SDL_utf8strlcpy(line + strlen(line), text, sizeof game->chat.line - strlen(line));
}

static void edit(struct game *game, SDL_Scancode key) {
    char *line = game->chat.line;
    if (key == SDL_SCANCODE_BACKSPACE && line[0])
        *g_utf8_find_prev_char(line, line + strlen(line)) = '\0';
    if (key == KEY_USE && line[0] && !nest_client_say(game->client, line))
        messages_notice(game, INK_WARNING, "That cannot be sent just now.");
    else if (key == KEY_USE || key == KEY_CANCEL)
        chat_close(game);
}

bool chat_handle_typing(struct game *game, const SDL_Event *event) {
    if (!game->chat.is_typing)
        return false;
    if (event->type == SDL_TEXTINPUT)
        add_text(game, event->text.text);
    else if (event->type == SDL_KEYDOWN)
        edit(game, event->key.keysym.scancode);
    return event->type == SDL_TEXTINPUT || event->type == SDL_KEYDOWN;
}

void chat_draw(const struct game *game) {
    if (!game->chat.is_typing)
        return;
    char line[TEXT_MAX_BYTES];
    snprintf(line, sizeof line, "Say: " NAME "_", game->chat.line);
    double height = text_height(game->text, NORMAL | WRAPPED, line) + 16;
    struct area box = area((game->canvas->width - TEXT_WRAP_WIDTH) / 2 - 12,
                           game->canvas->height - 40 - height, TEXT_WRAP_WIDTH + 24, height);
    paint_rounded(game->canvas, box, 12, NIGHT);
    text_draw(game->text, spot(box.x + 12, middle(box).y), NORMAL | WRAPPED, WHITE, "%s", line);
}
