/* The window, and the canvas and text that fill it. Calls that fail have said why on stderr. */
#ifndef CLIENT_PLAY_WINDOW_H
#define CLIENT_PLAY_WINDOW_H

#include "client/play/text.h"

#include <SDL.h>

struct window {
    SDL_Window *handle;
    SDL_Surface *frame;
    struct canvas canvas;
    struct text *text;
};

/* Start from all zeros, and close it whether or not it opened. */
bool window_open(struct window *window);
void window_close(struct window *window);

/* Fits the canvas to the window. */
bool window_begin_frame(struct window *window);
void window_present(struct window *window);

void window_toggle_full_screen(struct window *window);

/* How long the display shows a frame for. */
double window_frame_seconds(const struct window *window);

#endif
