/* The base panel: your slots, your inventory and the treadmill, and the orders that change them. */
#ifndef CLIENT_PLAY_PANEL_H
#define CLIENT_PLAY_PANEL_H

#include "client/nestclient.h"
#include "client/play/canvas.h"

struct game;

enum panel_command {
    PANEL_TOGGLE = 1,
    PANEL_CLOSE,
    PANEL_LEFT,
    PANEL_RIGHT,
    PANEL_UP,
    PANEL_DOWN,
    PANEL_USE, /* place, hatch or stow: whichever comes next for the chosen item */
    PANEL_SELL,
    PANEL_UPGRADE,
};

struct panel {
    bool is_open;
    int chosen, first_row;
    char selling[sizeof((struct nest_item *)0)->id]; /* the item that one more press will sell */
};

void panel_command(struct game *game, enum panel_command command);

/* False if the click was none of the panel's business. */
bool panel_click(struct game *game, struct spot at);

void panel_draw(const struct game *game);

/* The card of the HUD that opens the panel when it is clicked. */
struct area panel_opener(void);

#endif
