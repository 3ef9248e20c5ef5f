/* Counts what frames cost to draw, for --frame-stats. Start from all zeros. */
#ifndef CLIENT_PLAY_FRAME_STATS_H
#define CLIENT_PLAY_FRAME_STATS_H

#include <stdbool.h>
#include <stdint.h>

/* Steps of a hundredth of a millisecond; a slower frame counts as the last. */
enum { FRAME_STEPS_A_MS = 100, FRAME_STEPS = 250 * FRAME_STEPS_A_MS };

struct frame_stats {
    uint32_t frames, figures;
    uint32_t frames_by_step[FRAME_STEPS];
};

void frame_stats_add(struct frame_stats *stats, double draw_seconds, uint32_t figures);

/* One line of JSON on stdout. False if it could not be written. */
bool frame_stats_print(const struct frame_stats *stats);

#endif
