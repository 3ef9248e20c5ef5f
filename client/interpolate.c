#include "client/interpolate.h"

#include "proto/terms.h"

/* Each arrival moves the clock this share of the way. */
#define GAIN 0.03

/* An error beyond this is no jitter: one end has stalled, or the route has changed. */
#define STEP_SECONDS 0.4

#define DELAY_TICKS 2.0
#define DELAY_MAX_SECONDS 0.25

/* The drawn tick makes up an error over about this long, by running a little fast or slow. */
#define SLEW_SECONDS 0.5

/* While its delay changes, a body is drawn moving this much faster or slower than it does: less
 * for the small changes, which happen to bodies nearby. */
#define PACE_CHANGE 0.25
#define NEAR_PACE_CHANGE 0.12
#define NEAR_DELAY_TICKS 2.0

static double ticks_since_epoch(const struct room_clock *clock, uint32_t tick_rate,
                                uint64_t now_ms) {
    return (double)(int64_t)(now_ms - clock->epoch_ms) * tick_rate / 1000;
}

void nc_room_clock_hear(struct room_clock *clock, uint32_t tick, uint32_t tick_rate,
                        uint64_t now_ms) {
    struct clock_estimate *estimate = &clock->estimate;
    if (!estimate->is_set)
        clock->epoch_ms = now_ms;

    /* Of snapshots that are read together only the last counts. The rest lay waiting. */
    if (now_ms == clock->heard_ms)
        *estimate = clock->earlier;
    clock->earlier = *estimate;
    clock->heard_ms = now_ms;

    double error = tick - nc_room_clock_heard(clock, tick_rate, now_ms);
    if (!estimate->is_set || fabs(error) > STEP_SECONDS * tick_rate) {
        *estimate = (struct clock_estimate){.is_set = true, .offset = estimate->offset + error};
        return;
    }
    estimate->offset += GAIN * error;
    estimate->jitter += GAIN * (fabs(error) - estimate->jitter);
}

double nc_room_clock_heard(const struct room_clock *clock, uint32_t tick_rate, uint64_t now_ms) {
    return clock->estimate.offset + ticks_since_epoch(clock, tick_rate, now_ms);
}

double nc_room_clock_drawn(const struct room_clock *clock, uint32_t tick_rate, uint64_t now_ms,
                           double last, double seconds) {
    double delay = fmin(DELAY_TICKS + 2 * clock->estimate.jitter, DELAY_MAX_SECONDS * tick_rate);
    double wanted = nc_room_clock_heard(clock, tick_rate, now_ms) - delay;
    double error = last + seconds * tick_rate - wanted;
    if (last == 0 || fabs(error) > STEP_SECONDS * tick_rate)
        return wanted;
    return wanted + error * exp(-seconds / SLEW_SECONDS);
}

void nc_track_pace(struct track *track, uint32_t period_ticks, double passed_ticks) {
    double wanted = period_ticks - 1.0;
    double change =
        fmax(wanted, track->delay_ticks) <= NEAR_DELAY_TICKS ? NEAR_PACE_CHANGE : PACE_CHANGE;
    double most = track->pose.entity != 0 ? change * passed_ticks : HUGE_VAL;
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

struct drawn_pose nc_track_follow(struct track *track, const struct slot_history *history,
                                  double tick, bool is_creature) {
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
