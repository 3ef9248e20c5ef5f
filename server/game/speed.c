#include "server/game/base.h"

#include <math.h>

double walk_speed_studs_s(const struct settings *settings, int64_t speed) {
    double decades = log10(1 + (double)speed / 10);
    return fmin(settings->movement.max_walk_speed,
                settings->movement.base_walk_speed + settings->movement.speed_per_decade * decades);
}
