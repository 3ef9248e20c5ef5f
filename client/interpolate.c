#include "client/interpolate.h"

#include "proto/terms.h"

/* While its delay changes, a body is drawn moving this much faster or slower than it does. */
#define PACE_CHANGE 0.25

void track_pace(struct track *track, uint32_t period_ticks, double passed_ticks) {
    double wanted = period_ticks - 1.0;
    double most = track->pose.entity != 0 ? PACE_CHANGE * passed_ticks : HUGE_VAL;
    track->delay_ticks += clamp(wanted - track->delay_ticks, -most, most);
}

static bool is_out_of_sight(const struct pose *pose, bool is_creature) {
    return is_creature ? (pose->state & STATE_ACTIVITY_MASK) == CREATURE_HIDDEN
                       : (pose->state & STATE_DEAD) != 0;
}

static int32_t turn_part_way(int32_t from, int32_t to, double share) {
    int32_t half = POSE_PER_TURN / 2;
    int32_t turn =
        (int32_t)(((uint32_t)to - (uint32_t)from + (uint32_t)half) % POSE_PER_TURN) - half;
    return (int32_t)(((uint32_t)from + (uint32_t)(int32_t)(turn * share)) % POSE_PER_TURN);
}

static struct drawn_pose blend(const struct pose *from, const struct pose *to, double share) {
    struct drawn_pose drawn = {
        .pose = *from,
        .position = segment_at((struct segment){pose_position(from), pose_position(to)}, share),
        .height = (from->height + ((double)to->height - from->height) * share) / POSE_PER_STUD,
    };
    drawn.pose.facing = turn_part_way(from->facing, to->facing, share);
    return drawn;
}

/* Takes up the records until `tick`, and returns the tick of the next one, or 0. */
static uint32_t catch_up(struct track *track, const struct slot_history *history, double tick) {
    uint32_t next_tick = 0;
    for (uint32_t i = 0; i < SNAPSHOT_HISTORY_TICKS; i++) {
        uint32_t at = history->ticks[i];
        if (at > tick && (next_tick == 0 || at < next_tick)) {
            next_tick = at;
        } else if (at != 0 && at <= tick && (at >= track->tick || at == history->newest_tick)) {
            track->tick = at;
            track->pose = history->poses[i];
        }
    }
    return next_tick;
}

struct drawn_pose track_follow(struct track *track, const struct slot_history *history, double tick,
                               bool is_creature) {
    tick -= track->delay_ticks;
    uint32_t next_tick = catch_up(track, history, tick);
    const struct pose *pose = &track->pose;
    const struct pose *next = slot_history_at(history, next_tick);

    /* No record means no change. When one comes, the body sets off from here and now. */
    if (!next) {
        track->tick = tick;
        return blend(pose, pose, 0);
    }
    if (pose->entity == 0)
        return blend(next, next, 0);

    /* A respawn or a relocation is not walked. */
    if (pose->entity != next->entity || is_out_of_sight(pose, is_creature) || tick <= track->tick)
        return blend(pose, pose, 0);
    return blend(pose, next, (tick - track->tick) / (next_tick - track->tick));
}
