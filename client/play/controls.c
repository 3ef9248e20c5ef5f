/* Turns the keyboard, the mouse and a gamepad into inputs and actions. */
#include "client/play/game.h"

#include <math.h>

#define STICK_DEAD_ZONE 0.2
#define CREEP_THROTTLE 0.3

/* A swing with nothing to aim it turns to an enemy this near. */
#define ENEMY_STUDS 40.0

enum { NO_KEY = SDL_SCANCODE_UNKNOWN, NO_BUTTON = SDL_CONTROLLER_BUTTON_INVALID };

struct binding {
    int key, button;
    int command;
};

enum { TOGGLE_LEADERBOARD = 100, TOGGLE_PHRASES, TOGGLE_SHOP, NEXT_MENU, BEGIN_TYPING };

/* Commands are nest_actions. */
static const struct binding field_bindings[] = {
    {KEY_BAT, SDL_CONTROLLER_BUTTON_X, NEST_ACTION_BAT},
    {NO_KEY, SDL_CONTROLLER_BUTTON_RIGHTSHOULDER, NEST_ACTION_BAT},
    {KEY_TRAP, SDL_CONTROLLER_BUTTON_Y, NEST_ACTION_TRAP},
    {NO_KEY, SDL_CONTROLLER_BUTTON_LEFTSHOULDER, NEST_ACTION_TRAP},
    {KEY_DROP, SDL_CONTROLLER_BUTTON_B, NEST_ACTION_DROP_EGG},
    {KEY_RESPAWN, SDL_CONTROLLER_BUTTON_LEFTSTICK, NEST_ACTION_RESET},
    {KEY_LEADERBOARD, SDL_CONTROLLER_BUTTON_BACK, TOGGLE_LEADERBOARD},
    {KEY_PHRASES, NO_BUTTON, TOGGLE_PHRASES},
    {KEY_SHOP, NO_BUTTON, TOGGLE_SHOP},
    {NO_KEY, SDL_CONTROLLER_BUTTON_RIGHTSTICK, NEXT_MENU},
    {KEY_TYPE, NO_BUTTON, BEGIN_TYPING},
    {0},
};

static const struct binding panel_bindings[] = {
    {KEY_BASE, SDL_CONTROLLER_BUTTON_START, PANEL_TOGGLE},
    {KEY_CANCEL, SDL_CONTROLLER_BUTTON_B, PANEL_CLOSE},
    {SDL_SCANCODE_LEFT, SDL_CONTROLLER_BUTTON_DPAD_LEFT, PANEL_LEFT},
    {SDL_SCANCODE_RIGHT, SDL_CONTROLLER_BUTTON_DPAD_RIGHT, PANEL_RIGHT},
    {SDL_SCANCODE_UP, SDL_CONTROLLER_BUTTON_DPAD_UP, PANEL_UP},
    {SDL_SCANCODE_DOWN, SDL_CONTROLLER_BUTTON_DPAD_DOWN, PANEL_DOWN},
    {KEY_USE, SDL_CONTROLLER_BUTTON_A, PANEL_USE},
    {KEY_SELL, SDL_CONTROLLER_BUTTON_X, PANEL_SELL},
    {KEY_UPGRADE, SDL_CONTROLLER_BUTTON_Y, PANEL_UPGRADE},
    {KEY_BUY_SLOT, SDL_CONTROLLER_BUTTON_RIGHTSHOULDER, PANEL_BUY_SLOT},
    {0},
};

static const struct binding failure_bindings[] = {
    {KEY_USE, SDL_CONTROLLER_BUTTON_A, CHOICE_RETRY},
    {KEY_CANCEL, SDL_CONTROLLER_BUTTON_B, CHOICE_QUIT},
    {0},
};

/* ---- Presses */

static int find_command(const struct binding *binding, int key, int button) {
    for (; binding->command != 0; binding++)
        if (key != NO_KEY ? binding->key == key : binding->button == button)
            return binding->command;
    return 0;
}

static void act(struct game *game, int command) {
    if (!game->client)
        return;
    if (command == TOGGLE_LEADERBOARD)
        game->controls.flips_leaderboard = !game->controls.flips_leaderboard;
    else if (command == TOGGLE_PHRASES)
        menu_toggle(game, &chat_rows);
    else if (command == TOGGLE_SHOP)
        menu_toggle(game, &mods_rows);
    else if (command == NEXT_MENU)
        menu_toggle(game, game->menu.rows && mods_rows.count(game) > 0 ? &mods_rows : &chat_rows);
    else if (command == BEGIN_TYPING)
        chat_begin_typing(game);
    else if (command == NEST_ACTION_BAT)
        game->controls.swings = true;
    else if (command != 0)
        nest_client_act(game->client, (enum nest_action)command, 0);
}

static void press(struct game *game, int key, int button, bool is_repeat) {
    int command = find_command(panel_bindings, key, button);
    if (is_repeat && (command < PANEL_LEFT || command > PANEL_DOWN))
        return;
    if (!game->client)
        game->controls.choice = (enum choice)find_command(failure_bindings, key, button);
    else if (command == PANEL_TOGGLE || (command != 0 && game->panel.is_open))
        panel_command(game, (enum panel_command)command);
    else if (command != 0 && command <= PANEL_USE && game->menu.rows)
        menu_command(game, (enum panel_command)command);
    else if (key >= SDL_SCANCODE_1 && key <= SDL_SCANCODE_9)
        menu_press_number(game, key - SDL_SCANCODE_1 + 1);
    else if (key >= KEY_FIRST_TOOL && key < KEY_FIRST_TOOL + TOOL_KEYS)
        mods_use_tool(game, (uint32_t)key - KEY_FIRST_TOOL);
    else
        act(game, find_command(field_bindings, key, button));
}

static void point(struct game *game, int x, int y) {
    double scale = game->canvas->pixels_per_point;
    game->controls.device = DEVICE_MOUSE;
    if (scale > 0)
        game->controls.pointer = spot(x / scale, y / scale);
}

static void click(struct game *game, const SDL_MouseButtonEvent *event) {
    point(game, event->x, event->y);
    if (event->button == SDL_BUTTON_LEFT && !game->client)
        game->controls.choice = status_click(game, game->controls.pointer);
    else if (event->button == SDL_BUTTON_LEFT && !menu_click(game, game->controls.pointer) &&
             !panel_click(game, game->controls.pointer))
        act(game, NEST_ACTION_BAT);
    else if (event->button == SDL_BUTTON_RIGHT && !game->panel.is_open)
        act(game, NEST_ACTION_TRAP);
}

static void move_axis(struct game *game, const SDL_ControllerAxisEvent *event) {
    bool is_down = abs(event->value) > SDL_JOYSTICK_AXIS_MAX / 2;
    if (is_down)
        game->controls.device = DEVICE_GAMEPAD;
    bool is_right = event->axis == SDL_CONTROLLER_AXIS_TRIGGERRIGHT;
    if (!is_right && event->axis != SDL_CONTROLLER_AXIS_TRIGGERLEFT)
        return;
    if (is_down && !game->controls.triggers_down[is_right])
        act(game, is_right ? NEST_ACTION_BAT : NEST_ACTION_TRAP);
    game->controls.triggers_down[is_right] = is_down;
}

static void choose_gamepad(struct controls *controls) {
    if (SDL_GameControllerGetAttached(controls->gamepad))
        return;
    SDL_GameControllerClose(controls->gamepad);
    controls->gamepad = NULL;
    controls->device = DEVICE_KEYS;
    for (int i = 0; i < SDL_NumJoysticks() && !controls->gamepad; i++)
        controls->gamepad = SDL_GameControllerOpen(i);
}

void controls_handle_input(struct game *game, const SDL_Event *event) {
    struct controls *controls = &game->controls;
    if (chat_handle_typing(game, event))
        return;
    switch (event->type) {
    case SDL_KEYDOWN:
        if (controls->device == DEVICE_GAMEPAD || event->key.keysym.scancode == KEY_BAT)
            controls->device = DEVICE_KEYS;
        if (event->key.keysym.scancode != SDL_SCANCODE_UNKNOWN)
            press(game, (int)event->key.keysym.scancode, NO_BUTTON, event->key.repeat);
        break;
    case SDL_MOUSEMOTION:
        point(game, event->motion.x, event->motion.y);
        menu_point(game, controls->pointer);
        break;
    case SDL_MOUSEBUTTONDOWN:
        click(game, &event->button);
        break;
    case SDL_MOUSEWHEEL:
        if (game->panel.is_open && event->wheel.y != 0)
            panel_command(game, event->wheel.y > 0 ? PANEL_UP : PANEL_DOWN);
        if (game->menu.rows && event->wheel.y != 0)
            menu_command(game, event->wheel.y > 0 ? PANEL_LEFT : PANEL_RIGHT);
        break;
    case SDL_CONTROLLERBUTTONDOWN:
        controls->device = DEVICE_GAMEPAD;
        press(game, NO_KEY, event->cbutton.button, false);
        break;
    case SDL_CONTROLLERAXISMOTION:
        move_axis(game, &event->caxis);
        break;
    case SDL_CONTROLLERDEVICEADDED:
    case SDL_CONTROLLERDEVICEREMOVED:
        choose_gamepad(controls);
        break;
    default:
        break;
    }
}

/* ---- What the player sees and is told */

void controls_handle_event(struct game *game, const struct nest_event *event) {
    struct controls *controls = &game->controls;
    bool ends_hold = event->kind == NEST_EVENT_RESULT &&
                     event->result.id == controls->hold_action &&
                     event->result.outcome != NEST_OUTCOME_HOLDING;
    if (ends_hold)
        controls->refused_egg = controls->hold_egg;
    if (ends_hold || event->kind == NEST_EVENT_JOINED)
        controls->hold_action = controls->prompt_egg = 0;
    if (event->kind == NEST_EVENT_JOINED)
        controls->swings = false;
}

static bool is_enemy(const struct game *game, const struct nest_figure *figure) {
    if (figure->kind == NEST_FIGURE_PLAYER)
        return game->rules->bat_hits_players && !game->view->chaser;
    return figure->activity !=
           (figure->kind == NEST_FIGURE_GUARDIAN ? (uint32_t)NEST_SLEEPING : NEST_CREATURE_HIDDEN);
}

void controls_note_view(struct game *game) {
    struct controls *controls = &game->controls;
    const struct nest_view *view = game->view;
    uint32_t prompt_egg = view->prompt ? view->prompt->id : 0;
    if (view->prompt && prompt_egg != controls->prompt_egg)
        messages_log(game, "prompt: %s", game->map->pets[view->prompt->pet].name);
    controls->prompt_egg = prompt_egg;
    controls->hold_progress = view->hold_progress;

    struct nest_point you = game_you(game)->position;
    controls->you = camera_spot(&game->camera, you, 0);
    controls->to_enemy = spot(0, 0);
    double least = ENEMY_STUDS;
    for (uint32_t i = 1; i < view->figure_count; i++) {
        const struct nest_figure *figure = &view->figures[i];
        struct spot way = spot(figure->position.x - you.x, figure->position.z - you.z);
        if (is_enemy(game, figure) && hypot(way.x, way.y) < least) {
            least = hypot(way.x, way.y);
            controls->to_enemy = way;
        }
    }
}

/* ---- One tick's input */

static bool is_held(const struct game *game, SDL_Scancode key) {
    return !game->chat.is_typing && SDL_GetKeyboardState(NULL)[key];
}

static bool is_choosing(const struct game *game) {
    return game->panel.is_open || game->menu.rows;
}

static bool is_pushed(const struct game *game, SDL_GameControllerButton button) {
    return game->controls.gamepad && !is_choosing(game) &&
           SDL_GameControllerGetButton(game->controls.gamepad, button);
}

/* Of length 0 to 1. A stick's second axis follows its first. */
static struct spot read_stick(const struct controls *controls, SDL_GameControllerAxis axis) {
    if (!controls->gamepad)
        return spot(0, 0);
    double x = SDL_GameControllerGetAxis(controls->gamepad, axis);
    double y = SDL_GameControllerGetAxis(controls->gamepad, axis + 1);
    double tilt = (hypot(x, y) / SDL_JOYSTICK_AXIS_MAX - STICK_DEAD_ZONE) / (0.9 - STICK_DEAD_ZONE);
    return towards(spot(0, 0), atan2(y, x), limit(tilt, 0, 1));
}

/* The arrows and the d-pad belong to the panel or the menu while that is open. */
static int wants(const struct game *game, SDL_Scancode letter, SDL_Scancode arrow,
                 SDL_GameControllerButton button) {
    return is_held(game, letter) || (is_held(game, arrow) && !is_choosing(game)) ||
           is_pushed(game, button);
}

static struct spot read_walk(const struct game *game) {
    int x = wants(game, KEY_RIGHT, SDL_SCANCODE_RIGHT, SDL_CONTROLLER_BUTTON_DPAD_RIGHT) -
            wants(game, KEY_LEFT, SDL_SCANCODE_LEFT, SDL_CONTROLLER_BUTTON_DPAD_LEFT);
    int y = wants(game, KEY_DOWN, SDL_SCANCODE_DOWN, SDL_CONTROLLER_BUTTON_DPAD_DOWN) -
            wants(game, KEY_UP, SDL_SCANCODE_UP, SDL_CONTROLLER_BUTTON_DPAD_UP);
    return x != 0 || y != 0 ? spot(x, y) : read_stick(&game->controls, SDL_CONTROLLER_AXIS_LEFTX);
}

static struct spot read_look(const struct controls *controls) {
    if (controls->device == DEVICE_MOUSE)
        return shift(controls->pointer, -controls->you.x, -controls->you.y);
    struct spot stick = read_stick(controls, SDL_CONTROLLER_AXIS_RIGHTX);
    return controls->swings && stick.x == 0 && stick.y == 0 ? controls->to_enemy : stick;
}

/* Once the ring is full the egg is as good as taken, so letting go no longer cancels. */
static void keep_hold(struct game *game) {
    struct controls *controls = &game->controls;
    bool wanted = is_held(game, KEY_TAKE) || is_pushed(game, SDL_CONTROLLER_BUTTON_A);
    if (!wanted)
        controls->refused_egg = 0;
    if (wanted && controls->hold_action == 0 && controls->prompt_egg != 0 &&
        controls->prompt_egg != controls->refused_egg) {
        controls->hold_egg = controls->prompt_egg;
        controls->hold_action =
            nest_client_act(game->client, NEST_ACTION_TAKE_EGG, controls->hold_egg);
        controls->hold_progress = 0;
    }
    double full = 1 - 0.5 / fmax(1, game->rules->hold_ticks);
    if (!wanted && controls->hold_action != 0 && controls->hold_progress <= full &&
        nest_client_act(game->client, NEST_ACTION_CANCEL_TAKE, 0) != 0)
        controls->hold_action = 0;
}

void controls_send_inputs(struct game *game, uint64_t now_ms) {
    struct controls *controls = &game->controls;
    keep_hold(game);
    struct spot walk = read_walk(game);
    bool creeps = is_held(game, SDL_SCANCODE_LSHIFT) || is_held(game, SDL_SCANCODE_RSHIFT);
    controls->look = read_look(controls);
    if (controls->swings && nest_client_act(game->client, NEST_ACTION_BAT, 0) != 0)
        effects_own_swing(game);
    controls->swings = false;
    struct nest_input input = {
        .move_x = walk.x,
        .move_z = walk.y,
        .throttle = fmin(hypot(walk.x, walk.y), creeps ? CREEP_THROTTLE : 1),
        .look_x = controls->look.x,
        .look_z = controls->look.y,
    };
    nest_client_send_due_inputs(game->client, &input, now_ms);
}
