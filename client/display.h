/* What the library keeps so that a room can be drawn smoothly at any frame rate. */
#ifndef CLIENT_DISPLAY_H
#define CLIENT_DISPLAY_H

#include "client/interpolate.h"
#include "client/nestclient.h"
#include "client/room_clock.h"

/* Where the two bodies that are drawn in the present will be after the newest input. */
struct forecast {
    struct vec2 own_position, chaser_position;
    uint32_t chaser; /* 0: there is none */
    bool is_dead;
};

/* Such a body is guessed at, and each better guess is eased into. */
struct easing {
    struct vec2 step;   /* what the newest input added to the guess */
    struct vec2 offset; /* from where it is thought to be to where it is drawn */
};

struct cooldown {
    uint32_t action;         /* the one that began it */
    uint32_t ready_sequence; /* the first input that finds it over */
};

/* All zeros at each Welcome. */
struct display {
    struct room_clock clock;
    uint64_t paced_from_ms, paced_inputs;
    uint64_t input_ms, drawn_ms;
    uint32_t drawn_tick; /* 0 until a view is asked for */

    struct easing own;
    struct vec2 own_facing;
    struct {
        uint32_t entity; /* the latest, even once its chase is over */
        bool is_in_present;
        struct vec2 position; /* on the last frame, before easing */
        struct easing easing;
    } chaser;

    struct {
        uint32_t action, egg, sequence;
    } hold; /* as the player has it, a round trip before the server agrees */
    struct cooldown bat, trap;

    struct nest_view view;
    struct nest_figure *figures;
    struct track *tracks; /* by slot */
};

/* Frees what it holds and makes it all zeros. */
void display_clear(struct display *display);

#endif
