/* The movement step. The server runs it to decide where a body is, and a client runs the very same
 * code to predict that. */
#ifndef PROTO_BODY_H
#define PROTO_BODY_H

#include "proto/terrain.h"

enum { THROTTLE_FULL = 1000, DIRECTION_MAX = 32767 };

/* One tick of intent. Directions may have any length. */
struct input {
    int16_t move_x, move_z;
    uint16_t throttle;
    int16_t look_x, look_y, look_z;
    uint32_t view_tick;
};

struct body {
    struct vec2 position;
    double speed_studs_s;   /* on the grid */
    uint32_t stunned_until; /* the first tick at which it is free again */
    uint32_t knocked_until;
    struct vec2 push; /* studs a tick, on the grid */
    uint32_t push_ticks;
};

static inline bool input_is_moving(const struct input *input) {
    return input->throttle > 0 && (input->move_x != 0 || input->move_z != 0);
}

static inline bool body_is_free(const struct body *body, uint32_t tick) {
    return tick >= body->stunned_until && tick >= body->knocked_until;
}

/* Throws the body by `offset`, spread evenly over its next `ticks` steps. */
void body_push(struct body *body, struct vec2 offset, uint32_t ticks);

/* Moves a thrown body one tick further, inside `floor`. False if it is not being thrown. */
bool body_fly(struct body *body, const struct terrain *terrain, struct box floor);

/* A player's one step for this tick: thrown, held still, or walking as the input says. */
void body_step(struct body *body, const struct terrain *terrain, const struct input *input,
               uint32_t tick, uint32_t tick_rate);

#endif
