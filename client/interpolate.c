/* Other people's bodies between the snapshots that tell of them. */
#include "client/display.h"
#include "proto/terms.h"

/* No record means no change, so a gap longer than lost snapshots explain was spent standing. */
enum { LOSS_GAP_TICKS = 4, FAR_PERIOD_TICKS = 10 };

static bool is_out_of_sight(const struct pose *pose) {
    return (pose->state & STATE_DEAD) || (pose->state & STATE_ACTIVITY_MASK) == CREATURE_HIDDEN;
}

/* A respawn or a relocation is not walked. */
static bool is_continuous(const struct pose *before, const struct pose *after) {
    return before->entity == after->entity && is_out_of_sight(before) == is_out_of_sight(after);
}

static int32_t turn_part_way(int32_t from, int32_t to, double share) {
    int32_t half = POSE_PER_TURN / 2;
    int32_t turn =
        (int32_t)(((uint32_t)to - (uint32_t)from + (uint32_t)half) % POSE_PER_TURN) - half;
    return (int32_t)(((uint32_t)from + (uint32_t)(int32_t)(turn * share)) % POSE_PER_TURN);
}

bool interpolate(const struct slot_history *history, double tick, bool is_far, struct pose *pose,
                 struct vec2 *position, double *height) {
    uint32_t before_tick = 0;
    uint32_t after_tick = UINT32_MAX;
    for (uint32_t i = 0; i < SNAPSHOT_HISTORY_TICKS; i++) {
        uint32_t at = history->ticks[i];
        if (at <= tick && at > before_tick)
            before_tick = at;
        else if (at > tick && at != 0 && at < after_tick)
            after_tick = at;
    }
    const struct pose *before = slot_history_at(history, before_tick);
    const struct pose *after = slot_history_at(history, after_tick);
    if (!before && !after)
        return false;

    double share = 0;
    if (before && after && is_continuous(before, after)) {
        double gap = after_tick - before_tick;
        double span = gap <= LOSS_GAP_TICKS ? gap : is_far ? fmin(gap, FAR_PERIOD_TICKS) : 1;
        share = clamp(1 - (after_tick - tick) / span, 0, 1);
    } else {
        before = after = before ? before : after;
    }

    *pose = *before;
    pose->facing = turn_part_way(before->facing, after->facing, share);
    *position = segment_at((struct segment){pose_position(before), pose_position(after)}, share);
    *height = (before->height + ((double)after->height - before->height) * share) / POSE_PER_STUD;
    return pose->entity != 0;
}
