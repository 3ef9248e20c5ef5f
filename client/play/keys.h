/* Keys go by where they are, so WASD is a cluster on any layout, and are shown by what they type.
 */
#ifndef CLIENT_PLAY_KEYS_H
#define CLIENT_PLAY_KEYS_H

#include <SDL.h>
#include <glib.h>

#include "client/play/text.h"

#define KEY_UP SDL_SCANCODE_W
#define KEY_LEFT SDL_SCANCODE_A
#define KEY_DOWN SDL_SCANCODE_S
#define KEY_RIGHT SDL_SCANCODE_D
#define KEY_TAKE SDL_SCANCODE_E
#define KEY_DROP SDL_SCANCODE_Q
#define KEY_BAT SDL_SCANCODE_SPACE
#define KEY_TRAP SDL_SCANCODE_F
#define KEY_RESPAWN SDL_SCANCODE_BACKSPACE
#define KEY_LEADERBOARD SDL_SCANCODE_L
#define KEY_BASE SDL_SCANCODE_TAB
#define KEY_CANCEL SDL_SCANCODE_ESCAPE
#define KEY_USE SDL_SCANCODE_RETURN
#define KEY_SELL SDL_SCANCODE_X
#define KEY_UPGRADE SDL_SCANCODE_U
#define KEY_BUY_SLOT SDL_SCANCODE_B
#define KEY_PHRASES SDL_SCANCODE_C
#define KEY_TYPE SDL_SCANCODE_T
#define KEY_SHOP SDL_SCANCODE_G
#define KEY_FIRST_TOOL SDL_SCANCODE_F1

enum { TOOL_KEYS = 10 }; /* F11 fills the screen */

/* What is printed on the key, in the layout that is in use just now. */
static inline struct phrase key_label(SDL_Scancode key) {
    SDL_Keycode typed = SDL_GetKeyFromScancode(key);
    struct phrase label;
    SDL_strlcpy(label.text,
                typed == SDLK_RETURN ? "Enter"
                                     : SDL_GetKeyName((SDL_Keycode)g_unichar_toupper((guint)typed)),
                sizeof label.text);
    return label;
}

#endif
