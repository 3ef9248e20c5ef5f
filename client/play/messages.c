/* Puts events into words: notices of what happens to you, a feed of what happens to others, the
 * chat, and the lines of --verbose. */
#include "client/play/draw.h"
#include "client/play/palette.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define NOTICE_SECONDS 3.5
#define FEED_SECONDS 8.0
#define CHAT_SECONDS 20.0
#define ANNOUNCEMENT_SECONDS 12.0
#define FADE_SECONDS 0.4

static void renew(struct message_line *line, const char *text, uint32_t colour,
                  double until_seconds) {
    *line = (struct message_line){.colour = colour, .until_seconds = until_seconds};
    SDL_utf8strlcpy(line->text, text, sizeof line->text);
}

/* A line that repeats the newest only renews it. */
static void post(struct message_line *lines, const char *text, uint32_t colour,
                 double until_seconds) {
    if (strcmp(lines[0].text, text) != 0)
        memmove(lines + 1, lines, (MESSAGE_LINES - 1) * sizeof *lines);
    renew(lines, text, colour, until_seconds);
}

void messages_notice(struct game *game, uint32_t colour, const char *format, ...) {
    char text[TEXT_MAX_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    post(game->messages.notices, text, colour, game->seconds + NOTICE_SECONDS);
}

void messages_log(const struct game *game, const char *format, ...) {
    if (!game->verbose)
        return;
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
}

static void post_to_feed(struct game *game, uint32_t colour, const char *who, const char *did,
                         const char *what) {
    char text[TEXT_MAX_BYTES];
    snprintf(text, sizeof text, NAME " %s " NAME, who, did, what);
    post(game->messages.feed, text, colour, game->seconds + FEED_SECONDS);
}

static const char *name_of(const struct game *game, uint32_t entity) {
    const struct nest_player *player = nest_client_find_player(game->client, entity);
    const struct nest_guardian *guardian = nest_map_find_guardian(game->map, entity);
    return player ? player->name : guardian ? guardian->name : "Somebody";
}

static void on_egg(struct game *game, const struct nest_event *event) {
    const struct nest_pet *pet = &game->map->pets[event->egg.pet];
    if (event->entity != game->messages.you) {
        if (event->change == NEST_EGG_DELIVERED)
            post_to_feed(game, rarity_colour(pet->rarity), name_of(game, event->entity),
                         "brought home", pet->name);
    } else if (event->change == NEST_EGG_TAKEN) {
        messages_log(game, "carrying: %s", pet->name);
    } else if (event->change == NEST_EGG_DELIVERED) {
        messages_log(game, "delivered: %s", pet->name);
    } else if (event->change == NEST_EGG_FELL) {
        messages_log(game, "dropped: %s", pet->name);
    }
}

static void on_player(struct game *game, const struct nest_event *event) {
    if (event->entity != game->messages.you) {
        if (event->change == NEST_PLAYER_JOINED || event->change == NEST_PLAYER_LEFT)
            post_to_feed(game, INK_DIM, event->text,
                         event->change == NEST_PLAYER_JOINED ? "joined" : "left", "the room");
    } else if (event->change == NEST_PLAYER_RESPAWNED) {
        messages_log(game, "respawned");
    } else if (event->change >= NEST_PLAYER_DIED_IN_HAZARD) {
        messages_log(game, "died");
    }
}

static void on_chase(struct game *game, const struct nest_event *event) {
    const char *guardian = name_of(game, event->other);
    if (event->entity != game->messages.you)
        return;
    if (event->change == NEST_CHASE_BEGAN)
        messages_log(game, "chased: %s", guardian);
    else if (event->change == NEST_CHASE_ESCAPED || event->change == NEST_CHASE_GAVE_UP)
        messages_notice(game, INK_GOOD, "You escaped " NAME "!", guardian);
}

static void on_catch(struct game *game, const struct nest_event *event) {
    if (event->entity != game->messages.you)
        return;
    messages_notice(game, INK_BAD, NAME " caught you!", event->text);
    messages_log(game, "caught: %s", event->text);
}

static void on_result(struct game *game, const struct nest_event *event) {
    static const char *const orders_done[] = {
        [NEST_ORDER_PLACE] = "Placed",     [NEST_ORDER_STOW] = "Stowed",
        [NEST_ORDER_HATCH] = "Hatched",    [NEST_ORDER_SELL] = "Sold",
        [NEST_ORDER_UPGRADE] = "Upgraded", [NEST_ORDER_BUY_SLOT] = "Bought",
        [NEST_ORDER_BLOCK] = "Blocked",    [NEST_ORDER_UNBLOCK] = "Unblocked",
        [NEST_ORDER_BUY] = "Bought",
    };
    const char *const objects[] = {
        [NEST_ORDER_UPGRADE] = "the treadmill",   [NEST_ORDER_BUY_SLOT] = "a slot",
        [NEST_ORDER_BLOCK] = "that player",       [NEST_ORDER_UNBLOCK] = "that player",
        [NEST_ORDER_BUY] = game->messages.buying,
    };
    const struct nest_result *result = &event->result;
    if (result->outcome > NEST_OUTCOME_MISSED) {
        messages_notice(game, INK_WARNING, "%s", event->text);
        messages_log(game, "refused: %s", event->text);
    } else if (event->kind == NEST_EVENT_ORDER && result->action >= NEST_ORDER_PLACE &&
               result->action <= NEST_ORDER_BUY) {
        const char *what = objects[result->action] ? objects[result->action]
                                                   : pet_name(game->map, event->item.pet);
        messages_notice(game, INK_GOOD, "%s " NAME, orders_done[result->action], what);
        messages_log(game, "ordered: %s %s", orders_done[result->action], what);
    }
}

static void on_reconnecting(struct game *game, const struct nest_event *event) {
    game->messages.is_being_moved =
        event->number == NEST_GOODBYE_DRAINING || event->number == NEST_GOODBYE_ELSEWHERE;
    messages_log(game, "reconnecting: %s", event->text);
}

static void on_joined(struct game *game, const struct nest_event *event) {
    const char *server = nest_client_address(game->client);
    if (game->messages.you && strcmp(server, game->messages.server) != 0) {
        messages_notice(game, WHITE, "You are on another server now, with all that you own");
        messages_log(game, "moved: to %s", server);
    } else {
        messages_notice(game, WHITE, "%s, " NAME, game->messages.you ? "Back again" : "Welcome",
                        game->profile->name);
    }
    snprintf(game->messages.server, sizeof game->messages.server, "%s", server);
    game->messages.you = event->entity;
    messages_log(game, "joined: room %s as %s", event->text, game->profile->name);
}

static void on_announcement(struct game *game, const struct nest_event *event) {
    char text[TEXT_MAX_BYTES];
    snprintf(text, sizeof text, NAME, event->text);
    post(game->messages.announcements, text, INK_SPECIAL, game->seconds + ANNOUNCEMENT_SECONDS);
    messages_log(game, "notice: %s", event->text);
}

static void on_special_event(struct game *game, const struct nest_event *event) {
    messages_notice(game, INK_SPECIAL, NAME " has %s", event->text,
                    event->change ? "begun" : "ended");
}

static void on_confirmed(struct game *game, const struct nest_event *event) {
    const char *pet = pet_name(game->map, event->item.pet);
    messages_notice(game, rarity_colour(event->item.rarity), "The %s " NAME " egg is yours",
                    rarity_word(event->item.rarity), pet);
    messages_log(game, "confirmed: %s", pet);
}

static void on_chat(struct game *game, const struct nest_event *event) {
    const struct nest_chat *chat = &event->chat;
    if (chat->kind == NEST_CHAT_REFUSED) {
        messages_notice(game, INK_WARNING, "%s", event->text);
        messages_log(game, "refused: %s", event->text);
        return;
    }
    /* Only what is said has this form and colour, so nobody can pass for an announcement. */
    bool is_speech = chat->kind == NEST_CHAT_PHRASE || chat->kind == NEST_CHAT_TEXT;
    char text[TEXT_MAX_BYTES];
    if (is_speech || chat->kind == NEST_CHAT_EMOTE)
        snprintf(text, sizeof text, NAME "%s " NAME, chat->name, is_speech ? ":" : "", chat->words);
    else
        snprintf(text, sizeof text, "%s", event->text);
    struct message_line *lines = game->messages.chat;
    memmove(lines + 1, lines, (CHAT_LINES - 1) * sizeof *lines);
    renew(lines, text,
          is_speech                       ? WHITE
          : chat->kind == NEST_CHAT_EMOTE ? INK_SPEED
                                          : INK_GOLD,
          game->seconds + CHAT_SECONDS);
    messages_log(game, "chat: %s", text);
}

static void on_party(struct game *game, const struct nest_event *event) {
    (void)event;
    const struct nest_party *party = nest_client_party(game->client);
    if (party)
        messages_log(game, "party: %s, %u of %u here", party->code, party->member_count,
                     party->size);
}

static void on_tool(struct game *game, const struct nest_event *event) {
    if (event->entity == game->messages.you)
        messages_log(game, "used: %s", event->text);
}

void messages_handle_event(struct game *game, const struct nest_event *event) {
    static void (*const handlers[])(struct game *, const struct nest_event *) = {
        [NEST_EVENT_JOINED] = on_joined,
        [NEST_EVENT_RECONNECTING] = on_reconnecting,
        [NEST_EVENT_RESULT] = on_result,
        [NEST_EVENT_ORDER] = on_result,
        [NEST_EVENT_EGG] = on_egg,
        [NEST_EVENT_PLAYER] = on_player,
        [NEST_EVENT_CHASE] = on_chase,
        [NEST_EVENT_CATCH] = on_catch,
        [NEST_EVENT_SPECIAL] = on_special_event,
        [NEST_EVENT_NOTICE] = on_announcement,
        [NEST_EVENT_CONFIRMED] = on_confirmed,
        [NEST_EVENT_CHAT] = on_chat,
        [NEST_EVENT_PARTY] = on_party,
        [NEST_EVENT_TOOL] = on_tool,
    };
    if (!event->initial && event->kind < SDL_arraysize(handlers) && handlers[event->kind])
        handlers[event->kind](game, event);
}

void messages_note_view(struct game *game) {
    int countdown = (int)ceil(game->view->countdown_seconds);
    if (countdown != game->messages.countdown)
        messages_log(game, "countdown: %d", countdown);
    game->messages.countdown = countdown;
}

/* Upwards from `at`, each with `margin` above and below it. */
static void draw_lines(const struct game *game, const struct message_line *lines, struct spot at,
                       unsigned style, double margin, int count) {
    for (const struct message_line *line = lines; line < lines + count; line++) {
        double opacity = (line->until_seconds - game->seconds) / FADE_SECONDS;
        if (opacity <= 0)
            return;
        double width = text_width(game->text, style, line->text);
        double height = text_height(game->text, style, line->text) + 2 * margin;
        double before = style & CENTRED ? width / 2 : style & RIGHT ? width : 0;
        struct area behind = area(at.x - before - 10, at.y - height, width + 20, height);
        paint_rounded(game->canvas, behind, 15, fade(GLASS, opacity));
        text_draw(game->text, spot(at.x, middle(behind).y), style, fade(line->colour, opacity),
                  "%s", line->text);
        at.y -= height + 3;
    }
}

void messages_draw(const struct game *game) {
    double bottom = game->canvas->height;
    draw_lines(game, game->messages.announcements, spot(game->canvas->width / 2, bottom / 3 + 15),
               NORMAL | CENTRED | WRAPPED, 5, MESSAGE_LINES);
    if (!game->panel.is_open) {
        draw_lines(game, game->messages.chat, spot(22, bottom - (game->chat.is_typing ? 100 : 40)),
                   SMALL | WRAPPED, 3, CHAT_LINES);
        draw_lines(game, game->messages.feed, spot(game->canvas->width - 22, bottom - 124),
                   SMALL | RIGHT, 3, MESSAGE_LINES);
    }
    draw_lines(game, game->messages.notices,
               spot(game->canvas->width / 2, bottom - (game->panel.is_open ? 36 : 116)),
               NORMAL | CENTRED, 5, game->panel.is_open ? 2 : MESSAGE_LINES);
}
