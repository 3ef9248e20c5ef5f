#include "server/game/state.h"

static void put(struct trail *trail, uint32_t tick, struct vec2 position) {
    trail->points[tick % TRAIL_TICKS].x = grid_from_studs(position.x);
    trail->points[tick % TRAIL_TICKS].z = grid_from_studs(position.z);
}

void trail_record(struct trail *trail, uint32_t tick, struct vec2 position) {
    struct vec2 last = trail_at(trail, trail->newest_tick, position);
    uint32_t gap = trail->newest_tick == 0 ? TRAIL_TICKS : tick - trail->newest_tick;
    for (uint32_t ago = 1; ago < gap && ago < TRAIL_TICKS; ago++)
        put(trail, tick - ago, last);
    put(trail, tick, position);
    trail->newest_tick = tick;
}

struct vec2 trail_at(const struct trail *trail, uint32_t tick, struct vec2 now) {
    if (trail->newest_tick == 0 || tick > trail->newest_tick)
        return now;
    return (struct vec2){studs_from_grid(trail->points[tick % TRAIL_TICKS].x),
                         studs_from_grid(trail->points[tick % TRAIL_TICKS].z)};
}
