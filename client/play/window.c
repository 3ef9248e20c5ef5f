#include "client/play/window.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LEAST_FRAMES_A_SECOND = 60, MOST_FRAMES_A_SECOND = 144 };

static bool is_driver(const char *name) {
    return strcmp(SDL_GetCurrentVideoDriver(), name) == 0;
}

/* With no display SDL falls back on a driver that shows nothing, which only one who asks wants. */
static bool find_display(void) {
    if (getenv("SDL_VIDEODRIVER"))
        return SDL_Init(SDL_INIT_VIDEO) == 0;
    return (getenv("DISPLAY") || getenv("WAYLAND_DISPLAY")) && SDL_Init(SDL_INIT_VIDEO) == 0 &&
           !is_driver("offscreen") && !is_driver("dummy");
}

bool window_open(struct window *window) {
    if (!find_display()) {
        fputs("nestplay: there is no display to open a window on; run it from a desktop, or check "
              "DISPLAY and WAYLAND_DISPLAY\n",
              stderr);
        return false;
    }
    if (SDL_InitSubSystem(SDL_INIT_GAMECONTROLLER) != 0)
        fprintf(stderr, "nestplay: gamepads will not work: %s\n", SDL_GetError());

    /* X takes finished pixels as they are; a detour through OpenGL would only copy them again. */
    if (is_driver("x11"))
        SDL_SetHint(SDL_HINT_FRAMEBUFFER_ACCELERATION, "0");
    SDL_StopTextInput();
    window->handle = SDL_CreateWindow("nestplay", SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED,
                                      CANVAS_WIDTH, CANVAS_HEIGHT, SDL_WINDOW_RESIZABLE);
    if (!window->handle) {
        fprintf(stderr, "nestplay: cannot open a window: %s\n", SDL_GetError());
        return false;
    }
    SDL_SetWindowMinimumSize(window->handle, CANVAS_WIDTH / 2, CANVAS_HEIGHT / 2);
    window->text = text_create(&window->canvas);
    if (!window->text)
        fputs("nestplay: there is no font; install fonts-dejavu-core\n", stderr);
    return window->text != NULL;
}

void window_close(struct window *window) {
    text_destroy(window->text);
    SDL_FreeSurface(window->frame);
    if (window->handle)
        SDL_DestroyWindow(window->handle);
    SDL_Quit();
}

/* What to paint on: the window's own pixels, unless they are in another format than ours. */
static SDL_Surface *find_target(struct window *window) {
    SDL_Surface *screen = SDL_GetWindowSurface(window->handle);
    SDL_FreeSurface(window->frame);
    window->frame = NULL;
    if (!screen || screen->format->format == SDL_PIXELFORMAT_RGB888)
        return screen;
    window->frame =
        SDL_CreateRGBSurfaceWithFormat(0, screen->w, screen->h, 32, SDL_PIXELFORMAT_RGB888);
    return window->frame;
}

bool window_begin_frame(struct window *window) {
    const SDL_Surface *target = find_target(window);
    if (!target) {
        fprintf(stderr, "nestplay: cannot draw in the window: %s\n", SDL_GetError());
        return false;
    }
    window->canvas =
        canvas_over(target->pixels, SDL_min(target->w, CANVAS_MAX_PIXELS),
                    SDL_min(target->h, CANVAS_MAX_PIXELS), target->pitch / (int)sizeof(uint32_t));
    return true;
}

void window_present(struct window *window) {
    if (window->frame)
        SDL_BlitSurface(window->frame, NULL, SDL_GetWindowSurface(window->handle), NULL);
    SDL_UpdateWindowSurface(window->handle);
}

void window_toggle_full_screen(struct window *window) {
    bool is_full = SDL_GetWindowFlags(window->handle) & SDL_WINDOW_FULLSCREEN;
    SDL_SetWindowFullscreen(window->handle, is_full ? 0 : SDL_WINDOW_FULLSCREEN_DESKTOP);
}

double window_frame_seconds(const struct window *window) {
    SDL_DisplayMode mode = {0};
    SDL_GetCurrentDisplayMode(SDL_GetWindowDisplayIndex(window->handle), &mode);
    return 1 / limit(mode.refresh_rate, LEAST_FRAMES_A_SECOND, MOST_FRAMES_A_SECOND);
}
