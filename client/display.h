/* What the library keeps so that a room can be drawn smoothly at any frame rate. */
#ifndef CLIENT_DISPLAY_H
#define CLIENT_DISPLAY_H

#include "client/nestclient.h"
#include "client/room_clock.h"
#include "proto/snapshot.h"

/* A body that is drawn in the present is guessed at, and each better guess is eased into. */
struct easing {
    uint32_t entity;
    struct vec2 offset; /* from where it is thought to be to where it is drawn */
};

/* All zeros at each Welcome, once `figures` has been freed. */
struct display {
    struct room_clock clock;
    uint64_t paced_from_ms, paced_inputs;
    uint64_t input_ms, drawn_ms;
    uint32_t drawn_tick; /* 0 until a view is asked for */

    struct vec2 own_offset, own_step, own_facing;
    struct easing chaser;
    struct vec2 chaser_was;

    struct {
        uint32_t action, egg, sequence;
    } hold; /* as the player has it, a round trip before the server agrees */
    uint32_t bat_ready_sequence, trap_ready_sequence;

    struct nest_view view;
    struct nest_figure *figures;
};

/* A slot as it was at a moment between snapshots. False if nobody was in it. */
bool interpolate(const struct slot_history *history, double tick, bool is_far, struct pose *pose,
                 struct vec2 *position, double *height);

#endif
