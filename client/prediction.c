#include "client/prediction.h"

#include "client/untrusted.h"
#include "proto/portable.h"
#include "proto/snapshot.h"

uint32_t nc_prediction_lead(const struct prediction *prediction) {
    return MIN(prediction->sequence - prediction->server_sequence, INPUTS_KEPT);
}

static void run_input(struct prediction *prediction, uint32_t sequence) {
    uint32_t place = sequence % INPUTS_KEPT;
    uint32_t tick = prediction->server_tick + sequence - prediction->server_sequence;
    if (prediction->respawn_ticks == 0)
        body_step(&prediction->body, prediction->terrain, &prediction->inputs[place], tick,
                  prediction->tick_rate);
    if (prediction->speed_until != 0 && tick + 1 >= prediction->speed_until)
        prediction->body.speed_studs_s = prediction->next_speed_studs_s;
    prediction->positions[place] = prediction->body.position;
}

void nc_prediction_add_input(struct prediction *prediction, const struct input *input) {
    uint32_t sequence = ++prediction->sequence;
    prediction->inputs[sequence % INPUTS_KEPT] = *input;
    if (prediction->server_tick != 0)
        run_input(prediction, sequence);
}

bool nc_prediction_correct(struct prediction *prediction, const Nest__Snapshot *snapshot) {
    if (!snapshot->self)
        return false;
    struct body body = body_from_self(snapshot->self, snapshot->tick);
    if (snapshot->self->speed == 0)
        body.speed_studs_s = prediction->server_speed_studs_s;
    double next_speed_studs_s = (double)snapshot->self->next_speed / GRID_PER_STUD;
    if (!box_contains(prediction->terrain->bounds, body.position) ||
        !is_measure(body.speed_studs_s) || !is_measure(next_speed_studs_s))
        return false;

    prediction->server_tick = snapshot->tick;
    prediction->server_sequence = snapshot->input_sequence;
    prediction->server_position = body.position;
    prediction->respawn_ticks = snapshot->self->respawn_ticks;
    prediction->ticks_behind = snapshot->self->ticks_behind;
    prediction->height = (double)snapshot->self->height / GRID_PER_STUD;
    prediction->server_speed_studs_s = body.speed_studs_s;
    prediction->next_speed_studs_s = next_speed_studs_s;
    prediction->speed_until =
        snapshot->self->speed_ticks > 0 ? snapshot->tick + snapshot->self->speed_ticks + 1 : 0;
    prediction->body = body;

    /* The server went on without us while we were stalled, so those numbers are spent. */
    if (prediction->sequence < snapshot->input_sequence)
        prediction->sequence = snapshot->input_sequence;

    for (uint32_t left = nc_prediction_lead(prediction); left > 0; left--)
        run_input(prediction, prediction->sequence + 1 - left);
    return true;
}
