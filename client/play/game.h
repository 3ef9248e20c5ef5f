/* What the parts of nestplay share. main.c fills in the present; each part owns its own field. */
#ifndef CLIENT_PLAY_GAME_H
#define CLIENT_PLAY_GAME_H

#include <SDL.h>

#include "client/nestclient.h"
#include "client/play/keys.h"

struct game;

/* ---- camera.c */

/* How far a stud of height lifts a thing, in studs of ground. */
#define CAMERA_LIFT 0.45

struct camera {
    double zoom;                    /* points to a stud; 0 before the first frame */
    struct spot origin;             /* where x = 0, z = 0 is drawn */
    struct nest_point centre, lead; /* `lead` is how far ahead of you it looks */
    struct nest_point you_were;
    double speed; /* yours, smoothed */
};

void camera_follow(struct game *game);

struct spot camera_spot(const struct camera *camera, struct nest_point point, double height);
struct area camera_area(const struct camera *camera, struct nest_box box);

/* The ground that is in sight, and `margin` studs round it. */
struct nest_box camera_sight(const struct game *game, double margin);
bool camera_sees(const struct game *game, struct nest_point point, double margin);

/* ---- controls.c */

enum device { DEVICE_KEYS, DEVICE_MOUSE, DEVICE_GAMEPAD };

/* Of what to do when there is no connection. */
enum choice { CHOICE_NONE, CHOICE_RETRY, CHOICE_QUIT };

struct controls {
    enum choice choice;
    enum device device; /* that last aimed, or for a gamepad, that was last touched */
    SDL_GameController *gamepad;
    bool triggers_down[2];
    struct spot pointer;
    bool flips_leaderboard; /* which otherwise shows in the safe zone alone */

    /* As of the last frame drawn. */
    uint32_t prompt_egg;
    struct spot you;
    struct spot to_enemy; /* the way to the nearest thing worth swinging at, or zero */

    bool swings; /* with the next input */
    uint32_t hold_action, hold_egg, refused_egg;
    double hold_progress;
    struct spot look; /* zero: the way you face */
};

void controls_handle_input(struct game *game, const SDL_Event *event);
void controls_handle_event(struct game *game, const struct nest_event *event);

/* Notes what the player is being shown. */
void controls_note_view(struct game *game);

void controls_send_inputs(struct game *game, uint64_t now_ms);

/* ---- effects.c */

enum { EFFECTS_MAX = 64 };

struct effect {
    uint32_t entity; /* that it follows; 0: none */
    bool is_swing;
    uint32_t colour;
    double radians, began_seconds;
};

struct effects {
    struct effect ring[EFFECTS_MAX];
    uint32_t next;
    double own_swing_seconds;
};

void effects_handle_event(struct game *game, const struct nest_event *event);

/* Your own swing is shown at once, not a round trip later. */
void effects_own_swing(struct game *game);

bool effects_is_swinging(const struct game *game, uint32_t entity);
void effects_draw(const struct game *game);

/* ---- grants.c */

enum { GRANT_CARDS_MAX = 64 };

struct grant_card {
    char text[TEXT_MAX_BYTES], reason[TEXT_MAX_BYTES];
    uint32_t colour;
};

struct grants {
    struct grant_card cards[GRANT_CARDS_MAX]; /* oldest first */
    int count;
    double shown_seconds; /* of the oldest */
};

void grants_handle_event(struct game *game, const struct nest_event *event);

/* Once a frame, when there is a view. */
void grants_update(struct game *game);

void grants_draw(const struct game *game);

/* Downwards from `badge`. Returns the place of the next. */
struct area grants_draw_badges(const struct game *game, struct area badge);

/* ---- guide.c */

enum step {
    STEP_NONE,
    STEP_STEAL,
    STEP_PLACE,
    STEP_GROW,
    STEP_HATCH,
    STEP_SAVE,
    STEP_UPGRADE,
    STEP_COUNT,
};

struct guide {
    bool is_done[STEP_COUNT];
    enum step step;
    const char *title; /* NULL with STEP_NONE */
    char detail[TEXT_MAX_BYTES];
    const struct nest_item *egg; /* to place or hatch, or NULL; good for this frame only */
};

/* Once a frame, when there is a profile. */
void guide_update(struct game *game);

/* ---- messages.c */

enum { MESSAGE_LINES = 4, CHAT_LINES = 6 };

struct message_line {
    char text[TEXT_MAX_BYTES];
    uint32_t colour;
    double until_seconds;
};

struct messages {
    uint32_t you;
    char server[TEXT_MAX_BYTES]; /* that we last joined */
    char buying[TEXT_MAX_BYTES]; /* the name of the last shop item ordered */
    bool is_being_moved;         /* by a server that drains */
    int countdown;               /* in whole seconds, as last shown */
    struct message_line notices[MESSAGE_LINES], feed[MESSAGE_LINES], announcements[MESSAGE_LINES],
        chat[CHAT_LINES]; /* newest first */
};

void messages_handle_event(struct game *game, const struct nest_event *event);
void messages_note_view(struct game *game);
void messages_draw(const struct game *game);

void messages_notice(struct game *game, uint32_t colour, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Only with --verbose. */
void messages_log(const struct game *game, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* ---- panel.c */

enum panel_command {
    PANEL_TOGGLE = 1,
    PANEL_CLOSE,
    PANEL_LEFT,
    PANEL_RIGHT,
    PANEL_UP,
    PANEL_DOWN,
    PANEL_USE, /* place, hatch or stow the chosen item, as comes next; or call off its sale */
    PANEL_SELL,
    PANEL_UPGRADE,
    PANEL_BUY_SLOT,
};

struct panel {
    bool is_open, is_following; /* the choice will follow the item that is being placed */
    int chosen, first_row;
    char selling[sizeof((struct nest_item *)0)->id]; /* the item that one more press will sell */
    double deaf_seconds; /* left, in which another order would be half of a double click */
};

/* Once a frame, after its presses. */
void panel_update(struct game *game);

void panel_handle_event(struct game *game, const struct nest_event *event);
void panel_command(struct game *game, enum panel_command command);

/* False if the click was none of the panel's business. */
bool panel_click(struct game *game, struct spot at);

void panel_draw(const struct game *game);

/* The card of the HUD that opens the panel when it is clicked. */
struct area panel_opener(void);

/* ---- menu.c */

struct menu_row {
    char label[TEXT_MAX_BYTES];
    uint32_t ink;
    struct phrase note; /* at its right end */
    const char *detail; /* shown while it is chosen */
};

struct menu_rows {
    int (*count)(const struct game *game);
    void (*describe)(const struct game *game, int number, struct menu_row *row);
    void (*use)(struct game *game, int number);
    const char *if_empty;
};

struct menu {
    const struct menu_rows *rows; /* NULL while it is closed */
    int chosen;
};

void menu_toggle(struct game *game, const struct menu_rows *rows);

/* While it is open, it is worked as the panel is. */
void menu_command(struct game *game, enum panel_command command);

/* From 1 to 9: that row, or while it is closed that phrase. */
void menu_press_number(struct game *game, int number);

void menu_point(struct game *game, struct spot at);

/* False if the click was none of its business. */
bool menu_click(struct game *game, struct spot at);

void menu_draw(const struct game *game);

/* ---- chat.c */

enum { CHAT_LINE_SIZE = 4 * 120 + 1 };

struct chat {
    bool is_typing;
    char line[CHAT_LINE_SIZE];
};

extern const struct menu_rows chat_rows;

void chat_begin_typing(struct game *game);
void chat_close(struct game *game);

/* False if the input was none of its business. */
bool chat_handle_typing(struct game *game, const SDL_Event *event);

void chat_draw(const struct game *game);

/* ---- mods.c */

extern const struct menu_rows mods_rows;

void mods_use_tool(struct game *game, uint32_t index);
void mods_handle_event(struct game *game, const struct nest_event *event);
void mods_draw_tools(const struct game *game);

/* Downwards from `first`. Returns the place of the next. */
struct area mods_draw_badges(const struct game *game, struct area first);

/* ---- status.c */

enum choice status_click(const struct game *game, struct spot at);

/* ---- The whole */

struct game {
    const struct canvas *canvas;
    struct text *text;
    struct nest_client *client; /* NULL while a failure is shown */
    bool verbose;

    double seconds, frame_seconds; /* since the start, and since the last frame */

    /* Good for this frame only. Nothing is drawn of the room while `view` is NULL. */
    const struct nest_map *map;
    const struct nest_rules *rules;
    const struct nest_profile *profile;
    const struct nest_view *view;

    struct camera camera;
    struct chat chat;
    struct controls controls;
    struct effects effects;
    struct grants grants;
    struct guide guide;
    struct menu menu;
    struct messages messages;
    struct panel panel;
};

static inline uint64_t to_ms(double seconds) {
    return (uint64_t)(seconds * 1000);
}

static inline const struct nest_figure *game_you(const struct game *game) {
    return &game->view->figures[0];
}

static inline uint32_t game_slot_count(const struct game *game) {
    return game->rules->base_slots + game->profile->extra_slots;
}

static inline bool game_is_safe(const struct game *game) {
    return game_you(game)->position.x <= game->map->safe_x;
}

/* Whichever of the two names the control on the device in use. */
static inline struct phrase game_key_name(const struct game *game, SDL_Scancode key,
                                          const char *button) {
    struct phrase name = key_label(key);
    if (game->controls.device == DEVICE_GAMEPAD)
        SDL_strlcpy(name.text, button, sizeof name.text);
    return name;
}

#endif
