#include "client/play/frame_stats.h"

#include <math.h>
#include <stdio.h>

void frame_stats_add(struct frame_stats *stats, double draw_seconds, uint32_t figures) {
    stats->frames++;
    stats->frames_by_step[(int)fmin(ceil(draw_seconds * 1000 * FRAME_STEPS_A_MS),
                                    FRAME_STEPS - 1)]++;
    if (figures > stats->figures)
        stats->figures = figures;
}

static double quantile_ms(const struct frame_stats *stats, double share) {
    uint32_t step = 0;
    for (uint32_t seen = stats->frames_by_step[0]; seen < share * stats->frames;)
        seen += stats->frames_by_step[++step];
    return (double)step / FRAME_STEPS_A_MS;
}

bool frame_stats_print(const struct frame_stats *stats) {
    printf("{\"frames\": %u, \"figures\": %u, \"draw_ms\": {\"p50\": %.2f, \"p99\": %.2f}}\n",
           stats->frames, stats->figures, quantile_ms(stats, 0.5), quantile_ms(stats, 0.99));
    if (fflush(stdout) == 0)
        return true;
    perror("nestplay: cannot print the frame statistics");
    return false;
}
