#include "proto/body.h"

void body_push(struct body *body, struct vec2 offset, uint32_t ticks) {
    body->push = vec2_snap((struct vec2){offset.x / ticks, offset.z / ticks});
    body->push_ticks = ticks;
}

bool body_fly(struct body *body, const struct terrain *terrain, struct box floor) {
    if (body->push_ticks == 0)
        return false;
    body->position = terrain_slide(terrain, floor, body->position, body->push);
    if (--body->push_ticks == 0)
        body->push = (struct vec2){0, 0};
    return true;
}

void body_step(struct body *body, const struct terrain *terrain, const struct input *input,
               uint32_t tick, uint32_t tick_rate) {
    if (body_fly(body, terrain, terrain->floor))
        return;
    if (!body_is_free(body, tick) || !input_is_moving(input))
        return;

    struct vec2 direction = {input->move_x, input->move_z};
    double throttle = input->throttle < THROTTLE_FULL ? input->throttle : THROTTLE_FULL;
    double studs = body->speed_studs_s * throttle / ((double)THROTTLE_FULL * tick_rate);
    struct vec2 step = vec2_scale(vec2_unit(direction, direction), studs);
    body->position = terrain_slide(terrain, terrain->floor, body->position, step);
}
