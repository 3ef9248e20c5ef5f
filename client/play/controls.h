/* Turns the keyboard, the mouse and a gamepad into inputs and actions. */
#ifndef CLIENT_PLAY_CONTROLS_H
#define CLIENT_PLAY_CONTROLS_H

#include "client/nestclient.h"
#include "client/play/canvas.h"

#include <SDL.h>

struct game;

enum device { DEVICE_KEYS, DEVICE_MOUSE, DEVICE_GAMEPAD };

struct controls {
    enum device device; /* that last aimed, or for a gamepad, that was last touched */
    SDL_GameController *gamepad;
    bool triggers_down[2];
    struct spot pointer;
    bool flips_leaderboard; /* which otherwise shows in the safe zone alone */

    /* As of the last frame drawn. */
    uint32_t prompt_egg;
    struct spot you;
    struct spot to_foe; /* the way to the nearest thing worth swinging at, or zero */

    bool swings; /* with the next input */
    uint32_t hold_action, hold_egg, refused_egg;
    double hold_progress;
    struct spot look; /* zero: the way you face */
};

void controls_handle(struct game *game, const SDL_Event *event);
void controls_hear(struct game *game, const struct nest_event *event);

/* Notes what the player is being shown. */
void controls_watch(struct game *game);

void controls_send_input(struct game *game);

#endif
