/* Where our own body will be once the server has used the inputs that are on their way to it.
 * Input S runs at server_tick + S - server_sequence. */
#ifndef CLIENT_PREDICTION_H
#define CLIENT_PREDICTION_H

#include "proto/body.h"
#include "proto/nest.pb-c.h"

/* Inputs older than this are forgotten, and prediction goes no further ahead of the server. */
enum { INPUTS_KEPT = 64 };

struct prediction {
    const struct terrain *terrain;
    uint32_t tick_rate;

    uint32_t server_tick; /* 0 until the first snapshot */
    uint32_t server_sequence, respawn_ticks, ticks_behind;
    struct vec2 server_position;
    double height;
    double server_speed_studs_s;
    double next_speed_studs_s; /* once a mod's change is over */
    uint32_t speed_until;      /* the first tick at that speed; 0 if there is no change */

    uint32_t sequence;                      /* of the newest input */
    struct body body;                       /* after it */
    uint32_t swing_sequence, drop_sequence; /* of the inputs that the latest of each goes with */
    struct input inputs[INPUTS_KEPT];
    struct vec2 positions[INPUTS_KEPT]; /* after each of them */
};

/* How many inputs the server has yet to use, of those that are kept. */
uint32_t nc_prediction_lead(const struct prediction *prediction);

void nc_prediction_add_input(struct prediction *prediction, const struct input *input);

/* Starts again from the snapshot's Self. False, with nothing changed, if that is impossible. */
bool nc_prediction_correct(struct prediction *prediction, const Nest__Snapshot *snapshot);

#endif
